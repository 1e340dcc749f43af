// Package computers_test runs a hub and another computer, each with a daemon, a home and a model of its own.
package computers_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bridge/host/script/api"
	"bridge/host/sys/files"
	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
	"bridge/tests/must"
)

type pair struct {
	*harness.World // the hub, which has no agent
	laptop         *harness.World
	line           *harness.Line
	shop           string
}

// newPair gives the laptop the project shop, and an agent by with.
func newPair(t *testing.T, with func(*harness.World) *harness.World) pair {
	t.Parallel()
	p := pair{World: harness.New(t).Lua("bridge.settings.progress = false")}
	p.laptop = with(p.Computer())
	p.shop, p.line = p.laptop.WithShop(), p.Reach("laptop", p.laptop)
	p.laptop.Start()
	p.Start().Add("laptop")
	t.Cleanup(func() {
		if _, secret, _ := strings.Cut(p.TG.Token, ":"); strings.Contains(p.line.Carried.String(), secret) {
			t.Error("the token went to the other computer")
		}
	})
	return p
}

// say sends a text, and waits for the bot's message with want.
func (p pair) say(text, want string, options ...faketg.Option) faketg.Message {
	p.T.Helper()
	return p.TG.WaitAfter(p.TG.Send(text, options...), want)
}

func (p pair) tap(m faketg.Message, label, want string) faketg.Message {
	p.T.Helper()
	p.TG.Press(m, label)
	return p.TG.WaitMessage(want)
}

func (p pair) cut() {
	p.line.Cut()
	p.WaitComputer("laptop", false)
}

// mend has the hub try at once, however long it has come to pause between attempts.
func (p pair) mend() {
	list := p.say("/computers", "offline for")
	p.line.Mend()
	p.TG.Press(list, "Try laptop now")
	p.WaitComputer("laptop", true)
}

// restart kills the hub once the chat has all that it said, since a send that is cut off is repeated.
func (p pair) restart() *harness.World {
	p.Eventually("the outbox", func() bool {
		var unsent int
		p.Query("SELECT count(*) FROM outbox WHERE finished IS NULL", &unsent)
		return unsent == 0
	})
	return p.Kill().Start()
}

func (p pair) once(text string) {
	p.T.Helper()
	count := 0
	for _, m := range p.TG.Messages() {
		if m.ByBot && !m.Deleted && strings.Contains(m.Text, text) {
			count++
		}
	}
	if count != 1 {
		p.T.Errorf("%q was said %d times:\n%s", text, count, p.TG.Transcript())
	}
}

func ours(call string, input fakemodel.Input) fakemodel.Reply {
	return fakemodel.Tool("mcp__bridge__"+call, input)
}

func write(path string) fakemodel.Reply {
	return fakemodel.Tool("Write", fakemodel.Input{"file_path": path, "content": "written there\n"})
}

func TestAComputerIsAddedOverARealSSHAndStartsItsOwnDaemon(t *testing.T) {
	t.Parallel()
	hub := harness.New(t)
	laptop := hub.Computer()
	laptop.Write(".env", "")
	network := hub.OverSSH("laptop", laptop)
	hub.Start()

	known, _ := os.ReadFile(network.KnownHosts)
	hub.WriteAt(network.KnownHosts, "")
	hub.Contains(hub.CLI("computer", "add", "laptop", "laptop").Stderr, "accepts no host key")
	if now, _ := os.ReadFile(network.KnownHosts); len(now) > 0 {
		t.Errorf("the hub has accepted %s", now)
	}
	hub.WriteAt(network.KnownHosts, string(known))
	hub.Contains(hub.Add("laptop"), "online", "BRIDGE_PROJECT_ROOTS", "no agent was found")
	hub.Contains(hub.CLI("computer", "add", "again", "laptop").Stderr, "the computer called laptop")
	hub.Contains(hub.CLI("computer", "add", "evil", "--", "-oProxyCommand=x").Stderr, "one word for ssh")

	laptop.WriteAt(filepath.Join(laptop.Model.Home, "code", "api", "a.txt"), "")
	laptop.Write(".env", laptop.Read(".env")+"BRIDGE_PROJECT_ROOTS=~/code\n")
	hub.Eventually("the edit of .env there", func() bool {
		return strings.Contains(hub.TG.WaitAfter(hub.TG.Send("/projects"), "").Text, "laptop/api")
	})

	laptop.CLI("notify", "--session", "backup", "all done")
	hub.TG.WaitMessage("[laptop/backup] all done")
	hub.Contains(hub.CLI("computer", "remove", "laptop").Stdout+hub.CLI("computer", "list").Stdout, "Removed", "No other computers")
}

