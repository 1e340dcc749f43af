package daemon

import (
	"context"
	"slices"
	"time"

	"bridge/host/backoff"
	"bridge/host/control"
	"bridge/host/sessions"
)

func (d *Daemon) setUpSessions() error {
	hub, err := sessions.Open(sessions.Config{Life: d.ctx, DB: d.DB, Inbox: d.Inbox, Delivered: d.Outbox.Delivered, Now: time.Now})
	if err != nil {
		return err
	}
	d.Sessions, d.loops, d.pruners = hub, append(d.loops, hub.Run), append(d.pruners, hub.Prune)

	// A run may speak, and may neither hear nor list a session.
	serve(d, sessions.NotifyMethod, hub.Notify)
	control.Handle(d.control, sessions.WaitMethod, control.UserOnly,
		func(ctx context.Context, _ control.Caller, request sessions.WaitRequest) (*sessions.Reply, error) {
			return hub.Wait(ctx, request)
		})
	control.Handle(d.control, sessions.TakenMethod, control.UserOnly,
		func(_ context.Context, _ control.Caller, receipt sessions.Receipt) (none, error) {
			return none{}, hub.Taken(receipt)
		})
	control.Handle(d.control, sessions.ListMethod, control.UserOnly,
		func(context.Context, control.Caller, none) ([]sessions.Session, error) { return hub.List(), nil })
	return nil
}

// StopWhenUnused makes the daemon stop once no session and no message has needed it for a while, and nothing is pending.
func (d *Daemon) StopWhenUnused(idle time.Duration) {
	idle = max(idle, time.Second) // the command that started it has yet to call
	d.tasks.Go(func() {
		for left := idle; backoff.Sleep(d.ctx, left); {
			if left = idle - time.Since(d.lastUsed()); left > 0 {
				continue
			}
			if left = idle; d.Idle() && !slices.ContainsFunc(d.needed, func(needed func() bool) bool { return needed() }) {
				d.log.Info("nothing needs this self-started daemon any more")
				d.Stop()
			}
		}
	})
}

func (d *Daemon) lastUsed() time.Time {
	var received int64
	if _, err := d.DB.Get("SELECT received FROM inbox WHERE bot != 0 ORDER BY id DESC LIMIT 1", nil, &received); err != nil {
		d.log.Error("cannot read when the last message came", "error", err)
	}
	return time.UnixMilli(max(received, d.Sessions.Used().UnixMilli()))
}
