package schedule

import (
	"testing"
	"time"

	"bridge/tests/must"
)

func (r *rig) repeat(every Repeat) {
	r.declare(time.UTC)
	must.Do(every.Check())
	must.Do(r.Set(Timer{ID: "r", Key: "r", Handler: "r", At: every.Next(r.clock), Every: &every}))
}

var atNoon = Repeat{Minutes: []int{12 * 60}, From: "2030-01-01"}

func TestARepeatFiresAtEachTimeAndOnceForAllThatItMissed(t *testing.T) {
	r := newRig(t)
	r.repeat(atNoon)
	r.expect(3*time.Hour, "r")
	r.expect(23*time.Hour, "")
	r.expect(time.Hour, "r")
	r.restart(5 * 24 * time.Hour)
	r.declare(time.UTC)
	r.expect(time.Hour, "r(late)")
	r.expect(23*time.Hour, "r")
}

func TestAPausedRepeatWakesNothingAndMissesItsTimes(t *testing.T) {
	r := newRig(t)
	r.repeat(atNoon)
	must.Get(r.Pause("r", true))
	r.expect(48*time.Hour, "")
	if _, waits := r.fire(); waits || r.Pending() {
		t.Error("the scheduler waits for a paused timer")
	}
	if listed := must.Get(r.Timers(Filter{Repeats: true})).Timers[0]; !listed.Paused || !listed.At.Equal(r.clock.Add(3*time.Hour)) {
		t.Errorf("it is listed as %+v", listed)
	}
	must.Get(r.Pause("r", false))
	r.expect(0, "")
	r.expect(3*time.Hour, "r")
}

func TestARepeatFollowsTheOwnersZone(t *testing.T) {
	r := newRig(t)
	r.repeat(atNoon)
	r.declare(must.Get(time.LoadLocation("America/New_York")))
	r.expect(3*time.Hour, "")
	r.expect(5*time.Hour, "r")
}

func TestARepeatOutlastsAClockThatWasWrong(t *testing.T) {
	r := newRig(t)
	r.repeat(atNoon)
	r.expect(9000*time.Hour, "r(late)")
	r.expect(-9000*time.Hour, "")
	r.expect(3*time.Hour, "r")
}

func TestARepeatFollowsTheComputersZoneAcrossARestart(t *testing.T) {
	r := newRig(t)
	r.repeat(atNoon)
	r.restart(0)
	r.declare(time.FixedZone(time.Local.String(), -5*3600))
	r.expect(3*time.Hour, "")
	r.expect(5*time.Hour, "r")
}

func TestARepeatIsDueOnceADayWhenTheClocksChange(t *testing.T) {
	paris, night := must.Get(time.LoadLocation("Europe/Paris")), Repeat{Minutes: []int{150}, From: "2030-01-01"}
	for from, want := range map[string]string{
		"2030-03-30": "30 02:30 CET, 31 03:00 CEST, 01 02:30 CEST, ", "2030-10-26": "26 02:30 CEST, 27 02:30 CEST, 28 02:30 CET, ",
	} {
		at, got := must.Get(time.ParseInLocation(time.DateOnly, from, paris)), ""
		for range 3 {
			at = night.Next(at)
			got += at.Format("02 15:04 MST, ")
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