func TestAConversationThereHasFilesBothWaysAndItsEditsAreUndone(t *testing.T) {
	p := newPair(t, (*harness.World).WithClaude)
	model := p.laptop.Model
	p.laptop.WriteAt(filepath.Join(p.shop, ".env"), "KEY=hidden\n")
	p.say("/projects", "laptop/shop")

	model.Script(ours("poll", nil), ours("send", fakemodel.Input{"path": ".env"}), ours("send", fakemodel.Input{"path": "cart.js"}), fakemodel.Text("Sent it."))
	p.say("@shop compare this, and mind "+p.TG.Token, "Sent it.", faketg.Document("order.txt", []byte("three figs")))
	if last := model.Last(); !last.Contains("three figs") || !last.Contains("is refused") {
		t.Errorf("the agent got %v", last.ToolResults())
	}
	sent := func(name, content string) {
		t.Helper()
		p.TG.WaitFor(func(m faketg.Message) bool {
			return m.ByBot && m.File != nil && strings.HasSuffix(m.File.Name, name) && strings.Contains(string(m.File.Data), content)
		})
	}
	sent("cart.js", "a - b")
	p.TG.Send("/get laptop/shop/go.mod")
	sent("go.mod", "module shop")
	p.say("/get shop/.env", "secret")

	added := filepath.Join(p.shop, "new.txt")
	model.Script(write(added), fakemodel.Text("Added."))
	answer := p.say("/work shop add a file", "Changed 1 file")
	if !model.Last().Contains("Sent it.") {
		t.Error("the conversation did not go on")
	}
	p.TG.Press(p.tap(answer, "Diff", "+written there"), "Patch")
	sent(".diff", "+written there")
	if p.tap(answer, "Undo", "Undone: new.txt"); files.Exists(added) {
		t.Error("the file is still there")
	}
	p.Contains(p.say("/usage", "7 days").Text, "7 days: 6.8K", "laptop") // six replies, in the laptop's transcripts alone

	model.Script(fakemodel.Bash("touch later"), fakemodel.Text("Both done."))
	question := p.say("now touch a file", "touch later")
	steer := p.TG.Send("and mind the figs")
	p.WaitStatus("the second message", func(s api.Status) bool { return len(s.Runs) == 2 })
	p.tap(question, "Allow", "Both done.")
	p.TG.WaitChange(steer, func(m faketg.Message) bool { return m.Reaction != "" && m.Reaction != "👀" })
	if p.Settle(); !model.Last().Contains("mind the figs") || len(model.Requests()) != 8 {
		t.Errorf("the second message did not steer:\n%s", p.TG.Transcript())
	}
}

func TestABuildThereGoesOnWithoutTheHubAndIsMerged(t *testing.T) {
	p := newPair(t, (*harness.World).WithClaude)
	model, release := p.laptop.Model, make(chan struct{})
	model.Script(fakemodel.Bash("touch made"), write("new.txt").After(release), fakemodel.Text("Built."))
	p.cut()
	p.say("build shop: add a file", "laptop is offline")
	p.mend()
	p.TG.Press(p.TG.WaitMessage("touch made"), "Allow")
	model.Wait(2)
	p.Kill()
	close(release)
	model.Wait(3)

	report := p.Start().TG.WaitMessage("Built.")
	p.tap(report, "Diff", "+written there")
	page := must.Get(http.Get(strings.Replace(strings.Fields(p.CLI("dashboard").Stdout)[0], "/?", "/diff.json?build=1&", 1)))
	p.Contains(string(must.Get(io.ReadAll(page.Body))), "+written there")
	p.Must(page.Body.Close())
	p.tap(p.tap(report, "Merge", "into main in laptop/shop?"), "Merge", "which is now at")
	p.Contains(p.laptop.GitIn(p.shop, "ls-tree", "--name-only", "main"), "made", "new.txt")
	p.say("/builds", "merged")
	p.once("Built.")
	p.Eventually("the laptop to forget the build", func() bool {
		left, _ := os.ReadDir(p.laptop.Path("state/builds"))
		return len(left) == 0
	})
}

func TestAQuestionOutlivesTheConnectionAndEitherDaemon(t *testing.T) {
	p := newPair(t, (*harness.World).WithFakeAgent)
	question := p.say("@shop fake:permission", "touch done")
	p.cut()
	p.TG.Press(question, "Allow")
	p.mend()
	p.TG.WaitMessage("shop\n\nallow")

	question = p.say("@shop fake:permission", "touch done")
	p.restart().TG.Press(question, "Deny")
	p.TG.WaitMessage("shop\n\ndeny")

	question = p.say("@shop fake:permission", "touch done")
	p.cut()
	p.laptop.Kill().Start()
	p.mend()
	p.tap(question, "Allow", "touch done\",") // the agent is told what was decided, and echoes that
	p.once("echo:")
}

