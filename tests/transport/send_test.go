package transport_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"bridge/host/script/api"
	"bridge/tests/faketg"
)

func TestRepliesKeepTheirOrderThroughFaultsAndAKill(t *testing.T) {
	w := world(t).Start()
	w.TG.Fail("sendMessage", faketg.CutBefore().Times(1))
	w.TG.Fail("sendMessage", faketg.Status(500, "Internal Server Error: restart").Times(2))
	mend := w.TG.Fail("sendMessage", faketg.BadGateway())
	var want []string
	for i := range 20 {
		want = append(want, fmt.Sprint("reply ", i))
		w.TG.Send("/say " + want[i])
	}
	w.WaitStatus("all to wait", func(s api.Status) bool { return s.Unsent == 20 && s.SendError != "" })
	w.Kill()
	mend()
	expectChat(w.Start(), want...)
}

func TestFloodControlIsObeyedAndTheFormattingKept(t *testing.T) {
	w := world(t).Start()
	w.TG.Fail("sendMessage", faketg.RetryAfter(3).Times(1))
	w.TG.Send("/say a **bold** word")
	m := w.TG.WaitMessage("a bold word")
	if calls := w.TG.Calls("sendMessage"); len(calls) != 2 || calls[1].At.Sub(calls[0].At) < 3*time.Second || len(m.Entities) != 1 {
		t.Errorf("after %d calls the message is %v", len(calls), m)
	}
}

func TestRefusedFormattingFallsBackToPlainTextWithItsLinks(t *testing.T) {
	w := world(t).Start()
	w.TG.Fail("sendMessage", faketg.Status(400, "Bad Request: ENTITIES_TOO_LONG").When(func(c faketg.Call) bool { return c.Params["entities"] != "" }))
	w.TG.Send("/say see [this](https://example.com/a)")
	expectChat(w, "see this\nhttps://example.com/a")
}

func TestAReplyToADeletedTopicGoesToTheChat(t *testing.T) {
	w := world(t).Setenv("TELEGRAM_ALLOWED_CHAT_IDS", fmt.Sprint(faketg.Forum))
	w.TG.Send("/say anyone there", faketg.InChat(faketg.Forum), faketg.InTopic(55))
	w.TG.DeleteTopic(faketg.Forum, 55)
	expectChat(w.Start(), "anyone there")
}

func TestResendsOfAMessageThatMayHaveArrivedAreSpacedOut(t *testing.T) {
	w := withAgent(t).Start()
	w.TG.Fail("sendMessage", faketg.CutAfter().Times(2))
	w.TG.Send("flaky")
	const answer = "echo: flaky"
	expectChat(w, answer, answer, answer)
	if calls := w.TG.Calls("sendMessage"); calls[1].At.Sub(calls[0].At) < time.Second || calls[2].At.Sub(calls[1].At) < 2*time.Second {
		t.Errorf("the attempts came at %v, %v and %v", calls[0].At, calls[1].At, calls[2].At)
	}
	expectRuns(w, 1)
}

func TestWhatNobodyAskedForOutlastsCutConnectionsInOrder(t *testing.T) {
	w := world(t).Start()
	w.TG.Fail("sendMessage", faketg.CutBefore().Times(3))
	w.CLI("remind", "in 1 second", "stretch")
	w.WaitStatus("the trouble to show", func(s api.Status) bool { return s.Unsent == 1 && s.SendError != "" })
	w.CLI("notify", "--session", "job", "behind it")
	w.Settle()
	if got := w.TG.Texts(); len(got) != 2 || !strings.Contains(got[0], "stretch") || got[1] != "[job] behind it" {
		t.Errorf("the bot said %q", got)
	}
}

func TestALineThatIsDownCostsAMessageNoAttempts(t *testing.T) {
	w := world(t).Start()
	w.Settle()
	mendSending, mendProbe := w.TG.Fail("sendMessage", faketg.CutBefore()), w.TG.Fail("getMe", faketg.CutBefore())
	before := len(w.TG.Calls("getMe"))
	w.TG.Send("/say patient")
	w.Eventually("the line to be tried", func() bool { return len(w.TG.Calls("getMe")) >= before+3 })
	mendSending()
	mendProbe()
	expectChat(w, "patient")
	if calls := w.TG.Calls("sendMessage"); len(calls) != 2 {
		t.Errorf("it was sent %d times", len(calls))
	}
}

func TestAnAnswerWaitsForAnOwnerWhoBlockedTheBot(t *testing.T) {
	w := world(t).Start()
	mend := w.TG.Fail("sendMessage", faketg.Status(403, "Forbidden: bot was blocked by the user"))
	w.TG.Send("/say the answer")
	expectChat(w)
	w.WaitStatus("it to count as unsent", func(s api.Status) bool { return s.Unsent == 1 && s.Parked == 1 })
	mend()
	w.TG.Send("/say welcome back")
	expectChat(w, "the answer", "welcome back")
}

func TestAHungSendEndsTypingAndIsTriedAgain(t *testing.T) {
	w := world(t).WithFakeAgent().Start()
	w.TG.Fail("sendMessage", faketg.Hang().Times(1))
	w.TG.Send("hello")
	w.TG.WaitMessage("echo: hello")
	hung := w.TG.Calls("sendMessage")[0]
	for _, call := range w.TG.Calls("sendChatAction") {
		if call.At.After(hung.At) {
			t.Error("typing went on while the answer hung")
		}
	}
}

func TestOneChatsTroubleHoldsUpNoOther(t *testing.T) {
	w := world(t).Setenv("TELEGRAM_ALLOWED_CHAT_IDS", "2002").Start()
	w.TG.Fail("sendMessage", faketg.RetryAfter(600).When(func(c faketg.Call) bool { return c.Int("chat_id") == 2002 }))
	w.TG.Send("/say stuck", faketg.From(2002))
	w.TG.WaitCall("sendMessage")
	say(w, "free")
}

func TestTheOwnerHearsOfAFileThatTelegramRefuses(t *testing.T) {
	w := world(t).Lua(`bridge.command { name = "file", run = function(msg)
		msg:reply { file = { name = "a.txt", content = "data" } }
	end }`).Start()
	w.TG.Fail("sendDocument", faketg.Status(413, "Request Entity Too Large"))
	w.TG.Send("/file")
	w.Contains(w.TG.WaitMessage("refused the file").Text, "a.txt", "Too Large")
}

func TestAFileThatKeepsFailingLetsTextPass(t *testing.T) {
	w := world(t).Lua(script + `
		bridge.command { name = "file", run = function(msg) msg:reply { file = { name = "a.txt", content = "data" } } end }`).Start()
	mend := w.TG.Fail("sendDocument", faketg.BadGateway())
	w.TG.Send("/file")
	say(w, "behind the file")
	mend()
	say(w, "later")
	w.TG.WaitFor(func(m faketg.Message) bool { return m.File != nil })
}

func TestARefusedQuestionIsReportedAndEnds(t *testing.T) {
	w := world(t).Lua(`bridge.command { name = "ask", run = function(msg)
		msg:reply("it ended as " .. select(3, bridge.ask { text = "Well?", choices = { "Yes" } }))
	end }`).Start()
	w.TG.Fail("sendMessage", faketg.Status(400, "Bad Request: BUTTON_TYPE_INVALID").Times(1))
	w.TG.Send("/ask")
	w.TG.WaitMessage("refused my answer")
	w.TG.WaitMessage("it ended as withdrawn")
}
