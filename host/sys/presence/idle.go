package presence

import (
	"context"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
)

// idleWait bounds a question to the desktop, so that a frozen one holds up no message.
const idleWait = 2 * time.Second

// desktopIdle returns the time since the last keyboard or mouse input, and whether the system tells.
// Windows, macOS, X11 and GNOME do.
func desktopIdle(ctx context.Context) (time.Duration, bool) {
	ctx, cancel := context.WithTimeout(ctx, idleWait)
	defer cancel()
	return systemIdle(ctx)
}

type idleFunc = func(context.Context) (time.Duration, bool)

// remembered lets a burst of messages share one question to the desktop, which on macOS costs a process.
func remembered(ask idleFunc, now func() time.Time) idleFunc {
	const fresh = 5 * time.Second
	var (
		mu    sync.Mutex
		asked time.Time
		idle  time.Duration
		known bool
	)
	return func(ctx context.Context) (time.Duration, bool) {
		mu.Lock()
		defer mu.Unlock()
		if now().Round(0).Sub(asked).Abs() > fresh {
			idle, known = ask(ctx)
			asked = now()
		}
		return idle, known
	}
}

func fileIdle(path string, now func() time.Time) idleFunc {
	return func(context.Context) (time.Duration, bool) {
		info, err := os.Stat(path)
		if err != nil {
			return 0, false
		}
		return max(0, now().Sub(info.ModTime())), true
	}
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
