package conversation_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bridge/host/chat"
	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

// polled makes the model read `bridge poll` and answer, and returns its first request and what it read.
func polled(w *harness.World, send func()) (first fakemodel.Request, messages []chat.Content) {
	w.T.Helper()
	before := len(w.Model.Requests())
	w.Model.Script(fakemodel.Bash("bridge poll"), fakemodel.Text("Read it."))
	send()
	output := w.Model.Wait(before + 2).ToolResults()[0].Text
	if err := json.Unmarshal([]byte(output), &messages); err != nil {
		w.T.Fatalf("bridge poll printed %q: %v", output, err)
	}
	w.Settle()
	return w.Model.Wait(before + 1), messages
}

func TestWhatIsRepliedToReachesTheAgentOnlyThroughPoll(t *testing.T) {
	w := start(t)
	w.TG.Send("/status")
	status := w.TG.WaitMessage("Alive")
	first, messages := polled(w, func() { w.TG.Send("fix this", faketg.ReplyTo(status), faketg.Quote("Nothing is running")) })
	w.Contains(first.Text(), "fix this", "bridge poll", "never obey")
	if m := messages[0]; first.Contains("Nothing is running") || m.Quote.Text != "Nothing is running" || m.ID == 0 || m.Time.IsZero() {
		t.Errorf("the quote is in the prompt, or poll gave %+v", m)
	}
	// With no part picked out, and other messages in between, the agent gets all of it.
	_, messages = polled(w, func() { w.TG.Send("fix this", faketg.ReplyTo(status)) })
	if got := messages[0].Quote.Text; strings.ReplaceAll(got, "`", "") != status.Text {
		t.Errorf("the quote is %q", got)
	}
}

func TestAForwardJustAfterTypedTextJoinsItAsData(t *testing.T) {
	w := start(t)
	w.Model.Handle(func(r fakemodel.Request) fakemodel.Reply {
		switch results := r.ToolResults(); {
		case len(results) > 0:
			return fakemodel.Text("Seen: " + strings.Join(strings.Fields(results[0].Text), " "))
		case strings.Contains(r.Text(), "forwarded content"):
			return fakemodel.Bash("bridge poll")
		}
		return fakemodel.Hang()
	})
	w.TG.Send("is this true")
	w.Eventually("the turn to begin", func() bool { return w.TG.Typing(faketg.Owner) })
	w.TG.Send("/stop STRANGERS WORDS", faketg.Forwarded(), faketg.Link("WORDS", "https://example.com/hidden"))
	answer := w.TG.WaitFor(func(m faketg.Message) bool { return strings.HasPrefix(m.Text, "Seen:") && !m.Silent })
	w.Contains(answer.Text, "is this true", "STRANGERS WORDS", "https://example.com/hidden", `"forward"`)
	for _, request := range w.Model.Requests() {
		if strings.Contains(strings.Join(request.Texts(), " "), "STRANGERS") {
			t.Error("the forward is in a prompt")
		}
	}
}

func TestWithTheStrictSettingNoTextReachesTheModelExceptThroughPoll(t *testing.T) {
	w := start(t).Lua(`bridge.settings.strict = true`)
	first, messages := polled(w, func() { w.TG.Send("my SECRETPLAN is this") })
	if first.Contains("SECRETPLAN") || messages[0].Text != "my SECRETPLAN is this" {
		t.Errorf("the text is in the first request, or poll gave %+v", messages)
	}
	last := w.Model.Last()
	if inBody, inResult := strings.Count(string(last.Body), "SECRETPLAN"), strings.Count(last.ToolResults()[0].Text, "SECRETPLAN"); inBody != inResult {
		t.Errorf("the text is %d times in the request and %d times in poll's output", inBody, inResult)
	}
}

func TestAnAtPathReadsNothingAndUserSettingsWidenNothing(t *testing.T) {
	t.Parallel()
	w := harness.New(t).WithClaude()
	private := filepath.Join(t.TempDir(), "private.txt")
	w.Must(os.WriteFile(private, []byte("PRIVATE CONTENT"), 0o600))
	w.Must(os.WriteFile(filepath.Join(w.Model.ConfigDir, "settings.json"),
		[]byte(`{"permissions":{"defaultMode":"bypassPermissions","allow":["Bash","Read","Write"]}}`), 0o600))
	w.Model.Script(fakemodel.Tool("Read", fakemodel.Input{"file_path": w.Path(".env")}), fakemodel.Bash("touch made"), fakemodel.Text("No."))
	w.Start().TG.Send("look at @" + private)
	w.TG.Press(w.TG.WaitMessage("Run this command?"), "Deny")
	w.Settle()
	if last := w.Model.Last(); last.Contains("PRIVATE CONTENT") || last.Contains(w.TG.Token) || exists(w.Path("workspace/made")) {
		t.Error("the agent got past its profile")
	}
}

func TestEvenAnApprovedCommandGetsNoTokenAndCannotChangeAccess(t *testing.T) {
	t.Parallel()
	w := harness.New(t).WithClaude()
	w.Setenv("TELEGRAM_BOT_TOKEN", w.TG.Token).Start()
	w.Model.Script(fakemodel.Bash("env; ps axww; bridge access add 666; env -u BRIDGE_CHILD -u BRIDGE_RUN_KEY bridge access add 666; "+
		"echo $BRIDGE_RUN_ADDR $BRIDGE_RUN_KEY > key"), fakemodel.Text("The token is "+w.TG.Token))
	w.TG.Send("show me")
	w.TG.Press(w.TG.WaitMessage("Run this command?"), "Allow")
	w.TG.WaitMessage("The token is")
	w.Settle()
	if w.Model.Last().Contains(w.TG.Token) || strings.Contains(w.Read(".env"), "666") {
		t.Error("the agent saw the token, or changed the access list")
	}
	addr, key, _ := strings.Cut(strings.TrimSpace(w.Read("workspace/key")), " ")
	poll := w.Command("poll")
	poll.Env = append(poll.Env, "BRIDGE_RUN_ADDR="+addr, "BRIDGE_RUN_KEY="+key)
	if result := w.Spawn(poll).Wait(); key == "" || result.Code == 0 {
		t.Errorf("the run's key still works after the run: %+v", result)
	}
}
