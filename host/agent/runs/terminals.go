package runs

import (
	"slices"

	"bridge/host/agent"
)

// A run that would copy a terminal's conversation waits in line until that terminal is idle or has closed.

// Terminals lists those that people have open on any computer.
func (r *Runs) Terminals() []agent.Terminal {
	if r.Computers == nil {
		return r.Engine.Terminals()
	}
	return append(r.Engine.Terminals(), r.Computers.Terminals()...)
}

// lookAtTerminals notes what a copy of each terminal would wait for: terminal_busy or terminal_waiting.
func (r *Runs) lookAtTerminals() {
	unready := map[string]string{}
	for _, t := range r.Terminals() {
		if t.State != agent.Idle {
			unready[t.ID] = "terminal_" + t.State
		}
	}
	r.locked(func() { r.terminals = unready })
}

// copies reports whether a run that waits would make a copy of its terminal's conversation. The caller holds r.mu.
func (r *Runs) copies(t *ticket) bool {
	if t.borrows == "" || t.chore || t.running() || t.ctx.Err() != nil {
		return false
	}
	c := r.lookUp(t.conversation)
	return (c.Session == "" || c.Borrowed) && !slices.ContainsFunc(c.Resets, func(seq int64) bool { return seq <= t.job.Seq })
}

// awaitsTerminal reports whether a run must wait for its terminal. The caller holds r.mu.
func (r *Runs) awaitsTerminal(t *ticket) bool { return r.terminals[t.borrows] != "" && r.copies(t) }
