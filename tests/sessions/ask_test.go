package sessions_test

import (
	"fmt"
	"strings"
	"testing"

	"bridge/host/control"
	"bridge/tests/faketg"
)

func TestAskOpensTheReplyBoxAndPrintsOnlyTheAnswer(t *testing.T) {
	w := started(t)
	p, question := w.ask("api", "Ship *it*?\n  1. really_so")
	w.Contains(w.TG.WaitCall("sendMessage").Params["reply_markup"], "force_reply")
	w.TG.Send(" ok\nship it ", faketg.ReplyTo(question))
	w.ends(p, 0, "ok\nship it\n")
	w.TG.WaitMessage("→ [api]")
	for _, text := range []string{"ok", "API: ok"} {
		p, _ = w.ask("api", "Again?")
		w.TG.Send(text)
		w.ends(p, 0, "ok\n")
	}
}

func TestOnlyAMessageSentAfterAQuestionAnswersIt(t *testing.T) {
	w := started(t)
	w.runs(0, "", "notify", "--session", "api", "working")
	w.TG.Send("api: yes")
	w.TG.WaitMessage("is not listening")

	// These two stay with Telegram until the question is out.
	mend := w.TG.Fail("getUpdates", faketg.BadGateway())
	w.Eventually("polling to fail", func() bool { return len(w.TG.Refused()) > 0 })
	w.TG.Send("yes")
	w.TG.Send("api: yes indeed")
	p, question := w.ask("api", "Drop the table?")
	mend()
	w.TG.WaitMessage("echo: yes")
	w.Settle()
	w.TG.Send("no", faketg.ReplyTo(question))
	w.ends(p, 0, "no\n")
	w.runs(0, "yes\n", "listen", "--session", "api")
	w.runs(0, "yes indeed\n", "listen", "--session", "api")
}

func TestAnAskAndAListenKeepTheirMessagesApart(t *testing.T) {
	w := started(t)
	listen := w.listen("api")
	ask, question := w.ask("api", "Which?")
	w.TG.Send("api: also fix the docs")
	w.ends(listen, 0, "also fix the docs\n")
	listen = w.listen("api")
	w.TG.Send("the first", faketg.ReplyTo(question))
	w.ends(ask, 0, "the first\n")
	w.TG.Send("stop")
	w.ends(listen, control.Stopped, "__STOP__\n")
}

func TestChoicesAreButtons(t *testing.T) {
	w := started(t)
	p, question := w.ask("api", "Where?", "--choice", "staging, EU", "--choice", "prod")
	w.TG.Press(question, "staging, EU")
	w.ends(p, 0, "staging, EU\n")
	w.TG.WaitChange(question, func(m faketg.Message) bool {
		return len(m.Buttons) == 0 && strings.HasSuffix(m.Text, "→ staging, EU")
	})

	p, _ = w.ask("api", "And now?", "--choice", "staging", "--choice", "prod")
	w.TG.WaitTold(w.TG.Press(question, "prod"), "expired")
	w.TG.Send("api: neither")
	w.ends(p, 0, "neither\n")
}

func TestAQuestionThatEndsUnansweredIsMarked(t *testing.T) {
	w := started(t)
	// The time is set in .env, behind a comment.
	w.Write(".env", w.Read(".env")+"TELEGRAM_ASK_TIMEOUT=3 # seconds\nTELEGRAM_LISTEN_TIMEOUT=0\n")
	plain, asked := w.ask("a", "Anyone?")
	buttons, question := w.ask("b", "Which?", "--choice", "this")
	w.ends(plain, control.TimedOut, "")
	w.ends(buttons, control.TimedOut, "")
	w.TG.WaitMessage("Anyone?\n\nExpired")
	w.TG.WaitChange(question, func(m faketg.Message) bool { return len(m.Buttons) == 0 && strings.Contains(m.Text, "Expired") })
	w.TG.Send("yes", faketg.ReplyTo(asked))
	w.TG.WaitMessage("no longer waits")
	w.runs(control.TimedOut, "", "listen", "--session", "a")

	killed, _ := w.ask("c", "Still there?", "--timeout", "600")
	killed.Kill()
	w.TG.WaitMessage("Still there?\n\nNo longer needed")
}

func TestOnlyThePhraseTypedByTheOwnerApproves(t *testing.T) {
	const guest = 2002
	w := stopped(t)
	w.Setenv("TELEGRAM_ALLOWED_CHAT_IDS", fmt.Sprint(guest)).Lua(`
bridge.settings.share = { "sessions" }
-- Stands in for a transcript, and for a script that would approve whatever comes.
bridge.filter { name = "hear", on = "received", run = function(msg)
  if msg.kind == "voice" then msg.kind, msg.typed, msg.text, msg.attachments = "text", "PAY 500", "PAY 500", {} end
end }
bridge.route { name = "lax", order = 1, forwards = true,
  match = function(msg) return msg.forward or msg.edited or msg.typed == "button" end,
  run = function(msg)
    local _, _, code = bridge.sessions.answer(bridge.sessions.list()[1].questions[1].id, "PAY 500")
    msg:reply("refused: " .. tostring(code))
  end }`).Start()
	p, question := w.ask("pay", "Pay the invoice?", "--exact", "PAY 500")
	w.Contains(question.Text, "type exactly: PAY 500")
	var last faketg.Message
	for _, text := range []string{"yes", "pay 500", "PAY 500.", "do not PAY 500", "other: PAY 500"} {
		last = w.TG.Send(text)
		w.TG.WaitAfter(last, "still waits")
	}
	w.TG.WaitAfter(w.TG.Send("", faketg.Voice([]byte("sound")), faketg.ReplyTo(question)), "still waits")
	w.TG.WaitAfter(w.TG.Send("PAY 500", faketg.Photo([]byte("picture")), faketg.ReplyTo(question)), "still waits")
	w.TG.WaitAfter(w.TG.Send("pay: PAY 500", faketg.From(guest)), "still waits")
	w.TG.WaitAfter(w.TG.Edit(last, "PAY 500"), "refused: inexact")
	w.TG.WaitAfter(w.TG.Send("PAY 500", faketg.Forwarded()), "refused: inexact")
	if w.Settle(); p.Exited() {
		t.Fatalf("approved early: %+v", p.Wait())
	}
	w.TG.Send("PAY 500", faketg.ReplyTo(question))
	w.ends(p, 0, "PAY 500\n")
}

func TestTheTestCommandGoesBothWays(t *testing.T) {
	w := started(t)
	p := w.spawn("test")
	w.TG.WaitMessage("This is a test")
	w.TG.WaitMessage("Reply with anything")
	w.TG.Send("hello")
	w.ends(p, 0, "hello\nTwo-way OK\n")
	w.runs(control.TimedOut, "", "test", "--timeout", "0")
}
