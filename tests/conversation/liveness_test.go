package conversation_test

import (
	"strings"
	"testing"
	"time"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

func TestSlowWorkShowsTypingProgressAndAHoldingLineThatAllGo(t *testing.T) {
	w := start(t).Lua(`bridge.settings.holding_after = "2s"`)
	w.Write("workspace/notes.txt", "hello")
	release := make(chan struct{})
	w.Model.Script(fakemodel.Tool("Read", fakemodel.Input{"file_path": w.Path("workspace/notes.txt")}),
		fakemodel.Text("All done.").After(release))
	w.TG.Send("read my notes")
	w.Model.Wait(1)
	if !w.TG.Typing(faketg.Owner) {
		t.Error("typing must show before the work begins")
	}
	progress, holding := w.TG.WaitMessage("🔧 Read"), w.TG.WaitMessage("Still working")
	if !progress.Silent || !holding.Silent {
		t.Error("progress must not ring the phone")
	}
	seen := len(w.TG.Calls("sendChatAction"))
	w.Eventually("typing to be refreshed", func() bool { return len(w.TG.Calls("sendChatAction")) >= seen+2 })

	close(release)
	answer := w.TG.WaitFor(func(m faketg.Message) bool { return m.Text == "All done." && !m.Silent })
	for _, m := range []faketg.Message{progress, holding} {
		w.TG.WaitChange(m, func(m faketg.Message) bool { return m.Deleted })
	}
	time.Sleep(4500 * time.Millisecond) // one more refresh would be due by now
	if calls := w.TG.Calls("sendChatAction"); calls[len(calls)-1].At.After(answer.Sent) {
		t.Error("typing went on after the answer")
	}
	if log := w.Read("logs/messages.log"); strings.Contains(log, "typing") || !strings.Contains(log, "read my notes") ||
		!strings.Contains(log, "All done.") {
		t.Errorf("the message log should hold both directions and no typing:\n%s", log)
	}
}

func TestTheAnswerGrowsInASilentMessage(t *testing.T) {
	w := start(t)
	w.Model.Script(fakemodel.Text(strings.Repeat("word ", 40) + "end").Slow(150 * time.Millisecond))
	w.TG.Send("talk slowly")
	growing := w.TG.WaitFor(func(m faketg.Message) bool { return m.Silent && len(m.Edits) > 0 })
	final := w.TG.WaitFor(func(m faketg.Message) bool { return !m.Silent && strings.HasSuffix(m.Text, "end") })
	if final.ID == growing.ID || len(final.Edits) > 0 {
		t.Error("the answer must be a new message")
	}
}

func TestTheHoldingLineComesSoonerForALinkAndStaysOnFailure(t *testing.T) {
	w := start(t).Lua(`bridge.settings.holding_after_slow = "1s"`)
	w.TG.Send("hello")
	first := w.TG.WaitMessage("echo: hello")
	release := make(chan struct{})
	w.Model.Handle(func(fakemodel.Request) fakemodel.Reply { return fakemodel.TooLong().After(release) })
	w.TG.Send("and https://example.com/a ?", faketg.ReplyTo(first))
	holding := w.TG.WaitMessage("Still working")
	close(release)
	w.TG.WaitMessage("too long")
	w.Settle()
	if w.TG.Current(holding).Deleted {
		t.Error("the holding line should stay after a failure")
	}
}

func TestAProgressMessageLeftByACrashIsDeleted(t *testing.T) {
	w := start(t)
	w.Write("workspace/a.txt", "a")
	w.Model.Script(fakemodel.Tool("Read", fakemodel.Input{"file_path": w.Path("workspace/a.txt")}), fakemodel.Hang())
	w.TG.Send("read it")
	progress := w.TG.WaitMessage("🔧 Read")
	w.Eventually("the removal to be stored", func() bool {
		var held int
		w.Query("SELECT count(*) FROM outbox WHERE state = 'held'", &held)
		return held == 1
	})
	w.Kill().Start()
	w.TG.WaitChange(progress, func(m faketg.Message) bool { return m.Deleted })
}

func TestTypingEndsAfterAFailureAndAfterAStop(t *testing.T) {
	t.Parallel()
	w := harness.New(t).WithFakeAgent().Start()
	w.TG.Send("fake:die", faketg.InTopic(5))
	w.TG.Send("fake:wait", faketg.InTopic(6))
	w.TG.WaitCall("sendChatAction", func(c faketg.Call) bool { return c.Int("message_thread_id") == 6 })
	w.TG.Send("/stop", faketg.InTopic(6))
	w.TG.WaitMessage("Your message is kept")
	w.Settle()
	time.Sleep(time.Second) // a call that was on its way lands
	calls := len(w.TG.Calls("sendChatAction"))
	time.Sleep(4500 * time.Millisecond)
	if len(w.TG.Calls("sendChatAction")) != calls {
		t.Error("typing went on")
	}
}
