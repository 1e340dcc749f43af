// Package wake is the one way to tell a goroutine that there may be something to do.
package wake

import (
	"context"
	"sync"
)

// Signal is received from by the goroutine that sleeps. Any number of sends before it looks count as one.
type Signal chan struct{}

// New returns a signal that has not been sent.
func New() Signal { return make(Signal, 1) }

// Send never blocks.
func (s Signal) Send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// State guards data on whose changes any number of goroutines wait. The zero value is ready.
type State struct {
	sync.Mutex
	changed chan struct{}
}

// Change calls f under the lock, and has those who wait look again.
func (s *State) Change(f func()) {
	s.Lock()
	defer s.Unlock()
	if f(); s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}

// Look calls f under the lock, and returns a channel that the next Change closes.
func (s *State) Look(f func()) <-chan struct{} {
	s.Lock()
	defer s.Unlock()
	if f(); s.changed == nil {
		s.changed = make(chan struct{})
	}
	return s.changed
}

// Until calls done under the lock, now and after each Change, until it is true. It reports false if ctx ends first.
func (s *State) Until(ctx context.Context, done func() bool) (ok bool) {
	for changed := s.Look(func() { ok = done() }); !ok; changed = s.Look(func() { ok = done() }) {
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
	return true
}
