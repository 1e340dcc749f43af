package computers_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bridge/host/sys/files"
	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
	"bridge/tests/must"
)

func (p pair) file(name string) faketg.Message {
	p.T.Helper()
	return p.TG.WaitFor(func(m faketg.Message) bool { return m.ByBot && m.File != nil && m.File.Name == name })
}

// press taps a button, and waits for a later message with want.
func (p pair) press(m faketg.Message, label, want string) faketg.Message {
	p.T.Helper()
	all := p.TG.Messages()
	p.TG.Press(m, label)
	return p.TG.WaitAfter(all[len(all)-1], want)
}

func TestCommandsAndButtonsWaitAndAnUndoIsConfirmedFirst(t *testing.T) {
	p := newPair(t, (*harness.World).WithClaude)
	added := filepath.Join(p.shop, "new.txt")
	p.laptop.Model.Script(write(added), fakemodel.Text("Added."), write("built.txt"), fakemodel.Text("Built."))
	p.say("/work shop add a file", "Changed 1 file")
	question := p.press(p.say("build shop: add another", "Built."), "Merge", "into main in laptop/shop?")
	p.cut()
	p.tap(p.say("/get laptop/shop/cart.js", "This waits"), "Cancel", "Cancelled")
	p.say("/get laptop/shop/go.mod", "This waits")
	p.say("/diff", "This waits")
	p.say("/undo", "This waits")
	p.press(question, "Merge", "This waits")
	p.restart()
	p.mend()

	p.file("go.mod")
	p.TG.WaitMessage("+written there")
	undo, merge := p.TG.WaitMessage("still want /undo?"), p.TG.WaitMessage("still want Merge?")
	if p.Settle(); !files.Exists(added) || files.Exists(filepath.Join(p.shop, "built.txt")) {
		t.Error("something was changed unconfirmed")
	}
	p.tap(undo, "/undo", "Undone: new.txt")
	p.tap(merge, "Merge", "which is now at")
	for _, m := range p.TG.Messages() {
		if m.File != nil && m.File.Name == "cart.js" || !m.Deleted && strings.Contains(m.Text, "This waits") {
			t.Errorf("%q should not be there", m.Text)
		}
	}
}

func TestAMessageToAComputerThatHasJustFallenAsleepSaysSoBeforeTheLinkBreaks(t *testing.T) {
	p := newPair(t, (*harness.World).WithFakeAgent)
	p.say("@shop first", "laptop/shop")
	wake := p.line.Sleep()
	defer wake()
	time.Sleep(2 * time.Second) // so that nothing has just been heard
	began := time.Now()
	p.say("/get laptop/shop/go.mod", "laptop is offline")
	t.Log("/get was told after", time.Since(began))
	wake()
	p.file("go.mod")

	before := p.Read("logs/bridge.log")
	wake = p.line.Sleep()
	defer wake()
	began = time.Now()
	notice := p.say("@shop hello", "laptop is offline")
	t.Log("a turn was told after", time.Since(began))
	if log := p.Read("logs/bridge.log")[len(before):]; strings.Contains(log, "online=false") && time.Since(began) < 5*time.Second {
		t.Errorf("the link was broken:\n%s", log)
	}
	wake()
	p.TG.WaitMessage("echo: hello")
	p.Eventually("the notice to go", func() bool { return p.TG.Current(notice).Deleted })
	p.once("echo: hello")
}

func TestARunThereSendsWithoutTheHubAndItsPollWaitsWithoutStalling(t *testing.T) {
	p := newPair(t, (*harness.World).WithClaude)
	p.Lua("bridge.settings.progress = false\nbridge.settings.stall_after = '8s'")
	model, release := p.laptop.Model, make(chan struct{})
	model.Script(ours("send", fakemodel.Input{"path": "cart.js"}).After(release), ours("poll", nil), fakemodel.Text("Read it."))
	p.TG.Send("@shop compare this", faketg.Document("order.txt", []byte("three figs")))
	model.Wait(1)
	p.Kill()
	close(release)
	model.Wait(2)
	time.Sleep(9 * time.Second)
	p.Start().TG.WaitMessage("Read it.")
	p.Contains(p.toolResults(), "three figs")
	p.Contains(string(p.file("cart.js").File.Data), "a - b")
}

