package proc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// group is a Job Object. Windows ends its processes when our handle closes, so a crash leaves none behind.
//
// The job refuses breakaway, because Git Bash takes every command out of a job that allows it. So a detached
// process stays in the job, and is spared by its mark.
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

// openJob returns a tree's job, or a new and empty one if it has none.
func openJob(token string) (windows.Handle, error) {
	return windows.CreateJobObject(nil, windows.StringToUTF16Ptr(`Local\bridge-tree-`+token))
}

func startGroup(cmd *exec.Cmd, token string) (*group, error) {
	job, err := openJob(token)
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
	g.root = Identify(process.Pid)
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
	limits.BasicLimitInformation.LimitFlags = flags
	_, err := windows.SetInformationJobObject(g.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return err
}

// members lists the job's processes, less the detached ones and their descendants.
func (g *group) members() []ID {
	list := new(struct {
		assigned, listed uint32
		pids             [4096]uintptr
	})
	// A longer list is an error, but its start is still filled in.
	_ = windows.QueryInformationJobObject(g.job, windows.JobObjectBasicProcessIdList,
		uintptr(unsafe.Pointer(list)), uint32(unsafe.Sizeof(*list)), nil)
	var ids, spared []ID
	for _, pid := range list.pids[:list.listed] {
		id := Identify(int(pid))
		ids = append(ids, id)
		if id != g.root && isDetached(id) {
			spared = append(spared, descendants(id)...)
		}
	}
	return slices.DeleteFunc(ids, func(id ID) bool { return slices.Contains(spared, id) })
}

func (g *group) stop(time.Duration) { killAll(g.members) }

func (g *group) killDescendants() {
	killAll(func() []ID {
		return slices.DeleteFunc(g.members(), func(id ID) bool { return id == g.root || isConsoleHost(id) })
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
			if id := Identify(pid); id.Started >= parent.Started && pid != os.Getpid() && !isDetached(id) {
				ids = append(ids, id)
			}
		}
		delete(children, parent.PID)
	}
	return ids
}

func stopByID(id ID, _ time.Duration) {
	killAll(func() []ID { return descendants(id) })
}

// killAbandoned finds work only if a detached process has kept the job open.
func killAbandoned(root ID, token string) int {
	job, err := openJob(token)
	if err != nil {
		return 0
	}
	g := group{root: root, job: job}
	defer g.release()
	return killAll(g.members)
}
