package transport_test

import (
	"bytes"
	"image"
	"image/png"
	"strings"
	"testing"

	"bridge/tests/faketg"
)

func TestAnAnswerWithATableIsRichAndAPictureIsAPhoto(t *testing.T) {
	w := withAgent(t).Start()
	answer := w.TG.WaitAfter(w.TG.Send("sizes\n\n| a | b |\n|---|---|\n| 1 | 2 |"), "1 | 2")
	w.Contains(answer.Rich, `"type":"table"`)
	w.TG.Send("/why", faketg.ReplyTo(answer))
	w.Contains(w.TG.WaitMessage("Received").Text, "sizes")

	var picture bytes.Buffer
	w.Must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 40, 30))))
	w.CLI("notify", "--file", w.Write("shot.png", picture.String()), "the page")
	if file := w.TG.WaitMessage("the page").File; file.Kind != "photo" {
		t.Errorf("it came as a %s", file.Kind)
	}
}

func TestTextTypedOutsideATopicFindsItsQuestionAndItsRunAlsoAfterAKill(t *testing.T) {
	w := withAgent(t).Lua(`bridge.command { name = "quiz", run = function(msg) msg:reply("Hello " .. bridge.ask("Name?")) end }`)
	w.TG.ThreadedMode()
	w.Start().TG.SendOutside("/quiz")
	w.TG.WaitMessage("Name?")
	w.Eventually("the question to be recorded", func() bool {
		var sent int
		w.Query("SELECT count(*) FROM outbox WHERE state = 'sent'", &sent)
		return sent == 1
	})
	w.Kill().TG.SendOutside("Ada")
	w.Start().TG.WaitMessage("Hello Ada")

	w.TG.SendOutside("fake:wait")
	w.TG.WaitCall("sendChatAction")
	w.TG.SendOutside("/stop")
	w.TG.WaitMessage("Stopped the run")
	if said := strings.Join(w.TG.Texts(), "\n"); strings.Contains(said, "echo") {
		t.Errorf("a notice or an answer went to the agent:\n%s", said)
	}
}
