package proc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"golang.org/x/sys/windows"
)

func startDetached(cmd *exec.Cmd) (*os.Process, error) {
	addFlags(cmd, 0)
	// A Cmd starts only once, so the first try is made with a copy.
	attr := *cmd.SysProcAttr
	attr.CreationFlags |= windows.CREATE_BREAKAWAY_FROM_JOB
	try := &exec.Cmd{
		Path: cmd.Path, Args: cmd.Args, Env: cmd.Env, Dir: cmd.Dir, Err: cmd.Err,
		Stdin: cmd.Stdin, Stdout: cmd.Stdout, Stderr: cmd.Stderr, SysProcAttr: &attr,
	}
	err := try.Start()
	cmd.Process = try.Process
	if errors.Is(err, windows.ERROR_ACCESS_DENIED) { // our jobs, and a scheduled task's, refuse breakaway
		err = cmd.Start()
	}
	if err == nil {
		markDetached(cmd.Process)
	}
	return cmd.Process, err
}

func detachedName(id ID) *uint16 {
	return windows.StringToUTF16Ptr(fmt.Sprintf(`Local\bridge-detached-%d-%d`, id.PID, id.Started))
}

// markDetached hands a process a named event, which then exists for as long as the process does. It also
// hands it the jobs that it could not leave, so that they stay open when their owner crashes.
func markDetached(process *os.Process) {
	handOver := func(object windows.Handle, err error) {
		if err != nil {
			return
		}
		_ = process.WithHandle(func(handle uintptr) { // it may have ended already
			var theirs windows.Handle
			_ = windows.DuplicateHandle(windows.CurrentProcess(), object, windows.Handle(handle), &theirs, 0, false, windows.DUPLICATE_SAME_ACCESS)
		})
		_ = windows.CloseHandle(object)
	}
	handOver(windows.CreateEvent(nil, 0, 0, detachedName(Identify(process.Pid))))
	for _, token := range strings.Split(os.Getenv(markerVar), ":")[1:] {
		handOver(openJob(token))
	}
}

func isDetached(id ID) bool {
	event, err := windows.OpenEvent(windows.SYNCHRONIZE, false, detachedName(id))
	return err == nil && windows.CloseHandle(event) == nil
}
