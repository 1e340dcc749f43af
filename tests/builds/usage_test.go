package builds_test

import (
	"encoding/json"
	"testing"

	"github.com/shirou/gopsutil/v4/process"

	"bridge/host/agent/quota"
	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
)

func TestABuildIsCountedAndItsBudgetHoldsTheNext(t *testing.T) {
	w := newWorld(t)
	w.Lua(`bridge.settings.budget_tokens = 2000`).Start()
	w.build("build shop: first", fakemodel.Text("First done."))
	report := w.TG.WaitMessage("First done.")
	w.Contains(w.TG.WaitAfter(w.TG.Send("/usage", faketg.ReplyTo(report)), "That used").Text, "2.3K tokens, $")
	if used := w.used(); used.Total.Total != 2260 || used.Spent.Tokens != 2260 || len(used.Labels) != 1 || used.Labels[0].Total != used.Total {
		t.Errorf("the use is %+v", used)
	}

	w.build("build shop: second", fakemodel.Text("Second done."))
	w.Contains(w.TG.WaitMessage("After this run").Text, "2.3K tokens", "budget is 2K")
	w.TG.WaitMessage("Second done.")
	question := w.TG.WaitAfter(w.TG.Send("build shop: third"), "Start another run?")
	if n := len(w.builds()); n != 2 {
		t.Errorf("%d builds have begun", n)
	}
	w.Model.Script(fakemodel.Text("Third done."))
	w.TG.Press(question, "Run it")
	w.TG.WaitMessage("Third done.")
}

func TestAKilledBuildsOwnTokensCountAgainstTheBudget(t *testing.T) {
	for name, victim := range map[string]func(*process.Process) ([]*process.Process, error){
		"its process": func(build *process.Process) ([]*process.Process, error) { return []*process.Process{build}, nil },
		"its agent":   (*process.Process).Children,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Lua(`bridge.settings.budget_tokens = 3000`).Start()
			w.build("build shop: first", fakemodel.Text("First done."))
			report := w.TG.WaitMessage("First done.")
			w.Model.Script(write("second.txt"), fakemodel.Hang())
			w.TG.Send("go on", faketg.ReplyTo(report))
			w.Model.Wait(4)
			w.Eventually("the reply to reach the transcript", func() bool { return w.used().Total.Total == 3*perReply })
			victims, err := victim(&process.Process{Pid: int32(w.process(2).PID)})
			w.Must(err)
			w.Must(victims[0].Kill())
			killed := w.TG.WaitMessage("was killed")
			if spent := w.used().Spent; spent.Tokens != 3*perReply || spent.Runs != 2 {
				t.Errorf("the books hold %+v", spent)
			}
			w.Contains(w.TG.WaitAfter(w.TG.Send("/usage", faketg.ReplyTo(killed)), "That used").Text, "1.1K tokens, $", "(estimate)")
			w.Contains(killed.Text, "(estimate)")
			w.Contains(w.TG.WaitAfter(w.TG.Send("build shop: third"), "After this run").Text, "3.4K tokens")
			w.TG.WaitMessage("echo: third")
		})
	}
}

const perReply = fakemodel.InputTokens + fakemodel.OutputTokens + fakemodel.CacheReadTokens + fakemodel.CacheWriteTokens

func (w *world) used() (used quota.Report) {
	w.Must(json.Unmarshal([]byte(w.CLI("usage", "--json").Stdout), &used))
	return used
}
