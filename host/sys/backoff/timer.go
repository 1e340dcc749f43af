package backoff

import (
	"sync"
	"time"

	"bridge/host/sys/wake"
)

// Timer counts only the time in which this process runs. A limit on other work needs that: after the computer has
// slept or the process was stopped, a plain timer fires at once, before the work has had a chance to go on.
type Timer struct {
	C wake.Signal // gets a value when the time is up

	mu         sync.Mutex
	timer      *time.Timer
	left, step time.Duration // step is zero while it is stopped
}

// NewTimer starts a Timer. The caller must Stop it.
func NewTimer(d time.Duration) *Timer { return AfterFunc(d, func() {}) }

// AfterFunc starts a Timer that also calls f, in its own goroutine.
func AfterFunc(d time.Duration, f func()) *Timer {
	t := &Timer{C: wake.New()}
	t.timer = time.AfterFunc(time.Hour, func() {
		if t.advance() {
			f()
		}
	})
	t.Reset(d)
	return t
}

// Reset starts the count anew. It goes in steps, so that a freeze of any length costs only one.
func (t *Timer) Reset(d time.Duration) {
	t.Stop()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.left, t.step = d, min(max(d/10, time.Millisecond), time.Second)
	t.timer.Reset(t.step)
}

// Stop ends the count, and empties C.
func (t *Timer) Stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.step = 0
	t.timer.Stop()
	select {
	case <-t.C:
	default:
	}
}

// advance counts a step, and reports whether it was the last.
func (t *Timer) advance() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.step == 0 {
		return false
	}
	if t.left -= t.step; t.left > 0 {
		t.timer.Reset(min(t.step, t.left))
		return false
	}
	t.step = 0
	t.C.Send()
	return true
}
