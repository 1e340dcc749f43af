//go:build unix

package harness

import (
	"syscall"
	"time"
)

// Suspend stops the process for a while, as when the computer sleeps.
func (p *Process) Suspend(d time.Duration) {
	p.t.Helper()
	for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGCONT} {
		if err := p.Cmd.Process.Signal(signal); err != nil {
			p.t.Fatal(err)
		}
		time.Sleep(d)
		d = 0
	}
}
