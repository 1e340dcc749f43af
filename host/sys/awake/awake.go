// Package awake keeps the computer from going to sleep for lack of input. The screen still locks, and a closed lid or a
// command still puts the computer to sleep.
package awake

import (
	"context"
	"time"
)

// linger lets an answer go out, or the next run begin, before a computer that has long been idle falls asleep.
const linger = 2 * time.Second

// Keep holds off idle sleep until just after release is called, until ctx ends, or until the process dies. It does not
// wait for the system, and calls failed from another goroutine if that refuses.
func Keep(ctx context.Context, failed func(error)) (release func()) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		if err := hold(ctx); err != nil && ctx.Err() == nil {
			failed(err)
		}
	}()
	return func() { time.AfterFunc(linger, cancel) }
}
