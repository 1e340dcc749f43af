package service_test

import (
	"slices"
	"testing"

	"github.com/shirou/gopsutil/v4/process"

	"bridge/tests/harness"
)

func running(p *process.Process) bool {
	status, err := p.Status()
	return err == nil && !slices.Contains(status, process.Zombie)
}

// busyAgent starts a run that never ends, and returns its agent and the agent's child.
func busyAgent(w *harness.World) (tree []*process.Process) {
	w.TG.Send("fake:grandchild fake:silent")
	w.Eventually("the agent's child", func() bool {
		// A process that is not there yet has no children.
		if tree, _ = (&process.Process{Pid: int32(w.Daemon().Cmd.Process.Pid)}).Children(); len(tree) == 1 {
			children, _ := tree[0].Children()
			tree = append(tree, children...)
		}
		return len(tree) == 2
	})
	return tree
}

func TestAStopEndsAnAgentThatDoesNotListenAndItsChild(t *testing.T) {
	w := world(t).Start()
	tree := busyAgent(w)
	w.Stop().Eventually("the agent's tree to end", func() bool { return !slices.ContainsFunc(tree, running) })
}

func TestTheNextStartEndsWhatACrashLeft(t *testing.T) {
	w := world(t).Start()
	tree := busyAgent(w)
	if w.Kill(); !running(tree[1]) {
		t.Fatal("the crash left nothing")
	}
	w.Start().Eventually("the leftovers to end", func() bool { return !slices.ContainsFunc(tree, running) })
}
