package routing_test

import (
	"testing"

	"bridge/tests/faketg"
)

func TestAPressCountsByItsStoredButtonAlone(t *testing.T) {
	w := start(t, `bridge.action { name = "pick", run = function(press, data) press:reply("picked " .. data) end }
	bridge.command { name = "offer", run = function(msg)
		msg:reply { text = "Which?", buttons = { { { text = "One", action = "pick", data = "one" } } } }
	end }`)
	offer := w.TG.WaitAfter(w.TG.Send("/offer"), "Which?")
	for _, data := range []string{"pick two", "1 0 0", "-1 9 9"} {
		w.TG.WaitTold(w.TG.Press(offer, "One", faketg.Data(data)), "button has expired")
	}
	// Telegram leaves out the content of a very old message.
	w.TG.Press(offer, "One", faketg.Inaccessible())
	w.TG.WaitMessage("picked one")
}
