package builds_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/tidwall/sjson"

	"bridge/host/agent/builds"
	"bridge/host/agent/runs"
	"bridge/host/config"
	"bridge/host/store"
	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
)

func TestABuildAndItsQuestionOutliveTheDaemon(t *testing.T) {
	w := newWorld(t)
	w.Setenv("TELEGRAM_BOT_TOKEN", w.TG.Token).Start()
	release := make(chan struct{})
	b, _ := w.build("build shop: carry on",
		fakemodel.Bash("echo once"), fakemodel.Bash("bridge poll"), fakemodel.Bash("echo again"),
		fakemodel.Bash("env; bridge builds cancel 1; bridge status"), fakemodel.Text("Through.").After(release))
	request := w.TG.WaitMessage("echo once")
	w.Contains(w.TG.WaitAfter(w.TG.Send("/status"), "Alive").Text, "Build 1 in shop waits for your answer")
	w.Settle()
	w.Kill()
	w.TG.Press(request, "Allow")
	w.Start()
	w.Contains(w.Model.Wait(4).ToolResults()[0].Text, "carry on")
	w.TG.Press(w.TG.WaitMessage("echo again"), "Allow any command for this build")
	seen := w.Model.Wait(6).ToolResults()[0].Text
	if strings.Contains(seen, w.TG.Token) || strings.Count(seen, "an agent's run may not") != 2 {
		t.Errorf("the agent saw:\n%s", seen)
	}

	w.Stop()
	close(release)
	w.Eventually("the build to end with no daemon", func() bool { return w.builds()[0].State == builds.Finished })
	w.wrappedUp(b)
	w.Start().TG.WaitMessage("Through.")
	w.Settle()
	w.Kill().Start().Settle()
	if w.count("is done") != 1 || w.count("Run this command?") != 2 || w.TG.Toasted("expired") {
		t.Error(w.TG.Transcript())
	}
}

func TestAScriptPreApprovesOneCommandAndSilenceDeniesAnother(t *testing.T) {
	w := newWorld(t)
	w.Lua(`bridge.settings.ask_timeout = "5s"
		bridge.filter { name = "tests", on = "request", run = function(request)
			if request.project == "shop" and request.tool == "Bash" and request.subject == "touch tested" then
				return { allow = true }
			end
		end }`).Start()
	w.build("build shop: test it", fakemodel.Bash("touch tested"), fakemodel.Bash("touch unwanted"))
	report := w.TG.WaitMessage("is done")
	w.Contains(w.Model.Last().ToolResults()[0].Text, "did not answer in time")
	w.Contains(w.TG.WaitMessage("Expired with no answer").Text, "touch unwanted")
	if w.Contains(report.Text, "tested +0"); strings.Contains(report.Text, "unwanted +0") || w.count("Run this command?") != 1 {
		t.Error(w.TG.Transcript())
	}
}

func TestABuildsQuestionIsAnsweredInTheChat(t *testing.T) {
	w := newWorld(t).start()
	options := []fakemodel.Input{{"label": "Red", "description": "warm"}, {"label": "Blue", "description": "cold"}}
	ask := fakemodel.Tool("AskUserQuestion", fakemodel.Input{"questions": []fakemodel.Input{
		{"question": "Which colour?", "header": "Colour", "multiSelect": false, "options": options},
	}})
	w.build("build shop: paint", ask, ask)
	first := w.TG.WaitMessage("Which colour?")
	w.TG.Press(first, "Blue")
	w.Contains(w.Model.Wait(3).ToolResults()[0].Text, "Blue")
	w.TG.WaitFor(func(m faketg.Message) bool { return m.ID > first.ID && strings.Contains(m.Text, "Which colour?") })
	w.TG.Send("/stop")
	w.TG.WaitMessage("No longer needed")
	w.TG.WaitMessage("was stopped")
}

