package supervise

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"bridge/tests/tools"
)

// tmux puts itself in the background. Waiting for a signal that never comes keeps its client in the
// foreground until the session ends.
func TestTmuxSessionIsKeptAlive(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no tmux")
	}
	r := newRig(t, t.TempDir())
	program, socket := tools.Need(t, "tmux"), filepath.Join(r.dir, "s")
	tmux := func(args ...string) error {
		return exec.Command(program, append([]string{"-S", socket}, args...)...).Run()
	}
	awaitSession := func(restarts int) {
		r.await("in tmux", func() bool { return r.List()[0].Restarts == restarts && tmux("has-session", "-t", "agent") == nil })
	}
	r.check(r.Apply([]Helper{{Name: "agent", Args: []string{
		program, "-S", socket, "-f", "/dev/null", "new-session", "-d", "-s", "agent", "cat", ";", "wait-for", "never",
	}}}))
	awaitSession(0)
	r.seconds.Add(60)
	r.check(tmux("send-keys", "-t", "agent", "C-c"))
	awaitSession(1)
	r.Close()
	if tmux("has-session") == nil {
		t.Error("the session outlived its supervisor")
	}
}
