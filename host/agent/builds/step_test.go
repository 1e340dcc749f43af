package builds

import (
	"os"
	"runtime"
	"testing"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/worktree"
)

func TestAStepThatTakesTooLongFailsHoweverItThenExits(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the line is for sh")
	}
	dir := t.TempDir()
	p := &process{folder: folder(dir), spec: agent.Spec{Dir: dir}, Order: Order{Files: dir, Worktree: worktree.Worktree{Dir: dir}}}
	p.StepTimeout = 200 * time.Millisecond
	p.grants.Add(agent.Request{}, agent.Decision{Allow: true, Shell: true})
	step := p.step(t.Context(), "check", "trap 'exit 0' TERM; sleep 600 & wait")
	if _, err := os.Stat(p.log("check")); step.Result != Failed || !step.TimedOut || err != nil {
		t.Errorf("%+v, %v", step, err)
	}
}
