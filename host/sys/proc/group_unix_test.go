//go:build unix

package proc

import (
	"os"
	"os/exec"
	"path/filepath"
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

func TestASweepFindsATreeWhoseOwnerDiedAsItStarted(t *testing.T) {
	dir, cmd := t.TempDir(), exec.Command("sleep", "100")
	cmd.Env = []string{markerVar + "=:JUSTSTARTED"}
	must.Do(os.WriteFile(filepath.Join(dir, recordName("JUSTSTARTED", ID{}, ID{Boot: BootID()})), nil, 0o600))
	must.Do(cmd.Start())
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	id := Identify(cmd.Process.Pid)
	for markerOf(id.PID) == "" { // its environment shows a moment after its start
		time.Sleep(time.Millisecond)
	}
	if killed := NewRegistry(dir).Sweep(); killed != 1 || id.Alive() {
		t.Errorf("the sweep killed %d processes", killed)
	}
}
