package proc

import (
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/windows"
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
	user := must(windows.GetCurrentProcessToken().GetTokenUser()).User.Sid.String()
	for path, list := range map[string]string{path: "D:P(A;;FA;;;WD)", filepath.Dir(path): "D:P(A;OICI;FA;;;" + user + ")"} {
		handle := must(windows.CreateFile(windows.StringToUTF16Ptr(path), windows.WRITE_DAC, 0, nil,
			windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0))
		must(0, windows.SetKernelObjectSecurity(handle, windows.DACL_SECURITY_INFORMATION, must(windows.SecurityDescriptorFromString(list))))
		must(0, windows.CloseHandle(handle))
	}
}

func TestKillSparesADetachedChild(t *testing.T) {
	_, c := launchTree(t, nil, 5, "family")
	c["root"].Kill()
	c.expectAlive(t, "detached")
}
