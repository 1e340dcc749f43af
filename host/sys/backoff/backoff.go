// Package backoff spaces out attempts at something that keeps failing.
package backoff

import (
	"context"
	"math/rand/v2"
	"time"
)

// Delay is how long to wait after the given number of failures in a row: 100 ms, doubling up to limit, with jitter.
func Delay(failures int, limit time.Duration) time.Duration {
	d := min(50*time.Millisecond<<min(failures, 20), limit)
	return d - rand.N(d/4+1)
}

// Sleep waits for d, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// Await returns the result of work that cannot be interrupted. If ctx ends first, the work is left to finish unheard.
func Await[T any](ctx context.Context, work func() (T, error)) (none T, _ error) {
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
