// Package unattended_test drives the built bridge through pausing, directives, the palette and Claude Code's hooks.
package unattended_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"bridge/host/script/api"
	"bridge/host/sessions"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

const guest = 2002

func world(t *testing.T) *harness.World {
	t.Parallel()
	return harness.New(t).WithFakeAgent().Setenv("TELEGRAM_ALLOWED_CHAT_IDS", fmt.Sprint(guest))
}

// run runs a command that must exit with code.
func run(w *harness.World, code int, args ...string) harness.Result {
	w.T.Helper()
	result := w.CLI(args...)
	if result.Code != code {
		w.T.Fatalf("bridge %v exited with %d, not %d:\n%s%s", args, result.Code, code, result.Stdout, result.Stderr)
	}
	return result
}

func poll(w *harness.World, flags ...string) (messages []sessions.Message) {
	w.T.Helper()
	w.Must(json.Unmarshal([]byte(run(w, 0, append([]string{"poll"}, flags...)...).Stdout), &messages))
	return messages
}

// waiting pauses, and sends a message that then waits.
func waiting(w *harness.World, text string, options ...faketg.Option) faketg.Message {
	w.T.Helper()
	run(w, 0, "pause")
	before := w.WaitStatus("the status", func(api.Status) bool { return true })
	sent := w.TG.Send(text, options...)
	w.WaitRuns(len(before.Runs) + 1)
	return sent
}

func neverSaid(w *harness.World, text string) {
	w.T.Helper()
	if all := strings.Join(w.TG.Texts(), "\n"); strings.Contains(all, text) {
		w.T.Errorf("the bot said %q:\n%s", text, all)
	}
}

func TestThePauseFileIsTheTruthWithNoDaemon(t *testing.T) {
	w := world(t)
	if out := run(w, 1, "paused"); out.Stdout+out.Stderr != "" {
		t.Errorf("a script sees %+v", out)
	}
	run(w, 0, "pause")
	_, err := os.Stat(w.Path("state/paused"))
	w.Must(err)
	w.Contains(run(w, 0, "paused", "--json").Stdout, `"paused": true`)
	run(w, 0, "resume")
	run(w, 1, "paused")

	w.Start().TG.Send("PAUSE")
	w.TG.WaitMessage("Paused")
	w.Kill()
	run(w, 0, "paused")
	w.Start().TG.Send("STATUS")
	w.TG.WaitMessage("Paused: send RESUME")
	w.TG.Send("RESUME")
	w.TG.WaitMessage("Resumed")
	run(w, 1, "paused")
}

func TestPausingAtTheKeyboardInterruptsNothing(t *testing.T) {
	w := world(t).Start()
	w.TG.Send("fake:permission")
	request := w.TG.WaitMessage("Run this command?")
	run(w, 0, "pause")
	if got := poll(w); len(got) != 0 {
		t.Errorf("a message whose run is going was taken: %v", got)
	}
	w.TG.Press(request, "Allow")
	w.TG.WaitFor(func(m faketg.Message) bool { return m.Text == "allow" })
}

func TestTheKeyboardAnswersWhatItTookAndTheRestRunsOnResume(t *testing.T) {
	w := world(t).Start()
	waiting(w, "first")
	second := waiting(w, "second")
	if got := poll(w); len(got) != 2 || got[0].Text != "first" || got[1].Text != "second" || !got[0].Owner {
		t.Fatalf("poll printed %+v", got)
	}
	if again, kept := poll(w), poll(w, "--taken"); len(again) != 0 || len(kept) != 2 {
		t.Errorf("then poll printed %v, and with --taken %v", again, kept)
	}
	waiting(w, "third")
	run(w, 0, "reply", "Both", "**done**")
	if answer := w.TG.WaitMessage("Both done"); answer.ReplyTo != second.ID {
		t.Errorf("the reply is %v", answer)
	}
	run(w, 0, "resume")
	w.TG.WaitMessage("echo: third")
	w.Settle()
	neverSaid(w, "echo: first")
	neverSaid(w, "echo: second")
	neverSaid(w, "no answer")
}

func TestAPollThatCannotPrintTakesNothing(t *testing.T) {
	w := world(t).Start()
	waiting(w, "keep me")
	readOnly, err := os.Open(w.Path(".env"))
	w.Must(err)
	defer func() { _ = readOnly.Close() }()
	cmd := w.Command("poll")
	cmd.Stdout = readOnly
	if result := w.Spawn(cmd).Wait(); result.Code == 0 {
		t.Errorf("poll succeeded: %+v", result)
	}
	run(w, 0, "resume")
	w.TG.WaitMessage("echo: keep me")
}

