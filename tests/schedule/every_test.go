package schedule_test

import (
	"testing"

	"bridge/tests/fakemodel"
	"bridge/tests/harness"
)

func TestWhatAnAgentProposesRepeatsOnceConfirmedAndAfterACrash(t *testing.T) {
	t.Parallel()
	w := harness.New(t).WithClaude().Start()
	w.Model.Script(fakemodel.Tool("mcp__bridge__remind", fakemodel.Input{"args": []string{"every 2 seconds", "count the sheep"}, "run": true}))
	w.TG.Send("keep counting")
	proposal := w.TG.WaitMessage("Shall I run this")
	w.Contains(w.CLI("remind", "every weekday at 8am", "stretch").Stdout, "08:00", "(every weekday at 8am)")
	w.TG.Press(proposal, "Confirm")
	w.TG.WaitMessage("echo: count the sheep")
	w.Kill().Start()
	list := w.TG.WaitAfter(w.TG.Send("/every"), "Repeating")
	w.Contains(list.Text, "count the sheep 🔁 every 2 seconds", "stretch 🔁 every weekday at 8am")
	w.TG.WaitAfter(list, "echo: count the sheep")
}
