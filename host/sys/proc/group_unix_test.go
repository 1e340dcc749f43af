//go:build unix

package proc

import (
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"bridge/tests/must"
)

func inNewSession(cmd *exec.Cmd) *exec.Cmd {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

func openToAll(path string) { must.Do(os.Chmod(path, 0o755)) }

func TestStopAsksFirst(t *testing.T) {
	tree, _ := launchTree(t, nil, 1, "polite")
	tree.Stop(time.Minute)
	if err := tree.Wait(); err == nil || err.Error() != "exit status 7" {
		t.Errorf("Wait = %v, want the program's own exit", err)
	}
}

func TestKillFindsOrphansOfADetachedProcess(t *testing.T) {
	cmd := player("family")
	c := launch(t, cmd, 5, func() error { _, err := Detach(cmd); return err })
	c["root"].Kill()
	c.expectAlive(t, "detached")
}

func TestKillSparesThoseWhoOnlyShareAMarker(t *testing.T) {
	_, c := launchTree(t, nil, 5, "family")
	c["session"].Kill()
	c.expectAlive(t, "root", "unmarked", "orphan", "detached")
}
