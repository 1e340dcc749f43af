package usage_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

// cutOff sends a message whose run takes one reply and then waits for the next.
func cutOff(w *harness.World, requests int, next fakemodel.Reply) faketg.Message {
	before := report(w).Total.Total
	w.Model.Script(fakemodel.Tool("Read", fakemodel.Input{"file_path": w.Write("workspace/a.txt", "a")}), next)
	sent := w.TG.Send("read it")
	w.Model.Wait(requests + 2)
	w.Eventually("the reply to reach the transcript", func() bool { return report(w).Total.Total > before })
	return sent
}

func killAgents(w *harness.World) {
	agents, err := (&process.Process{Pid: int32(w.Daemon().Cmd.Process.Pid)}).Children()
	w.Must(err)
	for _, agent := range agents {
		_ = agent.Kill() // a spare one may have gone
	}
}

func near(got, want float64) bool { return want > 0 && math.Abs(got-want) < want/100 }

func TestAKilledRunIsEstimatedAndCountsTowardsTheBudget(t *testing.T) {
	w := world(t).WithClaude().Start()
	w.TG.WaitAfter(w.TG.Send("hello"), "echo: hello")
	w.Settle()
	one := report(w).Spent.CostUSD
	sent := cutOff(w, 1, fakemodel.Hang())
	killAgents(w)
	w.Settle()

	if spent := report(w).Spent; !near(spent.EstimatedUSD, one) || !near(spent.CostUSD, 2*one) {
		t.Errorf("one reply costs %v, and the books hold %+v", one, spent)
	}
	w.Contains(output(w), "is an estimate")
	w.Contains(ask(w, "/usage").Text, "(estimate)")
	w.Contains(ask(w, "/usage", faketg.ReplyTo(sent)).Text, "(estimate)")
	w.Contains(ask(w, "/why", faketg.ReplyTo(sent)).Text, "(estimate)")
	w.Lua(fmt.Sprintf("bridge.settings.budget_usd = %f", 1.5*one))
	w.Contains(w.TG.WaitAfter(w.TG.Send("next"), "your budget is").Text, "(estimate)")
}

func TestAKilledRunGetsItsPriceOnceItsModelHasARate(t *testing.T) {
	w := world(t).WithClaude().Start()
	cutOff(w, 0, fakemodel.Hang())
	killAgents(w)
	w.Settle()
	w.Contains(output(w), "have no price")
	w.Contains(ask(w, "/usage").Text, "none yet: 1")

	w.TG.WaitAfter(w.TG.Send("hello"), "echo: hello")
	w.Settle()
	if spent := report(w).Spent; !near(spent.CostUSD, 2*spent.EstimatedUSD) || spent.Unpriced != 0 {
		t.Errorf("the books hold %+v", spent)
	}
}

func TestAStoppedRunCountsTheRequestThatItWasIn(t *testing.T) {
	w := world(t).WithClaude().Start()
	w.TG.WaitAfter(w.TG.Send("hello"), "echo: hello")
	w.Settle()
	one := report(w).Spent
	w.Model.Script(fakemodel.Text(strings.Repeat("word ", 1000)).Slow(100 * time.Millisecond))
	w.TG.WaitAfter(w.TG.Send("go on"), "word word")
	w.TG.Send("/stop")
	w.Settle()
	spent := report(w).Spent
	if spent.Tokens < 2*one.Tokens-fakemodel.OutputTokens || spent.CostUSD <= one.CostUSD {
		t.Errorf("one reply is %+v, and the books hold %+v", one, spent)
	}
}