func TestATakenMessageWithNoReplySurvivesACrashAndComesBackOnResume(t *testing.T) {
	w := world(t).Start()
	sent := waiting(w, "forgotten")
	poll(w)
	w.Settle()
	w.Kill().Start()
	if kept := poll(w, "--taken"); len(kept) != 1 {
		t.Fatalf("after the crash --taken printed %v", kept)
	}
	run(w, 0, "resume")
	notice := w.TG.WaitMessage("has had no answer")
	if notice.ReplyTo != sent.ID {
		t.Errorf("the notice is %v", notice)
	}
	w.TG.Press(notice, "Retry")
	w.TG.WaitMessage("echo: forgotten")
}

func TestATakenMessageIsReportedWhenPatienceRunsOut(t *testing.T) {
	w := world(t).Lua("bridge.settings.keyboard_minutes = 0.001").Start()
	waiting(w, "forgotten")
	id := poll(w)[0].ID
	w.TG.WaitMessage("has had no answer")
	run(w, 0, "reply", "--to", fmt.Sprint(id), "late")
	w.TG.WaitMessage("late")
}

func TestAReplyNeverGuessesBetweenChats(t *testing.T) {
	w := world(t).Start()
	waiting(w, "mine")
	waiting(w, "theirs", faketg.From(guest))
	got := poll(w)
	w.Contains(run(w, 2, "reply", "secret").Stderr, "--to")
	w.Contains(run(w, 2, "reply", "--to", "999", "secret").Stderr, "999")
	w.Contains(run(w, 2, "reply").Stderr, "empty")
	cmd := w.Command("reply", "--to", fmt.Sprint(got[1].ID))
	cmd.Stdin = strings.NewReader("for you\n")
	w.Spawn(cmd).Wait()
	if answer := w.TG.WaitMessage("for you"); answer.Chat != guest || got[1].Owner {
		t.Errorf("the reply to %+v is %v", got[1], answer)
	}
	neverSaid(w, "secret")
}

func TestARefusedReplyFailsAndLeavesItsMessageUnanswered(t *testing.T) {
	w := world(t).Start()
	waiting(w, "question")
	w.TG.WaitMessage("this waits")
	poll(w)
	restore := w.TG.Fail("sendMessage", faketg.Status(400, "Bad Request: no such luck"))
	run(w, 1, "reply", "refused")
	if kept := poll(w, "--taken"); len(kept) != 1 {
		t.Errorf("--taken printed %v", kept)
	}
	restore()
	restore = w.TG.Fail("sendMessage", faketg.BadGateway())
	w.Contains(run(w, 0, "reply", "delayed").Stderr, "stored")
	restore()
	w.TG.WaitMessage("delayed")
}

func TestPollStartsTheDaemonAndFindsWhatTelegramHeld(t *testing.T) {
	w := world(t)
	w.Contains(run(w, 0, "poll").Stderr, "bridge pause")
	run(w, 0, "pause")
	w.TG.Send("sent while down")
	var got []sessions.Message
	w.Eventually("the message", func() bool {
		got = poll(w)
		return len(got) > 0
	})
	if got[0].Text != "sent while down" {
		t.Errorf("poll printed %+v", got)
	}
}

func TestWhatTheBridgeStartedCannotTakeOver(t *testing.T) {
	w := world(t).Start()
	waiting(w, "private")
	w.Setenv("BRIDGE_CHILD", "1")
	for _, command := range []string{"pause", "resume", "poll", "poll --taken", "directives accept", "hooks install", "skills install"} {
		w.Contains(run(w, 1, strings.Fields(command)...).Stderr, "own terminal")
	}
	run(w, 0, "paused")
	w.WaitRuns(1)
}

func TestAFileThatWaitsToBeFiledIsHandedOverWithItsNote(t *testing.T) {
	w := world(t).Start()
	waiting(w, "for the record", faketg.Document("minutes.txt", []byte("all agreed")))
	got := poll(w)[0]
	w.TG.WaitMessage("taken at the keyboard")
	w.Settle()
	data, err := os.ReadFile(got.Attachments[0].Path)
	w.Must(err)
	run(w, 0, "note", "--to", got.SavedAs, "Summary:", string(data))
	w.Contains(w.Read("notes/"+got.SavedAs), "for the record", "Summary: all agreed")
}

func TestAReplyOutlastsACrashAndIsSentOnce(t *testing.T) {
	w := world(t).Start()
	waiting(w, "how far are you?")
	poll(w)
	mend := w.TG.Fail("sendMessage", faketg.Hang())
	reply := w.Spawn(w.Command("reply", "Nearly there."))
	w.WaitStatus("the reply to be stored", func(s api.Status) bool { return s.Unsent > 0 })
	w.Kill()
	mend()
	if result := reply.Wait(); result.Code != 0 {
		t.Errorf("the reply ended with %+v", result)
	}
	w.TG.WaitMessage("Nearly there.")
	var replies int
	if w.Query("SELECT count(*) FROM inbox WHERE name = '"+sessions.ReplyEvent+"'", &replies); replies != 1 {
		t.Errorf("it was stored %d times", replies)
	}
}
