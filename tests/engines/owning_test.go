package engines_test

import (
	"encoding/json"
	"math"
	"strings"
	"testing"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/quota"
	"bridge/host/agent/runs"
	"bridge/host/script/api"
	"bridge/host/store"
	"bridge/tests/fakemodel"
)

func (w *world) spent() runs.Spent {
	var report quota.Report
	w.Settle()
	w.Must(json.Unmarshal([]byte(w.CLI("usage", "--json").Stdout), &report))
	return report.Spent
}

func costs(got, input, cached, output float64) bool {
	return math.Abs(got-(input*fakemodel.InputTokens+cached*fakemodel.CacheReadTokens+output*fakemodel.OutputTokens)/1e6) < 1e-9
}

func TestGeminiCountsTowardsTheBudgetAlsoWhenItIsStopped(t *testing.T) {
	w := newWorld(t, "gemini")
	w.Lua(`bridge.settings.budget_usd = 0.0003`).Start().TG.WaitAfter(w.TG.Send("hello"), "echo: hello")
	one := w.spent()
	if !costs(one.CostUSD, 1.25, 0.125, 10) || one.EstimatedUSD != 0 {
		t.Errorf("one reply of gemini-2.5-pro is %+v", one)
	}
	w.Model.Script(call("poll", nil), fakemodel.Hang())
	w.TG.WaitAfter(w.TG.Send("again"), "your budget is")
	w.Model.Wait(3)
	w.TG.Send("/stop")
	if two := w.spent(); two.CostUSD <= one.CostUSD {
		t.Errorf("a stopped run has left %+v", two)
	}
}

func TestAModelWithNoPriceIsNotFreeUntilTheOwnerSaysSo(t *testing.T) {
	w := newWorld(t, "codex")
	const model = `bridge.settings.model = "local" `
	w.Lua(model).Start().TG.WaitAfter(w.TG.Send("hello"), "echo: hello")
	if spent := w.spent(); !costs(spent.EstimatedUSD, 10, 1, 50) || spent.CostUSD != spent.EstimatedUSD || spent.Unpriced != 1 {
		t.Errorf("one reply is %+v", spent)
	}
	w.TG.WaitAfter(w.TG.Send("/usage"), "highest usual price")
	w.Lua(model+`bridge.settings.prices["local"] = { input = 0, cached = 0, output = 0 }`).TG.WaitAfter(w.TG.Send("again"), "echo: again")
	if spent := w.spent(); !costs(spent.CostUSD, 0, 0, 0) || spent.Unpriced != 0 || spent.Runs != 2 {
		t.Errorf("two free replies are %+v", spent)
	}
	w.Lua(``).TG.WaitAfter(w.TG.Send("once more"), "echo: once more")
	if spent := w.spent(); spent.CostUSD < 1e-6 || spent.Unpriced != 0 {
		t.Errorf("the default model %s has no price: %+v", w.Model.Last().Model(), spent)
	}
	w.Write("lua/init.lua", `bridge.settings.prices["local"] = { input = 1 }`)
	w.Contains(w.WaitStatus("the mistake", func(s api.Status) bool { return s.ScriptError != "" }).ScriptError, "prices", "local")
}

func TestGeminiPlansAndAsksAndSaysWhatItCannotDo(t *testing.T) {
	w := newWorld(t, "gemini")
	w.Lua(`bridge.prompts.tool_run_command = "Runs a line, in the owner's own words."`).Start()
	question := call("ask_owner", fakemodel.Input{"question": "Which shade?", "options": []string{"Navy", "Sky"}})
	finish := w.begin("/plan paint the door", write("early", "x"), bash("touch early"), question, call("propose_plan", fakemodel.Input{"plan": "1. Paint"}), write("late", "x"))
	w.TG.Press(w.button("Which shade?", "Navy"), "Navy")
	w.TG.Press(w.button("Paint", "Approve"), "Approve")
	if _, results := finish(); exists(w.Path("workspace/early")) || !exists(w.Path("workspace/late")) || !strings.Contains(results[2], "Navy") {
		t.Errorf("got %q", results)
	}
	w.Contains(string(w.Model.Last().Body), "in the owner's own words", "these are your instructions")

	w.Model.Script(bash("touch begun; until [ -e go ]; do sleep 0.05; done"), fakemodel.Text("It is red."))
	w.TG.Send("paint it red")
	w.Eventually("the command to begin", func() bool { return exists(w.Path("workspace/begun")) })
	w.TG.Send("use blue instead")
	w.WaitStatus("the message to wait", func(s api.Status) bool { return len(s.Runs) == 2 })
	w.Write("workspace/go", "")
	w.TG.WaitMessage("It is red.")
	w.TG.WaitMessage("echo: use blue instead")
	w.Settle()
	w.TG.WaitAfter(w.TG.Send("/compact"), "Gemini CLI cannot be told to compact")
}

func TestAStandInKeepsItsThreadAndLeavesAtTheReset(t *testing.T) {
	w := newWorld(t, "gemini", "codex")
	w.Lua(`bridge.settings.engine = "gemini"`).Start()
	w.Model.Script(fakemodel.Error(429, "You have exhausted your capacity on this model. Your quota will reset after 1h2m3s."))
	w.TG.Press(w.TG.WaitAfter(w.TG.Send("my name is Olive"), "Your Gemini CLI usage limit is spent until"), "Go on with Codex")
	w.TG.WaitMessage("echo: my name")
	w.Settle()
	w.TG.WaitAfter(w.TG.Send("who am I?"), "echo: who am I?")
	if last := w.Model.Last(); last.Model() == "gemini" || !last.Contains("Olive") {
		t.Errorf("%s has answered, or has lost the thread", last.Model())
	}
	w.Settle()
	w.Stop().Alter(store.Space("outage").Set("gemini", runs.Outage{Engine: "gemini", Code: "usage_limit", ResetsAt: time.Now(), Instead: &agent.Choice{Name: "codex"}}))
	w.Contains(w.Start().TG.WaitAfter(w.TG.Send("and now"), "echo: and now").Text, "Gemini CLI has taken over")

	w.Model.Script(fakemodel.Error(429, "Your project has exceeded its spending cap."))
	w.TG.Press(w.TG.WaitAfter(w.TG.Send("carry on"), "Your Gemini CLI usage limit is spent"), "Go on with Codex")
	w.TG.WaitMessage("for an hour")
	w.Contains(w.TG.WaitMessage("echo: carry on").Text, "Codex has taken over")
}