func TestWhatABuildHasSentOutlivesItsEndAndBothDaemons(t *testing.T) {
	p := newPair(t, (*harness.World).WithClaude)
	model, release := p.laptop.Model, make(chan struct{})
	model.Script(ours("send", fakemodel.Input{"path": "cart.js", "caption": "the cart"}).After(release), fakemodel.Text("Built."))
	p.TG.Send("build shop: show me")
	model.Wait(1)
	p.cut()
	close(release)
	model.Wait(2)
	p.laptop.Kill().Start()
	p.restart()
	p.mend()
	if report := p.TG.WaitMessage("Built."); p.file("cart.js").ID > report.ID {
		t.Error("the file came after the report")
	}
	p.once("the cart")
}

func TestAnAnswerGivenOfflineAndItsTurnOutliveRestartsOfTheHub(t *testing.T) {
	for name, text := range map[string]string{"turn": "@shop fake:permission", "build": "build shop: fake:permission"} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t, (*harness.World).WithFakeAgent)
			question := p.say(text, "touch done")
			p.cut()
			p.restart().TG.Press(question, "Allow")
			p.Eventually("the decision to be stored", func() bool {
				var stored int
				p.Query(`SELECT count(*) FROM kv WHERE instr(CAST(value AS TEXT), '"Decisions":{"')`, &stored)
				return stored > 0
			})
			p.restart()
			p.restart()
			p.mend()
			p.TG.WaitMessage("\nallow")
			p.once("touch done")
		})
	}
}

func TestAMessageThatIsCancelledDoesNotSteer(t *testing.T) {
	p := newPair(t, (*harness.World).WithClaude)
	model, release := p.laptop.Model, make(chan struct{})
	model.Script(fakemodel.Bash("touch later").After(release), fakemodel.Text("Done."))
	p.TG.Send("@shop work")
	model.Wait(1)
	p.cut()
	second := p.TG.Send("@shop delete the figs")
	notice := p.TG.WaitFor(func(m faketg.Message) bool { return m.ReplyTo == second.ID })
	p.TG.WaitFor(func(m faketg.Message) bool { return m.ID != notice.ID && strings.Contains(m.Text, "is offline") })
	p.tap(notice, "Cancel", "Cancelled")
	p.mend()
	close(release)
	if p.tap(p.TG.WaitMessage("touch later"), "Allow", "Done."); model.Last().Contains("delete the figs") {
		t.Error("the agent got the message")
	}
}

func TestAStoredNoticeOutlivesAFailureOfTheHubsDisk(t *testing.T) {
	p := newPair(t, (*harness.World).WithFakeAgent)
	p.cut()
	log := p.laptop.WriteAt(filepath.Join(p.shop, "log.txt"), strings.Repeat("all green\n", 100_000))
	p.Contains(p.laptop.CLI("notify", "--session", "job", "--file", log, "the log").Stderr, "stored")
	block := p.Write("media/computers", "") // no file can be saved there
	p.mend()
	p.Eventually("a second attempt", func() bool { return p.line.Back.Load() > 2_000_000 })
	p.Must(os.Remove(block))
	p.file("log.txt")
}

func TestWaitsOfAComputerThatIsOfflineEndAtTheirDeadline(t *testing.T) {
	p := newPair(t, (*harness.World).WithFakeAgent)
	p.Stop().WithFakeAgent().Start().WaitComputer("laptop", true)
	p.laptop.Spawn(p.laptop.Command("ask", "--session", "one", "--timeout", "8", "Deploy?"))
	p.laptop.Spawn(p.laptop.Command("listen", "--session", "two", "--timeout", "8"))
	waits := func(want int) {
		p.Eventually(fmt.Sprint(want, " waits"), func() bool {
			var n int
			p.Query("SELECT count(*) FROM session_waits", &n)
			return n == want
		})
	}
	waits(2)
	p.cut()
	waits(0)
	p.say("what is the time", "echo: what is the time")
}

