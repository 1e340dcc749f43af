package daemon

import (
	"context"

	"bridge/host/api"
	"bridge/host/inbox"
	"bridge/host/policy"
	"bridge/host/presence"
	"bridge/host/supervise"
)

func (d *Daemon) setUpPresence() error {
	cfg := d.Config
	d.Presence = presence.New(presence.Options{StateDir: cfg.State, ActivityFile: cfg.Get(presence.ActivityVar)})
	// Helpers start before the inbox takes events.
	started, start := context.WithCancel(d.ctx)
	d.loops = append(d.loops, func(context.Context) { start() })
	d.Helpers = supervise.New(supervise.Options{
		StateDir: cfg.State, LogDir: cfg.Logs, Env: cfg.ChildEnv(), Registry: d.registry, Logger: d.log,
		OnFailing: func(status supervise.Status) {
			<-started.Done()
			d.post(inbox.Event{Name: api.HelperFailingEvent, Data: status})
		},
	})
	d.onClose(d.Helpers.Close)
	if d.Console != nil {
		return nil
	}
	follow(d, "helpers", func(helpers []supervise.Helper, _ *policy.Generation) error { return d.Helpers.Apply(helpers) })
	d.needed = append(d.needed, func() bool { return len(d.Helpers.List()) > 0 })
	return nil
}
