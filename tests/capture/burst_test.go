package capture_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"bridge/tests/faketg"
	"bridge/tests/harness"
)

// costOfBurst returns the processor time that the bridge takes to file forwards that come at once.
func costOfBurst(t *testing.T, count int) time.Duration {
	w := harness.New(t).WithFakeAgent()
	now := faketg.Date(time.Now())
	for i := range count {
		w.TG.Send(fmt.Sprintf("word%d. https://example.invalid/%d %s", i, i, strings.Repeat("and so on ", 30)), faketg.Forwarded(), now)
	}
	daemon := w.Start().Daemon()
	w.Settle()
	w.Stop()
	all := strings.Join(inboxNotes(w), "")
	for i := range count {
		if times := strings.Count(all, fmt.Sprintf("word%d. ", i)); times != 1 {
			t.Fatalf("forward %d was saved %d times", i, times)
		}
	}
	return daemon.Cmd.ProcessState.UserTime() + daemon.Cmd.ProcessState.SystemTime()
}

func TestTheCostOfABurstOfForwardsGrowsWithItsSize(t *testing.T) {
	small, large := costOfBurst(t, 100), costOfBurst(t, 800)
	t.Logf("100 forwards cost %v, and 800 cost %v", small, large)
	if large > 24*small {
		t.Error("eight times the forwards cost over 24 times as much")
	}
}
