package runs

import (
	"os"
	"path/filepath"

	"bridge/host/agent"
	"bridge/host/chat/inbox"
	"bridge/host/config"
	"bridge/host/sys/atomicfile"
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

// Paused reports whether runs are kept from starting, by the file or by Hold.
func (r *Runs) Paused() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.paused()
}

func (r *Runs) paused() bool { return r.held || Paused(r.Paths) }

// Pause is the emergency stop. It returns how many runs it interrupted.
func (r *Runs) Pause(s inbox.Stop) (int, error) {
	r.mu.Lock()
	r.pausedAt = max(r.pausedAt, s.Seq)
	err := SetPaused(r.Paths, true)
	r.held = err != nil
	r.mu.Unlock()
	r.tellPaused()
	return r.interrupt(s), err
}

func (r *Runs) tellPaused() {
	if r.Computers != nil {
		r.Computers.TellPaused()
	}
}

// Hold begins or ends a pause of the owner's that needs no disk.
func (r *Runs) Hold(on bool) {
	r.mu.Lock()
	r.held = on
	r.schedule()
	r.mu.Unlock()
	if on {
		r.interrupt(inbox.Stop{Owner: true, Everywhere: true})
	}
}

func (r *Runs) interrupt(s inbox.Stop) int {
	return r.End(CodePaused, func(run Info) bool { return !run.Started.IsZero() && s.Covers(run.Place, run.From) })
}

// Resume lets runs start again, unless a pause came after the event at seq: a pause overtakes the queue and this does not.
func (r *Runs) Resume(seq int64) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if seq < r.pausedAt {
		return nil
	}
	defer r.schedule()
	defer r.tellPaused()
	r.held = false
	return SetPaused(r.Paths, false)
}

// End cancels the runs that match, with code as their result's, and returns how many there were.
func (r *Runs) End(code string, match func(Info) bool) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.end(code, func(t *ticket) bool { return match(t.Info) })
}

func (r *Runs) end(code string, match func(*ticket) bool) (ended int) {
	for _, t := range r.tickets {
		if t.ctx.Err() == nil && match(t) {
			t.end(code)
			ended++
		}
	}
	r.schedule()
	return ended
}

// Take offers take the job of each message that waits for a run, oldest first, and ends the runs that it accepts.
// No run starts meanwhile, so take must not block. A build is not offered: nobody can stand in for its worktree.
func (r *Runs) Take(take func(*inbox.Job) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.end(CodeTaken, func(t *ticket) bool {
		return !t.running() && t.Build == 0 && !t.Listens && t.joined == nil && t.job.Message != nil && take(t.job)
	})
}

// stop is a user's latest stop in a place.
type stop struct {
	inbox.Stop
	ended int
}

// Stop ends the runs that a stop covers, and those that earlier messages have yet to ask for. Background runs end only
// when nothing else is going, and builds are left to the scripts, which know which one is meant.
// It may be called again for the same stop, which then spares later messages, and returns how many that has ended in all.
func (r *Runs) Stop(given inbox.Stop) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := inbox.Stop{Place: given.Place, From: given.From}
	s := r.stops[key]
	first := s == nil || s.Seq < given.Seq
	if first {
		s = &stop{Stop: given}
		r.stops[key] = s
	}
	covered := func(t *ticket) bool {
		return t.Build == 0 && (first || t.job.Seq <= given.Seq) && given.Covers(t.Place, t.From)
	}
	s.ended += r.end(agent.CodeStopped, func(t *ticket) bool { return covered(t) && !t.Background })
	if s.ended == 0 || given.Everywhere {
		s.ended += r.end(agent.CodeStopped, covered)
	}
	return s.ended
}

// applyStops ends a new run whose message came before a stop. The caller holds r.mu.
func (r *Runs) applyStops(t *ticket) {
	for _, s := range r.stops {
		if t.job.Seq < s.Seq && s.Covers(t.Place, t.From) && !t.Background && t.Build == 0 && t.ctx.Err() == nil {
			t.end(agent.CodeStopped)
			s.ended++
		}
	}
}
