package computers_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"bridge/host/script/api"
	"bridge/host/sys/files"
	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

// toolResults joins all that the laptop's agent has been given by its tools.
func (p pair) toolResults() (all string) {
	for _, request := range p.laptop.Model.Requests() {
		for _, result := range request.ToolResults() {
			all += result.Text + "\n"
		}
	}
	return all
}

// The hub's own sandbox is off.
func TestCommandsThereHaveThatComputersSandboxAndSecretRules(t *testing.T) {
	p := newPair(t, (*harness.World).WithSandbox)
	secret, outside := p.laptop.WriteAt(filepath.Join(p.shop, ".env"), "KEY=hidden\n"), filepath.Join(p.laptop.Model.Home, "outside")
	key := p.laptop.WriteAt(filepath.Join(p.laptop.Model.Home, ".ssh", "id_ed25519"), "hidden key\n")
	for _, ask := range []string{"/work shop look around", "build shop: look around"} {
		p.laptop.Model.Script(
			fakemodel.Bash("cat cart.js '"+secret+"' '"+key+"'; touch '"+outside+"' inside"),
			fakemodel.Tool("Read", fakemodel.Input{"file_path": secret}),
			fakemodel.Text("Looked."))
		p.Contains(p.say(ask, "Looked.").Text, "inside")
	}
	if seen := p.toolResults(); strings.Count(seen, "a - b") < 2 || strings.Contains(seen, "hidden") || files.Exists(outside) {
		t.Errorf("the agent got:\n%s", seen)
	}
}

func TestCodexWorksAndBuildsThereThoughTheHubHasNone(t *testing.T) {
	p := newPair(t, func(w *harness.World) *harness.World { return w.WithEngine("codex") })
	model := p.laptop.Model
	model.Script(ours("poll", nil), fakemodel.Text("Read it."))
	p.say("@shop read this", "Read it.", faketg.Document("order.txt", []byte("three figs")))
	p.Contains(p.toolResults(), "order.txt", p.laptop.Home)
	if p.say("and again", "echo: and again"); !model.Last().Contains("Read it.") {
		t.Error("the conversation did not go on")
	}
	model.Script(fakemodel.Bash("touch made"), fakemodel.Text("Built."))
	p.Contains(p.say("build shop: add a file", "Built.").Text, "1 file")
}

func TestAUsageLimitThereHoldsOnlyThatComputer(t *testing.T) {
	p := newPair(t, func(w *harness.World) *harness.World {
		w.Env = append(slices.DeleteFunc(w.Env, func(v string) bool { return strings.HasPrefix(v, "ANTHROPIC_API_KEY=") }), "CLAUDE_CODE_OAUTH_TOKEN=dummy-token")
		return w.WithClaude()
	})
	p.Stop().WithFakeAgent().Start().WaitComputer("laptop", true)
	model, spent := p.laptop.Model, fakemodel.UsageLimit(time.Now().Add(time.Hour))
	model.Script(write("first.txt"), spent)
	notice := p.say("build shop: write two files", "on laptop usage limit is spent")
	p.say("and here?", "echo: and here?")
	model.Script(write("second.txt"), fakemodel.Text("Built."))
	p.Contains(p.tap(notice, "Try now", "Built.").Text, "2 files changed")

	model.Script(spent)
	p.tap(p.say("@shop and now?", "on laptop usage limit is spent"), "Try now", "echo: and now?")
	p.once("Built.")
}

func TestStopAllReachesAComputerThatWasOffline(t *testing.T) {
	p := newPair(t, (*harness.World).WithFakeAgent)
	listen := p.laptop.Spawn(p.laptop.Command("listen", "--session", "job"))
	p.say("build shop: fake:wait", "started")
	p.TG.Send("@shop fake:wait")
	p.laptop.WaitStatus("the turn and the build", func(s api.Status) bool { return len(s.Runs) == 2 })
	p.Eventually("the listen", func() bool { return strings.Contains(p.CLI("sessions", "--json").Stdout, `"listening"`) })
	p.cut()
	p.say("stop all", "Stopped [laptop/job]")
	p.restart()
	p.mend()
	p.laptop.WaitStatus("both to end", func(s api.Status) bool { return len(s.Runs) == 0 })
	if result := listen.Wait(); result.Code == 0 {
		t.Errorf("the listen got %+v", result)
	}
	p.TG.WaitMessage("Build 1 in laptop/shop was stopped")
}

func TestABuildThereGetsAttachmentsAFollowUpAndItsCheck(t *testing.T) {
	p := newPair(t, (*harness.World).WithSandbox)
	p.Lua(`bridge.settings.progress = false
bridge.settings.projects["laptop/shop"] = { check = "test -e first.txt" }`)
	model := p.laptop.Model
	model.Script(ours("poll", nil), write("first.txt"), ours("send", fakemodel.Input{"path": "first.txt"}), fakemodel.Text("One is there."))
	report := p.say("build shop: as this says", "One is there.", faketg.Document("order.bin", []byte("\x00three figs")))
	p.Contains(p.toolResults(), "order.bin", p.laptop.Home)
	p.TG.WaitFor(func(m faketg.Message) bool { return m.ByBot && m.File != nil && m.File.Name == "first.txt" })
	model.Script(write("second.txt"), fakemodel.Text("Both are there."))
	p.Contains(p.say("add the other", "Both are there.", faketg.ReplyTo(report)).Text, "2 files changed", "test -e first.txt", "passed")
}

func TestRemovingAComputerEndsItsWork(t *testing.T) {
	p := newPair(t, (*harness.World).WithFakeAgent)
	p.say("build shop: fake:wait", "started")
	p.TG.Send("@shop fake:wait")
	p.laptop.WaitStatus("the turn and the build", func(s api.Status) bool { return len(s.Runs) == 2 })
	ask := p.laptop.Spawn(p.laptop.Command("ask", "Deploy?"))
	p.TG.WaitMessage("Deploy?")
	p.CLI("computer", "remove", "laptop")
	p.TG.WaitMessage("has been removed")
	p.Contains(ask.Wait().Stderr, "removed from its hub")
	for _, w := range []*harness.World{p.World, p.laptop} {
		w.WaitStatus("both to end", func(s api.Status) bool { return len(s.Runs) == 0 })
	}
}

func TestAnAnswerThatWasNotFetchedOutlivesBothDaemons(t *testing.T) {
	p := newPair(t, (*harness.World).WithClaude)
	model, release := p.laptop.Model, make(chan struct{})
	model.Script(write(filepath.Join(p.shop, "new.txt")), fakemodel.Text("Added.").After(release))
	p.TG.Send("/work shop add a file")
	model.Wait(2)
	p.cut()
	close(release)
	p.Eventually("the laptop to store the answer", func() bool {
		var finished int
		p.laptop.Query("SELECT count(finished) FROM runs", &finished)
		return finished == 1
	})
	p.laptop.Kill().Start()
	p.restart()
	p.mend()
	p.tap(p.TG.WaitMessage("Added."), "Undo", "Undone: new.txt")
	p.once("Added.")
	if n := len(model.Requests()); n != 2 {
		t.Errorf("the model was asked %d times", n)
	}
}
