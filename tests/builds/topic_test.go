package builds_test

import (
	"testing"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
)

func TestABuildGetsATopicThatShowsHowItStands(t *testing.T) {
	w := newWorld(t)
	w.TG.ThreadedMode()
	w.Model.Script(fakemodel.Tool("Bash", fakemodel.Input{"command": "touch made"}), fakemodel.Text("Made."))
	w.start().TG.Send("build shop: add a till")
	topic := w.TG.WaitTopic(faketg.Owner, faketg.Topic{Name: "shop: add a till", Icon: "❓"})
	request := w.TG.WaitMessage("touch made")
	if request.Buttons[0][0].Style != "success" {
		t.Errorf("the buttons are %v", request.Buttons)
	}
	w.TG.Press(request, "Allow")
	w.TG.WaitTopic(faketg.Owner, faketg.Topic{Name: "shop: add a till", Icon: "✅"})
	w.Settle()
	for _, m := range w.TG.Messages() {
		if m.Topic != topic {
			t.Errorf("this is outside the topic: %v", m)
		}
	}
}
