package conversation_test

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

const (
	appendX       = "echo x >> count"
	resumedPrompt = "was restarted"
)

// askedToAppend returns a bridge whose agent waits for leave to run appendX, and the message that asks.
// Once the conversation is resumed, the model gives the replies.
func askedToAppend(t *testing.T, replies ...fakemodel.Reply) (*harness.World, faketg.Message) {
	w := start(t)
	w.Model.Script(fakemodel.Bash(appendX))
	var given atomic.Int32
	w.Model.Handle(func(r fakemodel.Request) fakemodel.Reply {
		if r.Contains(resumedPrompt) { // the agent of a killed daemon may ask once more
			if n := int(given.Add(1)); n <= len(replies) {
				return replies[n-1]
			}
		}
		return fakemodel.Hang()
	})
	w.TG.Send("count the sheep")
	request := w.TG.WaitMessage("Run this command?")
	w.Eventually("the question to be stored as sent", func() bool {
		var sent int
		w.Query("SELECT count(*) FROM outbox WHERE state = 'sent' AND CAST(body AS TEXT) LIKE '%Run this command?%'", &sent)
		return sent == 1
	})
	return w, request
}

// resumed lists the model's requests since the conversation went on.
func resumed(w *harness.World) []fakemodel.Request {
	return slices.DeleteFunc(slices.Clone(w.Model.Requests()), func(r fakemodel.Request) bool { return !r.Contains(resumedPrompt) })
}

func laterRequest(w *harness.World, earlier faketg.Message) faketg.Message {
	w.T.Helper()
	return w.TG.WaitFor(func(m faketg.Message) bool { return m.ID > earlier.ID && strings.Contains(m.Text, "Run this command?") })
}

// endsWith waits for the answer "Counted.", and checks what the commands wrote and how often the owner was asked.
func endsWith(w *harness.World, written string, asked int) {
	w.T.Helper()
	w.TG.WaitFor(func(m faketg.Message) bool { return m.Text == "Counted." && !m.Silent })
	w.Settle()
	said := strings.Join(w.TG.Texts(), "\n")
	if got := w.Read("workspace/count"); got != written || strings.Count(said, "Run this command?") != asked || w.TG.Toasted("expired") {
		w.T.Errorf("the commands left %q, and the bot said:\n%s", got, said)
	}
}

func TestAllowOnAnOldButtonResumesTheConversationAndLetsItsRequestThrough(t *testing.T) {
	for name, allow := range map[string]func(w *harness.World, press func()){
		"after a kill":   func(w *harness.World, press func()) { w.Kill().Start(); press() },
		"after a stop":   func(w *harness.World, press func()) { w.Stop().Start(); press() },
		"after two":      func(w *harness.World, press func()) { w.Kill().Start().TG.WaitPolling(); w.Kill().Start(); press() },
		"while it's off": func(w *harness.World, press func()) { w.Kill(); press(); w.Start() },
	} {
		t.Run(name, func(t *testing.T) {
			w, request := askedToAppend(t, fakemodel.Bash(appendX), fakemodel.Text("Counted."))
			allow(w, func() { w.TG.Press(request, "Allow") })
			endsWith(w, "x\n", 1)
			if first := resumed(w)[0]; !first.Contains("count the sheep") {
				t.Errorf("the conversation holds %q", first.Texts())
			}
			w.Contains(w.TG.Current(request).Text, "→ Allow")
		})
	}
}

func TestAnOldButtonAllowsNeitherAnotherRequestNorItsOwnTwice(t *testing.T) {
	w, request := askedToAppend(t, fakemodel.Bash("echo y >> count"), fakemodel.Bash(appendX), fakemodel.Bash(appendX), fakemodel.Text("Counted."))
	w.Kill().Start().TG.Press(request, "Allow")
	other := laterRequest(w, request)
	w.Contains(other.Text, "echo y")
	w.TG.Press(other, "Deny")
	again := laterRequest(w, other)
	w.Contains(again.Text, appendX)
	w.TG.Press(again, "Deny")
	endsWith(w, "x\n", 3)
}

func TestAnUnusedAllowDoesNotReachTheNextTurn(t *testing.T) {
	w, request := askedToAppend(t, fakemodel.Text("No need."), fakemodel.Bash(appendX), fakemodel.Text("Counted."))
	w.Kill().Start().TG.Press(request, "Allow")
	w.TG.WaitMessage("No need.")
	w.TG.Send("count after all")
	w.TG.Press(laterRequest(w, request), "Deny")
	endsWith(w, "", 2)
}

func TestDenyOnAnOldButtonIsToldToTheAgentAndHolds(t *testing.T) {
	w, request := askedToAppend(t, fakemodel.Bash(appendX), fakemodel.Text("Counted."))
	w.Kill().Start().TG.Press(request, "Deny")
	endsWith(w, "", 1)
	w.Contains(resumed(w)[0].Text(), "The owner said no")
}

func TestAnAllowThatWasUsedIsNotUsedAgainAfterAnotherKill(t *testing.T) {
	w, request := askedToAppend(t, fakemodel.Bash(appendX), fakemodel.Hang(), fakemodel.Bash(appendX))
	w.Kill().Start().TG.Press(request, "Allow")
	w.Eventually("the command to run", func() bool { return len(resumed(w)) == 2 })
	w.Kill().Start().TG.WaitMessage("I have not repeated it")
	if got := w.Read("workspace/count"); got != "x\n" {
		t.Errorf("the commands left %q", got)
	}
}

func TestALaterMessageWaitsBehindAnOldRequestUntilStopEndsBoth(t *testing.T) {
	w, request := askedToAppend(t)
	w.Kill().Start().TG.Send("and the goats")
	w.TG.WaitMessage("until you tap a button above")
	w.TG.Send("/stop")
	w.TG.WaitMessage("Stopped 2 runs")
	w.TG.WaitMessage("No longer needed")
	w.TG.WaitTold(w.TG.Press(request, "Allow"), "expired")
	w.Settle()
	if said := strings.Join(w.TG.Texts(), "\n"); len(resumed(w)) > 0 || strings.Count(said, "Stopped before it started") != 1 {
		t.Errorf("after %d more requests the bot has said:\n%s", len(resumed(w)), said)
	}
}
