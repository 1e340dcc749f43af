package builds_test

import (
	"testing"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
)

func TestAnotherUserCannotCancelOrMoveTheOwnersReminder(t *testing.T) {
	w := withGuest(t, "")
	group, asGuest := faketg.InChat(faketg.Group), faketg.From(guest)
	set := w.TG.WaitAfter(w.TG.Send("remind me in 2h to stir", group), "I will remind")
	before := w.CLI("remind", "--list").Stdout
	w.Contains(before, "stir")
	for name, try := range map[string]func(){
		"the button":   func() { w.TG.Press(set, "Cancel", asGuest) },
		"a swiped end": func() { w.TG.Send("cancel", asGuest, faketg.ReplyTo(set)) },
		"a new time":   func() { w.TG.Send("in 9h", asGuest, faketg.ReplyTo(set)) },
		"the command":  func() { w.TG.Send("/reminders cancel 1", asGuest, group) },
	} {
		said := len(w.TG.Messages())
		try()
		w.Settle()
		if after := w.CLI("remind", "--list").Stdout; after != before || len(w.TG.Messages()) == said {
			t.Fatalf("%s left:\n%s%s", name, after, w.TG.Transcript())
		}
	}
	if refusals := w.count("Only the owner can do that"); refusals != 3 {
		t.Errorf("there were %d refusals:\n%s", refusals, w.TG.Transcript())
	}
	w.TG.Press(w.TG.Current(set), "Cancel")
	w.TG.WaitMessage("Cancelled: stir")

	ring := w.TG.WaitAfter(w.TG.Send("remind me in 1 second to taste", group), "⏰ taste")
	w.TG.Press(ring, "Snooze 1 h", asGuest)
	w.TG.WaitAfter(ring, "Only the owner")
	w.TG.Press(w.TG.Current(ring), "Done")
	w.TG.WaitMessage("✓ taste")
}

func TestAnotherUserCannotAnswerAQuestionOfTheOwnersRun(t *testing.T) {
	w := withGuest(t, "")
	options := []fakemodel.Input{{"label": "Red", "description": "warm"}, {"label": "Blue", "description": "cold"}}
	w.Model.Script(fakemodel.Tool("AskUserQuestion", fakemodel.Input{"questions": []fakemodel.Input{
		{"question": "Which colour?", "header": "Colour", "multiSelect": false, "options": options},
	}}))
	question := w.TG.WaitAfter(w.TG.Send("paint it", faketg.InChat(faketg.Group)), "Which colour?")
	w.TG.Press(question, "Red", faketg.From(guest))
	w.TG.WaitMessage("Only the owner")
	w.TG.WaitAfter(w.TG.Send("Green", faketg.From(guest), faketg.ReplyTo(question)), "Only the owner")
	w.TG.Press(question, "Blue")
	w.Contains(w.Model.Wait(2).ToolResults()[0].Text, `"Blue"`)
}