func TestHoweverABuildEndsItsWorkIsCommittedAndNothingIsLeft(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the shell's process ids are not the system's")
	}
	kill := func(w *world) { w.Must((&process.Process{Pid: int32(w.process(1).PID)}).Kill()) }
	for name, c := range map[string]struct {
		end  func(w *world, started faketg.Message)
		want string
	}{
		"swiped stop": {func(w *world, m faketg.Message) { w.TG.Send("stop", faketg.ReplyTo(m)) }, "was stopped"},
		"command":     {func(w *world, _ faketg.Message) { w.CLI("builds", "cancel", "1") }, "was stopped"},
		"pause":       {func(w *world, _ faketg.Message) { w.TG.Send("PAUSE") }, "PAUSE interrupted"},
		"killed":      {func(w *world, _ faketg.Message) { kill(w) }, "It was killed"},
		"all killed":  {func(w *world, _ faketg.Message) { w.Kill(); kill(w); w.Start() }, "It was killed"},
		"reboot":      {func(w *world, _ faketg.Message) { w.Kill(); kill(w); w.forgeBoot(); w.Start() }, "computer restarted"},
		"done":        {func(w *world, _ faketg.Message) { w.file(w.root, "enough", "") }, "is done"},
		"shutdown":    {func(w *world, _ faketg.Message) { w.Stop(); w.endBuilds(); w.Start() }, "shut it down"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Lua(allowAll).Start()
			pidFile := filepath.Join(w.root, "pid")
			b, started := w.build("build shop: linger", fakemodel.Bash(fmt.Sprintf(
				"cd '%s'; nohup sleep 300 >/dev/null 2>&1 & echo $! > pid; until [ -e enough ]; do sleep 0.1; done", w.root)))
			var pid int
			w.Eventually("the command", func() bool {
				data, _ := os.ReadFile(pidFile)
				pid, _ = strconv.Atoi(strings.TrimSpace(string(data)))
				return pid > 0
			})
			c.end(w, started)
			w.Contains(w.TG.WaitMessage(c.want).Text, "1 commit")
			w.wrappedUp(b)
			w.Eventually("the command to end", func() bool {
				state, err := (&process.Process{Pid: int32(pid)}).Status()
				return err != nil || state[0] == process.Zombie
			})
		})
	}
}

// forgeBoot makes the stored builds look as if they were started before the computer last was.
func (w *world) forgeBoot() {
	const file = "state/builds/1/status.json"
	forged, err := sjson.Set(w.Read(file), "Process.boot", "earlier")
	w.Must(err)
	w.Write(file, forged)
}

func TestABuildsAgentGetsItsAttachmentsAndDirectivesAndSendsFiles(t *testing.T) {
	w := newWorld(t).start()
	w.TG.Send("directive: indent with tabs")
	w.Settle()
	w.Model.Script(fakemodel.Bash("bridge poll"), fakemodel.Bash("bridge directives"), fakemodel.Bash("bridge send README.md"))
	w.TG.Send("build shop: follow this", faketg.Document("plan.txt", []byte("the plan")))
	w.TG.WaitMessage("is done")
	w.Contains(w.Model.Wait(2).ToolResults()[0].Text, "build-follow-this", "plan.txt")
	w.Contains(w.Model.Wait(3).ToolResults()[0].Text, "indent with tabs")
	if sent := w.TG.WaitFor(func(m faketg.Message) bool { return m.File != nil }); string(sent.File.Data) != "hello\n" {
		t.Errorf("the file is %v", sent)
	}
	w.Eventually("its downloads to go", func() bool {
		left, _ := filepath.Glob(w.Path("media/*/event-*"))
		return len(left) == 0
	})
}

func TestAKilledBuildIsEstimatedAndLeavesNoAttachments(t *testing.T) {
	w := newWorld(t).start()
	w.Model.Script(fakemodel.Bash("bridge poll"), fakemodel.Hang(), write("new.txt"), fakemodel.Hang())
	w.TG.Send("build shop: follow this", faketg.Document("plan.txt", []byte("the plan")))
	w.Model.Wait(2)
	w.Must((&process.Process{Pid: int32(w.process(1).PID)}).Kill())
	killed := w.TG.WaitMessage("It was killed")
	if left, _ := filepath.Glob(w.Path("media/build-*")); len(left) > 0 || !strings.Contains(killed.Text, "(estimate)") {
		t.Errorf("%q is left after %v", left, killed)
	}

	w.TG.Press(killed, "Retry")
	w.Model.Wait(4)
	w.TG.Send("/stop")
	w.Contains(w.TG.WaitMessage("was stopped").Text, "1 commit", "$")
}

func TestABuildThatTakesTooLongKeepsItsWork(t *testing.T) {
	w := newWorld(t).start()
	b, _ := w.build("build shop: begin")
	report := w.TG.WaitMessage("is done")
	w.Lua(`bridge.settings.build_timeout = "2s"`)
	w.Model.Handle(func(fakemodel.Request) fakemodel.Reply { return fakemodel.Hang() })
	w.TG.Send("go on", faketg.ReplyTo(report))
	late := w.TG.WaitMessage("took too long")
	w.wrappedUp(b)

	w.Lua(``)
	w.Model.Handle(fakemodel.Echo)
	w.TG.Press(late, "Retry")
	w.Contains(w.TG.WaitMessage("Build 3 in shop is done").Text, b.Worktree.Branch)
}

