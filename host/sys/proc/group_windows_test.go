package proc

import (
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/windows"

	"bridge/tests/must"
)

// inNewSession also leaves the job wherever that is allowed, as Git Bash does.
func inNewSession(cmd *exec.Cmd) *exec.Cmd {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS}
	probe := player("nothing")
	probe.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_BREAKAWAY_FROM_JOB}
	if probe.Run() == nil {
		cmd.SysProcAttr.CreationFlags |= windows.CREATE_BREAKAWAY_FROM_JOB
	}
	return cmd
}

// openToAll also closes the parent, whose entries Wine adds even to a list that asks not to inherit.
func openToAll(path string) {
	user := must.Get(windows.GetCurrentProcessToken().GetTokenUser()).User.Sid.String()
	for path, list := range map[string]string{path: "D:P(A;;FA;;;WD)", filepath.Dir(path): "D:P(A;OICI;FA;;;" + user + ")"} {
		handle := must.Get(windows.CreateFile(windows.StringToUTF16Ptr(path), windows.WRITE_DAC, 0, nil,
			windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0))
		must.Do(windows.SetKernelObjectSecurity(handle, windows.DACL_SECURITY_INFORMATION, must.Get(windows.SecurityDescriptorFromString(list))))
		must.Do(windows.CloseHandle(handle))
	}
}

func TestKillSparesADetachedChild(t *testing.T) {
	_, c := launchTree(t, nil, 5, "family")
	c["root"].Kill()
	c.expectAlive(t, "detached")
}

// Whether a window shows can be seen only on a real desktop, so this checks what Windows is asked for.
func TestNoChildOpensAConsoleWindow(t *testing.T) {
	for name, start := range map[string]func(*exec.Cmd) error{
		"in a tree": func(cmd *exec.Cmd) error {
			tree, err := Start(cmd, nil)
			if err == nil {
				t.Cleanup(func() { tree.Stop(0) })
			}
			return err
		},
		"detached": func(cmd *exec.Cmd) error {
			_, err := Detach(cmd)
			return err
		},
	} {
		cmd := player("linger", "root")
		launch(t, cmd, 1, func() error { return start(cmd) })
		// Either of the other two makes Windows ignore the first.
		const console = windows.CREATE_NO_WINDOW | windows.CREATE_NEW_CONSOLE | windows.DETACHED_PROCESS
		if flags := cmd.SysProcAttr.CreationFlags; flags&console != windows.CREATE_NO_WINDOW {
			t.Errorf("%s: the flags are %#x", name, flags)
		}
	}
}
