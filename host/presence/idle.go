package presence

import (
	"context"
	"strconv"
	"strings"
	"time"
)

// idleWait bounds a question to the desktop, so that a frozen one holds up no message.
const idleWait = 2 * time.Second

// Idle returns the time since the last keyboard or mouse input, and whether the system tells.
// Windows, macOS, X11 and GNOME do.
func Idle(ctx context.Context) (time.Duration, bool) {
	ctx, cancel := context.WithTimeout(ctx, idleWait)
	defer cancel()
	return systemIdle(ctx)
}

// ticksIdle subtracts two Windows tick counts. They are 32 bits of milliseconds, and wrap every 49.7 days.
func ticksIdle(now, lastInput uint32) time.Duration {
	const ahead = 60_000 // an input's stamp can be slightly ahead of the count
	if lastInput-now <= ahead {
		return 0
	}
	return time.Duration(now-lastInput) * time.Millisecond
}

// ioregIdle reads the idle time from the output of macOS's ioreg.
func ioregIdle(output string) (time.Duration, bool) {
	_, rest, _ := strings.Cut(output, `"HIDIdleTime" = `)
	number, _, _ := strings.Cut(rest, "\n")
	nanoseconds, err := strconv.ParseInt(strings.TrimSpace(number), 10, 64)
	return time.Duration(nanoseconds), err == nil
}
