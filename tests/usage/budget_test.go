package usage_test

import (
	"testing"

	"bridge/host/script/api"
	"bridge/tests/fakemodel"
)

func TestMessagesSentTogetherAreCheckedAgainstTheBudgetAsEachStarts(t *testing.T) {
	w := world(t).WithClaude().Lua(`bridge.settings.budget_usd = 0.0001`).Start()
	release := make(chan struct{})
	w.Model.Script(fakemodel.Text("The first.").After(release))
	for range 10 {
		w.TG.Send("hello")
	}
	w.WaitStatus("all to wait", func(s api.Status) bool { return len(s.Runs) == 10 })
	close(release)
	question := w.TG.WaitMessage("Start another run?")
	if runs := len(w.Model.Requests()); runs != 2 {
		t.Errorf("%d runs started before the question, and not one within the budget and one with a warning", runs)
	}
	w.TG.Press(question, "Not now")
	w.TG.WaitMessage("Not started")
}
