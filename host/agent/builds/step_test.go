package builds

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/worktree"
	"bridge/tests/must"
	"bridge/tests/tools"
)

func TestACheckThatTakesTooLongFailsAndIsNotRepeatedOnTheSameFiles(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the lines are for sh")
	}
	tools.Need(t, "git")
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	must.Do(exec.Command("sh", "-ec", "cd; git init -q shop; git -C shop -c user.name=A -c user.email=a@localhost commit -qm first --allow-empty").Run())
	w := must.Get(worktree.Plan(t.Context(), filepath.Join(dir, "shop"), dir, ""))
	must.Do(w.Create(t.Context()))
	must.Do(os.WriteFile(filepath.Join(w.Dir, "new"), []byte("work"), 0o600))

	p := &process{folder: folder(dir), spec: agent.Spec{Dir: w.Dir}, Order: Order{Files: dir, Worktree: w}}
	p.Check, p.StepTimeout = "trap 'exit 0' TERM; sleep 600 & wait", 200*time.Millisecond
	p.status.Findings = p.inherit()
	p.grants.Add(agent.Request{}, agent.Decision{Allow: true, Shell: true})
	ran, again := p.check(t.Context(), 0), p.check(t.Context(), 1)
	if step := p.status.Check; !ran || again || step.Result != Failed || !step.TimedOut {
		t.Errorf("ran %v, again %v: %+v", ran, again, step)
	}
}
