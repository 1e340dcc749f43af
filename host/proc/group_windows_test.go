package proc

import (
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/windows"
)

func inNewSession(cmd *exec.Cmd) *exec.Cmd {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS}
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

func TestDetachInsideAJobThatRefusesBreakaway(t *testing.T) {
	cmd := player("family")
	c := launch(t, cmd, 5, func() error {
		addFlags(cmd, windows.CREATE_SUSPENDED)
		must(0, cmd.Start())
		job := must(windows.CreateJobObject(nil, nil))
		t.Cleanup(func() { _ = windows.CloseHandle(job) })
		return cmd.Process.WithHandle(func(handle uintptr) {
			must(0, windows.AssignProcessToJobObject(job, windows.Handle(handle)))
			must(0, resume(handle))
		})
	})
	c["root"].Kill()
	if !c["detached"].Alive() || c["session"].Alive() {
		t.Error("Kill must end the children and spare the detached one")
	}
}
