package proc

import (
	"os"
	"sync"
	"time"
)

// ID names one process for good: a later process with the same PID has another ID. The zero ID is never alive.
type ID struct {
	PID     int    `json:"pid" doc:"The process id."`
	Started int64  `json:"started" doc:"When it started, in the system's own unit."`
	Boot    string `json:"boot" doc:"The boot in which it started."`
}

// info is one row of the system's process table.
type info struct {
	pid, parent, group int
	started            int64
	exited             bool // but not yet collected by its parent
}

func (p info) id() ID { return ID{PID: p.pid, Started: p.started, Boot: BootID()} }

// BootID returns a text that is the same until the computer restarts, or on Windows until the user logs off.
// It is empty if the system does not tell.
var BootID = sync.OnceValue(readBootID)

// Self identifies this process.
func Self() ID { return Identify(os.Getpid()) }

// Identify identifies the process that has this id now.
func Identify(pid int) ID {
	p, _ := inspect(pid)
	p.pid = pid
	return p.id()
}

// Alive reports whether this very process is still running.
func (id ID) Alive() bool {
	if id.PID <= 0 {
		return false
	}
	p, ok := inspect(id.PID)
	return ok && !p.exited && p.id() == id
}

// Kill ends the process and its descendants at once, except those started with Detach.
// It does nothing if the process has already ended.
func (id ID) Kill() { id.Stop(0) }

// Stop is Kill after a polite signal and up to grace, as in Tree.Stop.
func (id ID) Stop(grace time.Duration) {
	if id.Alive() {
		stopByID(id, grace)
	}
}

// DescendsFrom reports whether the process pid is an ancestor of this one.
func DescendsFrom(pid int) bool {
	child, ok := inspect(os.Getpid())
	for ok && child.parent > 0 && child.parent != child.pid {
		parent, found := inspect(child.parent)
		// A parent younger than its child is a stranger with the real parent's id.
		if !found || parent.started > child.started {
			return false
		}
		if parent.pid == pid {
			return true
		}
		child = parent
	}
	return false
}

// awaitExit waits until all of the processes have ended, but no longer than limit.
func awaitExit(ids []ID, limit time.Duration) {
	deadline := time.Now().Add(limit)
	pause := time.Millisecond
	for _, id := range ids {
		for id.Alive() && time.Now().Before(deadline) {
			time.Sleep(pause)
			pause = min(2*pause, 20*time.Millisecond)
		}
	}
}

// killAll kills what find returns until that is nothing, since a process may fork just before it dies.
// It returns how many processes it found.
func killAll(find func() []ID) int {
	const rounds = 10
	seen := map[ID]bool{}
	for range rounds {
		var fresh []ID
		for _, id := range find() {
			if !seen[id] {
				seen[id] = true
				fresh = append(fresh, id)
				kill(id)
			}
		}
		if len(fresh) == 0 {
			break
		}
		awaitExit(fresh, time.Second)
	}
	return len(seen)
}