func TestANoteForATerminalThereIsKeptUntilItIsBack(t *testing.T) {
	p := newPair(t, (*harness.World).WithFakeAgent)
	p.Lua(`bridge.command({ name = "tell", run = function(msg) msg:reply(tostring(bridge.terminal.tell("laptop/s", msg.args))) end })`)
	p.cut()
	p.say("/tell mind the figs", "true")
	p.restart()
	p.mend()
	p.Eventually("the note", func() bool {
		hook := p.laptop.Command("hooks", "run")
		hook.Stdin = strings.NewReader(`{"hook_event_name":"UserPromptSubmit","session_id":"s","cwd":"/code","prompt":"go"}`)
		return strings.Contains(p.laptop.Spawn(hook).Wait().Stdout, "mind the figs")
	})
}

func TestAStopWhileOfflineSaysThatItWaitsAndLosesNoFile(t *testing.T) {
	p := newPair(t, (*harness.World).WithClaude)
	model, release := p.laptop.Model, make(chan struct{})
	p.laptop.WriteAt(filepath.Join(p.shop, "log.txt"), strings.Repeat("all green\n", 100_000))
	model.Script(write(filepath.Join(p.shop, "new.txt")), ours("send", fakemodel.Input{"path": "log.txt", "caption": "the log"}).After(release), fakemodel.Hang())
	p.TG.Send("/work shop add a file")
	model.Wait(2)
	p.cut()
	close(release)
	model.Wait(3)
	p.say("/stop", "stops this once it is back")
	p.mend()
	p.Contains(p.file("log.txt").Text, "[laptop] the log")
	p.Eventually("the turn's end", func() bool { return strings.Contains(p.laptop.Read("logs/bridge.log"), "run finished") })
	p.say("/diff", "+written there")
}

func TestARepeatedBuildWaitsOnceAndIsConfirmedAfterLong(t *testing.T) {
	p := newPair(t, (*harness.World).WithFakeAgent)
	p.cut()
	proposal := p.say("/every 2 seconds: build shop: tidy up", "tidy up")
	p.TG.Press(proposal, proposal.Labels()[0])
	first := p.TG.WaitMessage("This waits")
	p.tap(first, "Cancel", "Cancelled")
	p.TG.WaitAfter(first, "This waits")
	p.restart()
	time.Sleep(5 * time.Second) // it falls due twice more
	p.once("This waits")
	p.Lua("bridge.settings.build_confirm_after = 0.001")
	p.mend()
	question := p.TG.WaitMessage("Still build it")
	p.TG.Press(p.TG.Current(proposal), "Cancel")
	p.Lua("").Settle()
	p.press(question, "Build in laptop/shop", "echo: tidy up")
}

func TestAComputerIsTriedAgainWhenTheOwnerWrites(t *testing.T) {
	p := newPair(t, (*harness.World).WithFakeAgent)
	ssh := filepath.Join(p.Model.Home, "ssh", "to-laptop")
	working := string(must.Get(os.ReadFile(ssh)))
	p.Stop().WithSSH("laptop", "echo 'me@laptop: Permission denied (publickey).' >&2; exit 255") // after which the hub rests longest
	p.Start().Eventually("the refusal", func() bool { return strings.Contains(p.CLI("computer", "list").Stdout, "denied") })
	p.WriteAt(ssh, working)
	p.Contains(p.laptop.CLI("notify", "--session", "job", "awake again").Stderr, "stored")
	p.TG.Send("/help")
	p.TG.WaitMessage("[laptop/job] awake again")
}