func TestMessagesWaitForAComputerAndAPauseReachesItWhenItIsBack(t *testing.T) {
	p := newPair(t, (*harness.World).WithFakeAgent)
	p.cut()
	p.TG.Press(p.say("@shop never mind", "laptop is offline"), "Cancel")
	p.TG.WaitMessage("Cancelled")
	notice := p.say("@shop still there?", "laptop is offline")
	p.restart()
	p.mend()
	p.TG.WaitMessage("echo: still there?")
	p.Eventually("the notice to go", func() bool { return p.TG.Current(notice).Deleted })
	p.once("echo:")

	p.TG.Send("@shop fake:wait")
	running := func(n int) {
		p.laptop.WaitStatus("the laptop's runs", func(s api.Status) bool { return len(s.Runs) == n })
	}
	running(1)
	p.say("/stop", "Stopped")
	running(0)
	p.TG.Send("@shop fake:wait")
	running(1)
	p.cut()
	p.say("PAUSE", "PAUSE interrupted this one")
	p.mend()
	running(0)
	p.laptop.WaitStatus("the pause", func(s api.Status) bool { return s.Paused })
	p.say("RESUME", "Resumed")
	p.laptop.WaitStatus("the end of the pause", func(s api.Status) bool { return !s.Paused })
}

func TestABuildThatWaitedLongForItsComputerIsConfirmedFirst(t *testing.T) {
	p := newPair(t, (*harness.World).WithFakeAgent)
	p.cut()
	p.tap(p.say("build shop: never mind", "laptop is offline"), "Cancel", "Cancelled")
	p.say("build shop: tidy up", "laptop is offline")
	p.Lua("bridge.settings.build_confirm_after = 0.001")
	p.mend()
	question := p.TG.WaitMessage("Still build it in laptop/shop?\n\ntidy up")
	p.Lua("")
	p.tap(question, "Build in laptop/shop", "echo: tidy up")
	p.once("started in")
}

func TestSessionsThereReachThePhoneAndLoseNothingWhileOffline(t *testing.T) {
	p := newPair(t, (*harness.World).WithFakeAgent)
	spawn := func(args ...string) *harness.Process {
		return p.laptop.Spawn(p.laptop.Command(append(args, "--session", "job")...))
	}
	ask, listen := spawn("ask", "Deploy?", "--choice", "Yes"), spawn("listen")
	question := p.TG.WaitMessage("[laptop/job] Deploy?")
	p.Eventually("the listen", func() bool { return strings.Contains(p.CLI("sessions", "--json").Stdout, `"listening"`) })

	p.cut()
	log := p.laptop.WriteAt(filepath.Join(p.shop, "log.txt"), "all green")
	p.Contains(spawn("notify", "--file", log, "the log").Wait().Stderr, "stored")
	p.Must(os.Remove(log))
	p.tap(question, "Yes", "is offline")
	p.tap(p.say("laptop/job: never mind", "is offline"), "Cancel", "will not get this")
	p.say("laptop/job: read this", "is offline", faketg.Document("todo.txt", []byte("buy figs")))
	p.restart()
	p.mend()

	p.Contains(ask.Wait().Stdout, "Yes")
	_, path, _ := strings.Cut(listen.Wait().Stdout, p.laptop.Home)
	path, _, _ = strings.Cut(path, "todo.txt")
	p.Contains(p.laptop.Read(path+"todo.txt"), "buy figs")
	p.Contains(string(p.TG.WaitMessage("[laptop/job] the log").File.Data), "all green")
	if again := spawn("listen", "--timeout", "1").Wait(); again.Code != 3 {
		t.Errorf("a second listen got %+v", again)
	}
	p.once("the log")
}

func TestATerminalThereIsListedAndItsKeyboardCounts(t *testing.T) {
	p := newPair(t, (*harness.World).WithFakeAgent)
	hook := p.laptop.Command("hooks", "run")
	hook.Stdin = strings.NewReader(`{"hook_event_name":"PermissionRequest","session_id":"s","cwd":"/code","tool_name":"Bash","tool_input":{"command":"make all"}}`)
	prompt := p.laptop.Spawn(hook)
	question := p.TG.WaitMessage("make all")
	p.Contains(question.Text, "laptop:/code")
	p.TG.Press(question, "Allow")
	p.Contains(prompt.Wait().Stdout, `"allow"`)

	// The test's own process passes for a terminal.
	p.laptop.WriteAt(filepath.Join(p.laptop.Model.ConfigDir, "sessions", fmt.Sprint(os.Getpid(), ".json")),
		`{"kind":"interactive","sessionId":"s","cwd":"/code/api","status":"busy","startedAt":99999999999999}`)
	p.Eventually("the terminal", func() bool { return strings.Contains(p.say("/status", "").Text, "laptop/api") })
	p.say("laptop/api:", "[laptop/api]")
	hook = p.laptop.Command("hooks", "run")
	hook.Stdin = strings.NewReader(`{"hook_event_name":"Stop","session_id":"s","cwd":"/code/api","last_assistant_message":"Shall I push?"}`)
	p.laptop.Spawn(hook).Wait()
	p.Contains(p.TG.WaitMessage("Shall I push?").Text, "laptop/api")

	p.laptop.Write("activity", "")
	p.Eventually("presence", func() bool { return strings.Contains(p.say("/presence", "").Text, "keyboard") })
}
