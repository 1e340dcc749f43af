package runs

import (
	"os"
	"path/filepath"

	"bridge/host/atomicfile"
	"bridge/host/config"
	"bridge/host/inbox"
)

// The file is the truth about pausing, so that it outlasts restarts and other programs can test it.
func pauseFile(paths config.Paths) string { return filepath.Join(paths.State, "paused") }

// Paused reports whether runs are kept from starting.
func Paused(paths config.Paths) bool {
	_, err := os.Lstat(pauseFile(paths))
	return err == nil
}

// SetPaused creates or removes the pause file. It interrupts nothing.
func SetPaused(paths config.Paths, paused bool) error {
	if paused {
		return os.WriteFile(pauseFile(paths), nil, 0o600)
	}
	return atomicfile.Remove(pauseFile(paths))
}

// Paused reports whether runs are kept from starting.
func (r *Runs) Paused() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.paused()
}

func (r *Runs) paused() bool { return r.held || Paused(r.Paths) }

// Pause is the emergency stop. It returns how many runs it interrupted.
func (r *Runs) Pause(s inbox.Stop) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pausedAt = max(r.pausedAt, s.Seq)
	err := SetPaused(r.Paths, true)
	r.held = err != nil
	return r.interrupt(s), err
}

// Hold is Pause that lasts only until Unhold, and needs no disk.
func (r *Runs) Hold(s inbox.Stop) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.held = true
	r.interrupt(s)
}

// Unhold ends a Hold.
func (r *Runs) Unhold() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.held = false
	r.wakeHeads()
}

func (r *Runs) interrupt(s inbox.Stop) int {
	return len(r.end(CodePaused, func(run Info) bool { return !run.Started.IsZero() && s.Covers(run.Place, run.From) }))
}

// Resume lets runs start again, unless a pause came after the event at seq: a pause overtakes the queue and this does not.
func (r *Runs) Resume(seq int64) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if seq < r.pausedAt {
		return nil
	}
	defer r.wakeHeads()
	r.held = false
	return SetPaused(r.Paths, false)
}
