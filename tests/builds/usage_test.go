package builds_test

import (
	"encoding/json"
	"testing"

	"bridge/host/quota"
	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
)

func TestABuildIsCountedAndItsBudgetHoldsTheNext(t *testing.T) {
	w := newWorld(t)
	w.Lua(`bridge.settings.budget_tokens = 2000`).Start()
	w.build("build shop: first", fakemodel.Text("First done."))
	report := w.TG.WaitMessage("First done.")
	w.Contains(w.TG.WaitAfter(w.TG.Send("/usage", faketg.ReplyTo(report)), "That used").Text, "2.3K tokens, $")
	var used quota.Report
	w.Must(json.Unmarshal([]byte(w.CLI("usage", "--json").Stdout), &used))
	if used.Total.Total != 2260 || used.Spent.Tokens != 2260 || len(used.Labels) != 1 || used.Labels[0].Total != used.Total {
		t.Errorf("the use is %+v", used)
	}

	w.build("build shop: second", fakemodel.Text("Second done."))
	w.Contains(w.TG.WaitMessage("goes ahead").Text, "2.3K tokens", "budget is 2K")
	w.TG.WaitMessage("Second done.")
	question := w.TG.WaitAfter(w.TG.Send("build shop: third"), "Start another run?")
	if n := len(w.builds()); n != 2 {
		t.Errorf("%d builds have begun", n)
	}
	w.Model.Script(fakemodel.Text("Third done."))
	w.TG.Press(question, "Run it")
	w.TG.WaitMessage("Third done.")
}