func TestBuildsWaitInOrderBeyondTheLimitAndWhilePaused(t *testing.T) {
	w := newWorld(t)
	w.Lua(`bridge.settings.build_limit = 2`).Start()
	release := make(chan struct{})
	w.Model.Handle(func(r fakemodel.Request) fakemodel.Reply { return fakemodel.Echo(r).After(release) })
	w.TG.WaitAfter(w.TG.Send("PAUSE"), "Paused")
	for i := range 4 {
		w.TG.WaitAfter(w.TG.Send(fmt.Sprint("build shop: task ", i+1)), "Send RESUME")
	}
	w.Settle()
	w.Kill().Start()
	w.TG.Send("RESUME")
	w.Model.Wait(2)
	list := w.TG.WaitAfter(w.TG.Send("/builds"), "task 4")
	w.Contains(list.Text, "1 in shop has run", "2 in shop has run", "3 in shop has waited", "4 in shop has waited")
	w.Contains(w.CLI("builds").Stdout, "running", "waiting", "task 4")
	w.TG.Press(list, "Stop build 3")
	w.TG.WaitMessage("Build 3 in shop was stopped")
	close(release)
	for _, id := range []string{"1", "2", "4"} {
		w.Contains(w.TG.WaitMessage("Build "+id+" in shop is done").Text, "echo: task "+id)
	}
	if result := w.CLI("builds", "cancel", "4"); result.Code != 1 {
		t.Errorf("cancelling a finished build gave %v", result)
	}
}

// crashAtLaunch leaves build 1 as a crash does that comes between its mark as running and its process.
func (w *world) crashAtLaunch() {
	w.TG.WaitAfter(w.TG.Send("PAUSE"), "Paused")
	w.TG.WaitAfter(w.TG.Send("build shop: the task"), "Send RESUME")
	w.Settle()
	w.Kill().Alter(store.Exec("UPDATE builds SET data = json_set(CAST(data AS TEXT), '$.state', 'running')"))
	w.Must(runs.SetPaused(config.Paths{State: w.Path("state")}, false))
}

func TestABuildWhoseProcessACrashKeptFromStartingStillRuns(t *testing.T) {
	w := newWorld(t).start()
	w.crashAtLaunch()
	w.Contains(w.Start().TG.WaitMessage("Build 1 in shop ").Text, "is done", "echo: the task")
}

func TestABuildThatWasStoppedAfterSuchACrashNeverStarts(t *testing.T) {
	w := newWorld(t).start()
	w.crashAtLaunch()
	w.CLI("builds", "cancel", "1")
	w.Start().TG.WaitMessage("Build 1 in shop was stopped")
	if w.process(1).PID != 0 {
		t.Error("its process was started")
	}
}

func TestABuildThatWaitedTooLongForItsTurnIsConfirmed(t *testing.T) {
	w := newWorld(t)
	w.Lua(`bridge.settings.build_confirm_after = "1h"`).Start()
	w.TG.WaitAfter(w.TG.Send("PAUSE"), "Paused")
	w.Lua(`bridge.settings.build_confirm_after = 0.001`)
	w.TG.Press(w.TG.WaitAfter(w.TG.Send("build shop: later"), "Still build it"), "Build in shop")
	w.TG.WaitMessage("so build 1")
	w.Lua(``)
	w.TG.Send("RESUME")
	stale := w.TG.WaitMessage("have not started it")
	if len(w.Model.Requests()) > 0 {
		t.Error("the agent ran")
	}
	w.TG.Press(stale, "Build in shop")
	w.TG.WaitMessage("echo: later")
}

func TestPastFiftyOpenBuildsTheNextIsRefusedUntilOneEnds(t *testing.T) {
	w := newWorld(t).start()
	w.TG.WaitAfter(w.TG.Send("PAUSE"), "Paused")
	for i := range 50 {
		w.TG.WaitAfter(w.TG.Send(fmt.Sprint("build shop: task ", i+1)), "Send RESUME")
	}
	w.TG.WaitAfter(w.TG.Send("build shop: one too many"), "Too many builds")
	if n := len(w.builds()); n != 50 {
		t.Errorf("%d builds are stored", n)
	}
	w.TG.WaitAfter(w.TG.Send("/builds"), "task 50")
	w.TG.WaitAfter(w.TG.Send("/builds cancel 7"), "was stopped")
	w.TG.WaitAfter(w.TG.Send("build shop: room again"), "Send RESUME")
}
