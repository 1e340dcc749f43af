//go:build unix

package bench

import (
	"os"
	"runtime"
	"syscall"
)

// peakMB is the most memory that an ended process held. On Linux it is at least what its parent held at the start.
func peakMB(state *os.ProcessState) float64 {
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" {
		return peak / (1 << 20)
	}
	return peak / (1 << 10)
}
