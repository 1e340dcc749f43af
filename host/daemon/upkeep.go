package daemon

import (
	"context"
	"errors"
	"time"

	"bridge/host/backoff"
	"bridge/host/control"
)

func (d *Daemon) setUpUpkeep() error {
	control.Handle(d.control, "stop", control.UserOnly, func(context.Context, control.Caller, none) (none, error) {
		d.Stop()
		return none{}, nil
	})
	return nil
}

// Shutdown asks the daemon of a state folder to stop, and waits until its process has ended. None running is no error.
func Shutdown(ctx context.Context, dir string) error {
	contact, err := control.Find(dir)
	if err == nil {
		err = control.Call(ctx, dir, "stop", nil, nil)
	}
	// A daemon that is stopping may hang up before it answers.
	if err != nil && !errors.Is(err, control.ErrNotRunning) && !errors.Is(err, control.ErrLost) {
		return err
	}
	for contact.Process.Alive() {
		if !backoff.Sleep(ctx, 20*time.Millisecond) {
			return ctx.Err()
		}
	}
	return nil
}
