package upgrade_test

import (
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/control"
	"bridge/host/script/api"
	"bridge/host/sessions"
	"bridge/host/sys/proc"
	"bridge/tests/faketg"
)

func TestWhatWaitedRunsOnResumeInTheOldConversation(t *testing.T) {
	h := open(t)
	h.WaitStatus("the build and the message to wait", func(s api.Status) bool { return len(s.Runs) == 2 })
	h.Contains(h.resume().says("Build 2 in shop is done").Text, "echo: wait for me")
	h.TG.Press(h.replyTo("an early question"), "Retry")
	h.says("echo: an early question")
	h.TG.Send("and swiped", faketg.ReplyTo(h.replyTo("my name is Ada")))
	h.says("echo: and swiped")
	h.Contains(h.TG.WaitAfter(h.TG.Send("/status"), "Alive").Text, "4 of 40 turns")
	h.TG.WaitAfter(h.TG.Send("/model"), "The model is opus")
	h.Settle()
	var sessions int
	if h.Query("SELECT count(DISTINCT session) FROM runs WHERE profile = 'chat' AND session != ''", &sessions); sessions != 1 {
		t.Errorf("the conversation is spread over %d sessions", sessions)
	}
	said := strings.Join(h.TG.Texts(), "\n")
	for text, want := range map[string]int{
		"so this waits": 2, "echo: my name is Ada": 1, "Build 1 in shop is done": 1, "Where to?": 1, "script failed": 0,
	} {
		if got := strings.Count(said, text); got != want {
			t.Errorf("%q was said %d times, not %d", text, got, want)
		}
	}
}

func TestOldProjectChoicesAndConfirmationsWork(t *testing.T) {
	h := open(t).resume()
	for _, c := range []struct{ asked, button, want string }{
		{"build sho: paint it", "Build in shop", "echo: paint it"},
		{"build sh: sweep it", "Build in shop", "echo: sweep it"},
		{"@sh what is sold", "shop", "echo: what is sold"},
		{"/handoff sh", "shop", "--resume"},
		{"/continue sh", "shed", "no recent terminal sessions"},
		{"/bind sh", "shed", "Messages here go to shed"},
	} {
		h.TG.Press(h.replyTo(c.asked), c.button)
		h.says(c.want)
		h.Settle()
	}
}

func TestAnOldBuildIsShownContinuedAndDiscarded(t *testing.T) {
	h := open(t).resume()
	report := h.old("✅ Build 1")
	h.Contains(h.CLI("builds").Stdout, "add a file", "wait for me")
	h.TG.Press(report, "Diff")
	h.TG.Press(h.says("+new"), "Patch")
	h.Contains(string(h.TG.WaitFor(func(m faketg.Message) bool { return m.File != nil }).File.Data), "new.txt", "+new")
	h.TG.Send("go on", faketg.ReplyTo(report))
	h.Contains(h.says("Build 3 in shop is done").Text, "bridge/add-a-file", "new.txt")
	h.Settle()
	var sessions int
	if h.Query("SELECT count(DISTINCT session) FROM runs WHERE lane GLOB 'bridge/add-a-file*'", &sessions); sessions != 1 {
		t.Errorf("the branch has had %d sessions", sessions)
	}
	h.TG.Press(report, "Discard")
	h.TG.Press(h.says("with all its commits?"), "Discard")
	h.says("Discarded")
	if left := h.git("", "branch", "--list", "bridge/*"); left != "" {
		t.Errorf("%s is left", left)
	}
}

func TestAnOldWaitingBuildIsStoppedByItsButton(t *testing.T) {
	h := open(t)
	h.TG.Press(h.replyTo("build shop: wait for me"), "Stop")
	h.says("Build 2 in shop was stopped")
}

func TestOldRemindersRingAndCanBeChanged(t *testing.T) {
	h := open(t).resume()
	h.Contains(h.says("⏰ stir").Text, "Late")
	h.Contains(h.CLI("remind", "--list").Stdout, "water", "feed")
	h.TG.Press(h.old("⏰ stretch"), "Snooze 1 h")
	h.says("Snoozed until")
	h.TG.Press(h.replyTo("remind me in 6h to feed"), "Cancel")
	h.says("Cancelled: feed")
	h.TG.Send("in 1 second", faketg.ReplyTo(h.replyTo("remind me in 5h to water")))
	h.says("⏰ water")
	h.Settle()
	if list := h.CLI("remind", "--list").Stdout; strings.Count(list, "\n") != 1 || !strings.Contains(list, "stretch") {
		t.Errorf("the reminders are:\n%s", list)
	}
}

