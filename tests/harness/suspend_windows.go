package harness

import "time"

// Suspend skips the test: Windows has no signal that stops a process.
func (p *Process) Suspend(time.Duration) { p.t.Skip("cannot suspend a process on Windows") }
