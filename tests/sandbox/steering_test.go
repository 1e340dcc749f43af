package sandbox_test

import (
	"path/filepath"
	"strings"
	"testing"

	"bridge/host/script/api"
	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
)

// held is a command that makes the file "begun", and then waits for the file "go".
const held = "touch begun; until [ -e go ]; do sleep 0.05; done"

// correct sends a message while that command runs in dir, and lets the command end.
func (w *world) correct(dir func() string, options ...faketg.Option) {
	w.Eventually("the command to begin", func() bool { return exists(dir(), "begun") })
	w.TG.Send("use blue instead", options...)
	w.WaitStatus("the message to wait", func(s api.Status) bool { return len(s.Runs) == 2 })
}

func (w *world) wantHeardOnce() {
	w.T.Helper()
	if n := strings.Count(strings.ReplaceAll(string(w.Model.Last().Body), "echo: use", ""), "use blue instead"); n != 1 {
		w.T.Errorf("the model had the correction %d times", n)
	}
}

func (w *world) workspace() string { return w.Path("workspace") }

// worktree finds that of the build in which the command has begun.
func (w *world) worktree() string {
	found, _ := filepath.Glob(w.Path("worktrees/*/begun"))
	deeper, _ := filepath.Glob(w.Path("worktrees/*/*/begun"))
	return filepath.Dir(append(append(found, deeper...), "")[0])
}

func TestTextSteersARunAfterItsCurrentTool(t *testing.T) {
	w := newWorld(t)
	w.Start()
	finish := w.begin("paint it red", []fakemodel.Reply{bash(held)})
	w.correct(w.workspace)
	w.Write("workspace/go", "")
	finish()
	if w.wantHeardOnce(); len(w.Model.Requests()) != 2 {
		t.Errorf("it took %d requests", len(w.Model.Requests()))
	}
}

func TestASettingKeepsTurnsApart(t *testing.T) {
	w := newWorld(t)
	w.Lua("bridge.settings.steer = false").Start()
	finish := w.begin("paint it red", []fakemodel.Reply{bash(held)})
	w.correct(w.workspace)
	w.Write("workspace/go", "")
	finish()
	if w.TG.WaitMessage("echo: use blue instead"); w.Model.Requests()[1].Contains("use blue") {
		t.Error("the first turn had the second message")
	}
}

func TestSteeringIsNeitherLostNorDoubledByACrash(t *testing.T) {
	for name, heard := range map[string]bool{"before it is heard": false, "after it is heard": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Start()
			w.Model.Script(bash(held))
			w.TG.Send("paint it red")
			if w.correct(w.workspace); heard {
				w.Model.Script(fakemodel.Hang())
				w.Write("workspace/go", "")
				w.Model.Wait(2)
			}
			w.Kill().Start().Settle()
			w.try("and now?")
			w.wantHeardOnce()
		})
	}
}

func TestASwipeSteersABuild(t *testing.T) {
	w := newWorld(t)
	w.Start()
	finish := w.begin("build shop: paint it red", []fakemodel.Reply{bash(held)})
	w.correct(w.worktree, faketg.ReplyTo(w.TG.WaitMessage("started in")))
	w.Eventually("the build to have the message", func() bool { return strings.Contains(w.Read("state/builds/1/steering.json"), "use blue") })
	w.WriteAt(filepath.Join(w.worktree(), "go"), "")
	finish()
	w.WaitStatus("both builds to end", func(s api.Status) bool { return len(s.Runs) == 0 })
	if w.wantHeardOnce(); len(w.Model.Requests()) != 2 {
		t.Errorf("it took %d requests:\n%s", len(w.Model.Requests()), w.TG.Transcript())
	}
}

func TestASwipeDuringABuildsCheckGetsATurnOfItsOwn(t *testing.T) {
	w := newWorld(t)
	w.Lua(`bridge.settings.projects.shop = { check = "[ -e blue ] || { ` + held + `; }" }`).Start()
	w.Model.Script(bash("touch red"), fakemodel.Text("It is red."), bash("touch blue"), fakemodel.Text("It is blue."))
	w.correct(w.worktree, faketg.ReplyTo(w.TG.WaitAfter(w.TG.Send("build shop: paint it red"), "started in")))
	w.Eventually("the build to have the message", func() bool { return strings.Contains(w.Read("state/builds/1/steering.json"), "use blue") })
	w.WriteAt(filepath.Join(w.worktree(), "go"), "")
	w.TG.WaitMessage("It is blue.")
	w.wantHeardOnce()
}

func TestBackgroundWorkAnswersAfterTheTurn(t *testing.T) {
	w := newWorld(t)
	w.Start()
	w.Model.Script(fakemodel.Tool("Bash", fakemodel.Input{"command": held, "run_in_background": true}), fakemodel.Text("It runs."))
	w.TG.Send("run the long job")
	w.TG.WaitMessage("It runs.")
	w.TG.WaitAfter(w.TG.Send("meanwhile"), "echo: meanwhile")
	w.Model.Script(fakemodel.Text("The job has ended."))
	w.Write("workspace/go", "")
	w.TG.WaitMessage("The job has ended.")
	w.WaitStatus("nothing to run", func(s api.Status) bool { return len(s.Runs) == 0 })
}

func TestWhatBackgroundWorkChangesInACheckoutIsToldAndUndone(t *testing.T) {
	w := newWorld(t)
	w.Start()
	w.Model.Script(fakemodel.Tool("Bash", fakemodel.Input{"command": held + "; echo a > late.txt", "run_in_background": true}),
		fakemodel.Text("It runs."), fakemodel.Text("The job has ended."))
	w.TG.WaitAfter(w.TG.Send("/work shop run the long job"), "It runs.")
	w.WriteAt(filepath.Join(w.shop, "go"), "")
	w.Contains(w.TG.WaitMessage("The job has ended.").Text, "late.txt +1")
	w.WaitStatus("nothing to run", func(s api.Status) bool { return len(s.Runs) == 0 })
	if w.TG.WaitAfter(w.TG.Send("/undo"), "Undone"); exists(w.shop, "late.txt") {
		t.Error("the file is still there")
	}
}

func TestASubagentStaysInsideTheProfile(t *testing.T) {
	w := newWorld(t)
	w.Lua(denyAll).Start()
	w.WriteAt(filepath.Join(w.shop, ".env"), "CANARY")
	w.Model.Script(fakemodel.Tool("Agent", fakemodel.Input{"description": "Look", "prompt": "Look.", "run_in_background": false}),
		bash("cat cart.js .env; touch new").And(fakemodel.Tool("Write", fakemodel.Input{"file_path": filepath.Join(w.shop, "new"), "content": "x"})),
		fakemodel.Text("Looked."), fakemodel.Text("It has looked."))
	w.TG.WaitAfter(w.TG.Send("@shop look"), "It has looked.")
	if seen := w.Model.Requests()[2]; !seen.Contains("exports.total") || seen.Contains("CANARY") || exists(w.shop, "new") {
		t.Errorf("the subagent got %v", seen.ToolResults())
	}
}
