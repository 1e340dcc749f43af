package endurance_test

import (
	"fmt"
	"strings"
	"testing"

	"bridge/host/script/api"
	"bridge/tests/fakemodel"
	"bridge/tests/harness"
)

func TestLimitOfMessagesThatJoinATurn(t *testing.T) {
	t.Parallel()
	w, release := harness.New(t).WithClaude().Start(), make(chan struct{})
	w.Model.Script(fakemodel.Bash("bridge poll").After(release))
	w.TG.Send("use a tool")
	w.Model.Wait(1)
	for i := range 66 {
		w.TG.Send(fmt.Sprintf("and x%dx", i))
	}
	w.WaitStatus("all to wait", func(s api.Status) bool { return len(s.Runs) == 67 })
	close(release)
	w.Settle()
	if heard := string(w.Model.Last().Body); !strings.Contains(heard, "and x0x") || !strings.Contains(heard, "and x65x") {
		t.Errorf("the agent has not had them all:\n%s", w.TG.Transcript())
	}
}
