package remote

import (
	"testing"
	"time"
)

func TestAComputerThatStaysAwayIsTriedSeldomUnlessSomethingWaits(t *testing.T) {
	const day = 24 * time.Hour
	attempts, worst := 0, time.Duration(0)
	for away := time.Duration(0); away < day; attempts++ {
		_, idle := pauses(attempts, away, day, false)
		if idle > max(time.Minute, away/10) {
			t.Fatalf("after %v away, a computer that is back waits %v", away, idle)
		}
		away, worst = away+idle, idle
	}
	if attempts > 150 || worst != 15*time.Minute {
		t.Errorf("a day took %d attempts, the last after %v", attempts, worst)
	}
	watched, _ := pauses(attempts, day, time.Minute, false)
	unwatched, _ := pauses(attempts, day, day, false)
	if refused, _ := pauses(0, 0, 0, true); watched > 10*time.Second || unwatched > time.Minute || refused < time.Minute {
		t.Errorf("while something waits, the pauses are %v, %v and %v", watched, unwatched, refused)
	}
	t.Log(attempts, "attempts in a day")
}
