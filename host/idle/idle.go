// Package idle gives memory back to the system when the daemon has gone quiet.
package idle

import (
	"runtime/debug"
	"time"
)

const quiet = 5 * time.Second

// Trimmer trims once after each burst of work, and otherwise never wakes.
type Trimmer struct{ timer *time.Timer }

// NewTrimmer counts start-up as work.
func NewTrimmer() *Trimmer {
	return &Trimmer{time.AfterFunc(quiet, func() {
		// Twice, since pools give up what they hold only at the second collection.
		debug.FreeOSMemory()
		debug.FreeOSMemory()
		releaseProgram()
	})}
}

// Worked puts the next trim off until it has been quiet for a while.
func (t *Trimmer) Worked() { t.timer.Reset(quiet) }

// Stop cancels a trim that is due.
func (t *Trimmer) Stop() { t.timer.Stop() }
