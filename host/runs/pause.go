package runs

import (
	"os"
	"path/filepath"

	"bridge/host/atomicfile"
	"bridge/host/config"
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

// Pause is the emergency stop, on behalf of the event at seq. It returns how many runs it interrupted.
func (r *Runs) Pause(seq int64) (int, error) {
	r.mu.Lock()
	r.pausedAt = max(r.pausedAt, seq)
	err := SetPaused(r.Paths, true)
	r.mu.Unlock()
	return len(r.End(CodePaused, func(run Info) bool { return !run.Started.IsZero() })), err
}

// Resume lets runs start again, unless a pause came after the event at seq: a pause overtakes the queue and this does not.
func (r *Runs) Resume(seq int64) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if seq < r.pausedAt {
		return nil
	}
	defer r.wakeHeads()
	return SetPaused(r.Paths, false)
}
