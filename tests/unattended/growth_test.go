package unattended_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"bridge/tests/harness"
)

// directiveCosts adds n directives from the chat, and returns the processor time of that and of each command on them.
func directiveCosts(t *testing.T, n int) map[string]time.Duration {
	w := harness.New(t).Start()
	for i := range n {
		w.TG.Send(fmt.Sprint("directive: rule ", i, strings.Repeat(" and so on", 20)))
	}
	w.Settle()
	daemon := w.Stop().Daemon().Cmd.ProcessState
	costs := map[string]time.Duration{"adding": daemon.UserTime() + daemon.SystemTime()}
	all := listed(w, "--unacked")
	if len(all) != n || !all[n-1].Received {
		t.Fatalf("%d of %d directives are listed", len(all), n)
	}
	for name, args := range map[string][]string{"listing": nil, "verifying": {"verify"}, "acknowledging": {"ack", all[n/2].ID, "done"}} {
		cmd := w.Command(append([]string{"directives"}, args...)...)
		w.Must(cmd.Run())
		costs[name] = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	return costs
}

func TestTenTimesTheDirectivesCostAboutTenTimesAsMuch(t *testing.T) {
	const tick = 16 * time.Millisecond // Windows counts processor time no finer
	few, many := directiveCosts(t, 100), directiveCosts(t, 1000)
	for name := range few {
		t.Log(name, few[name], many[name])
		if many[name] > 14*max(few[name], tick) {
			t.Errorf("%s takes %v for 100 and %v for 1,000", name, few[name], many[name])
		}
	}
}
