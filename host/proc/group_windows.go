package proc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// group is a Job Object. Windows ends its processes when our handle closes, so a crash leaves none behind.
type group struct {
	root ID
	job  windows.Handle
}

func addFlags(cmd *exec.Cmd, flags uint32) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.CreationFlags |= flags | windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP
}

func startGroup(cmd *exec.Cmd, _ string) (*group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("create a job object: %w", err)
	}
	g := &group{job: job}
	// Suspended, it cannot start anything before it is in the job.
	addFlags(cmd, windows.CREATE_SUSPENDED)
	if err := cmd.Start(); err != nil {
		g.release()
		return nil, err
	}
	if err := g.adopt(cmd.Process); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		g.release()
		return nil, fmt.Errorf("put %s in a job object: %w", cmd.Path, err)
	}
	return g, nil
}

// adopt puts a suspended process in the job and lets it run.
func (g *group) adopt(process *os.Process) error {
	g.root = identify(process.Pid)
	err := g.setLimits(windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)
	if err != nil {
		return err
	}
	handleErr := process.WithHandle(func(handle uintptr) {
		if err = windows.AssignProcessToJobObject(g.job, windows.Handle(handle)); err == nil {
			err = resume(handle)
		}
	})
	return errors.Join(handleErr, err)
}

// resume works on the process, because os/exec has closed the handle of its first thread.
func resume(process uintptr) error {
	if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(process); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

func (g *group) setLimits(flags uint32) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = flags | windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK
	_, err := windows.SetInformationJobObject(g.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return err
}

func (g *group) members() []ID {
	list := new(struct {
		assigned, listed uint32
		pids             [4096]uintptr
	})
	// A longer list is an error, but its start is still filled in.
	_ = windows.QueryInformationJobObject(g.job, windows.JobObjectBasicProcessIdList,
		uintptr(unsafe.Pointer(list)), uint32(unsafe.Sizeof(*list)), nil)
	var ids []ID
	for _, pid := range list.pids[:list.listed] {
		ids = append(ids, identify(int(pid)))
	}
	return ids
}

func (g *group) stop(time.Duration) {
	members := g.members()
	_ = windows.TerminateJobObject(g.job, killedCode) // fails only for a bad handle
	awaitExit(members, time.Second)
}

func (g *group) killDescendants() {
	killAll(func() (ids []ID) {
		for _, id := range g.members() {
			if id != g.root && !isConsoleHost(id) {
				ids = append(ids, id)
			}
		}
		return ids
	})
}

// isConsoleHost recognises the process behind a hidden console. The root needs its own, and the others end unaided.
func isConsoleHost(id ID) (is bool) {
	withProcess(id.PID, 0, func(handle windows.Handle) {
		var name [windows.MAX_PATH]uint16
		size := uint32(len(name))
		is = windows.QueryFullProcessImageName(handle, 0, &name[0], &size) == nil &&
			strings.EqualFold(filepath.Base(windows.UTF16ToString(name[:])), "conhost.exe")
	})
	return is
}

// release closes the job and leaves running whatever is still in it.
func (g *group) release() {
	_ = g.setLimits(0)
	_ = windows.CloseHandle(g.job)
}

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
	if errors.Is(err, windows.ERROR_ACCESS_DENIED) { // a scheduled task's job refuses breakaway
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

// markDetached hands a process a named event, which then exists for as long as the process does.
// Without the mark, killing its parent by ID would end it too.
func markDetached(process *os.Process) {
	event, err := windows.CreateEvent(nil, 0, 0, detachedName(identify(process.Pid)))
	if err != nil {
		return
	}
	_ = process.WithHandle(func(handle uintptr) {
		var theirs windows.Handle
		_ = windows.DuplicateHandle(windows.CurrentProcess(), event, windows.Handle(handle), &theirs, 0, false, windows.DUPLICATE_SAME_ACCESS)
	})
	_ = windows.CloseHandle(event)
}

func isDetached(id ID) bool {
	event, err := windows.OpenEvent(windows.SYNCHRONIZE, false, detachedName(id))
	return err == nil && windows.CloseHandle(event) == nil
}

// descendants lists a running process and those below it, for a tree whose job we do not hold.
func descendants(root ID) []ID {
	if !root.Alive() {
		return nil
	}
	ids := []ID{root}
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0)
	if err != nil {
		return ids
	}
	defer func() { _ = windows.CloseHandle(snapshot) }()
	children := map[int][]int{}
	entry := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
	for err = windows.Process32First(snapshot, &entry); err == nil; err = windows.Process32Next(snapshot, &entry) {
		children[int(entry.ParentProcessID)] = append(children[int(entry.ParentProcessID)], int(entry.ProcessID))
	}
	for i := 0; i < len(ids); i++ {
		parent := ids[i]
		for _, pid := range children[parent.PID] {
			// An older process is the orphan of an earlier holder of the parent's id.
			if id := identify(pid); id.Started >= parent.Started && pid != os.Getpid() && !isDetached(id) {
				ids = append(ids, id)
			}
		}
		delete(children, parent.PID)
	}
	return ids
}

func stopByID(id ID, _ time.Duration) { killAbandoned(id, "") }

func killAbandoned(root ID, _ string) int {
	return killAll(func() []ID { return descendants(root) })
}