func TestAnOldSessionGetsItsMessages(t *testing.T) {
	h := open(t)
	h.Contains(h.CLI("listen", "--session", "alpha", "--timeout", "0").Stdout, "deploy later")
	beta := h.Spawn(h.Command("listen", "--session", "beta"))
	h.Eventually("beta to listen", func() bool { return strings.Contains(h.CLI("sessions").Stdout, "beta") })
	h.TG.Press(h.old("Who is this for?"), "beta")
	h.Contains(beta.Wait().Stdout, "check the logs")
}

func TestAnOldQuestionIsAnswered(t *testing.T) {
	for name, answer := range map[string]func(*home, faketg.Message){
		"button": func(h *home, question faketg.Message) { h.TG.Press(question, "prod") },
		"swipe":  func(h *home, question faketg.Message) { h.TG.Send("prod", faketg.ReplyTo(question)) },
	} {
		t.Run(name, func(t *testing.T) {
			h := open(t)
			var stored string
			h.Query("SELECT record FROM session_waits", &stored)
			answer(h, h.old("[api] Where to?"))
			// This is how `bridge ask` comes back to a new daemon.
			request := sessions.WaitRequest{
				ID: gjson.Get(stored, "id").String(), Caller: sessions.Caller{Name: "api"}, Process: proc.Self(), Deadline: time.Now().Add(time.Hour),
				Question: &sessions.Question{Text: "Where to?", Choices: []string{"staging", "prod"}},
			}
			var reply sessions.Reply
			if h.Must(control.Call(t.Context(), h.Path("state"), sessions.WaitMethod, request, &reply)); reply.Text != "prod" {
				t.Errorf("the session got %+v", reply)
			}
		})
	}
}

func TestAnOldTakenMessageIsAnsweredFromTheKeyboard(t *testing.T) {
	h := open(t)
	h.Contains(h.CLI("poll", "--taken").Stdout, "are you at your desk")
	h.CLI("reply", "I am.")
	if reply := h.says("I am."); reply.ReplyTo != h.old("are you at your desk").ID {
		t.Errorf("the reply is %v", reply)
	}
}

func TestAnOldTakenMessageWithNoAnswerComesBackOnResume(t *testing.T) {
	h := open(t).resume()
	h.TG.Press(h.says("has had no answer"), "Retry")
	h.says("echo: are you at your desk")
}

func TestOldDirectivesNotesValuesAndScriptsAreKept(t *testing.T) {
	h := open(t)
	h.TG.Send("directive: ship on Monday")
	h.says("recorded")
	h.Contains(h.CLI("directives").Stdout, "from the owner\n    use tabs", "ship on Monday")
	if verified := h.CLI("directives", "verify"); verified.Code != 0 {
		t.Errorf("verifying gave %+v", verified)
	}
	const note = "Inbox/2027-01-02 1712 buy figs.md"
	h.CLI("note", "--to", note, "and pears")
	h.Contains(h.Read("notes/"+note), "buy figs", "and pears")
	h.TG.Send("/count")
	h.says("2 sheep")
	h.TG.Press(h.old("1 sheep"), "Cheer")
	h.says("Hooray for sheep")
	h.TG.Send("/why", faketg.ReplyTo(h.old("my name is Ada")))
	h.Contains(h.says("Route: chat").Text, "Tokens: 10 in")
}

func TestCommandsReadAnOldHomeBeforeAnyDaemonHasRun(t *testing.T) {
	h := restore(t)
	for command, want := range map[string]string{
		"builds": "wait for me", "why": "what is my name", "directives": "use tabs", "usage": "", "lua check": "", "lua replay": "", "paused": "",
	} {
		if result := h.CLI(strings.Fields(command)...); result.Code != 0 || !strings.Contains(result.Stdout, want) {
			t.Errorf("bridge %s gave %+v", command, result)
		}
	}
}
