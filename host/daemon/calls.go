package daemon

import (
	"context"
	"errors"

	"bridge/host/api"
	"bridge/host/config"
	"bridge/host/control"
	"bridge/host/runs"
)

type none = struct{}

// setUpCalls adds the control methods of the core commands.
func (d *Daemon) setUpCalls() error {
	control.Handle(d.control, "status", control.UserOnly, func(context.Context, control.Caller, none) (api.Status, error) {
		return d.status(), nil
	})
	control.Handle(d.control, "access.reload", control.UserOnly, func(context.Context, control.Caller, none) (none, error) {
		cfg, err := config.Load()
		if err == nil && cfg.OwnerID == 0 {
			err = errors.New(".env names no owner, so the access list stays as it was")
		}
		if err == nil {
			d.Access.Replace(cfg)
			d.Runs.End(runs.CodeTaken, func(run runs.Info) bool { return run.From != 0 && !d.Access.Allows(run.Chat, run.From) })
			d.loaded(d.scripts.Current())
		}
		return none{}, err
	})
	control.Handle(d.control, "poll", control.UserOrRun, d.poll)
	return nil
}

// runOf returns the run that makes a call.
func (d *Daemon) runOf(caller control.Caller) (*runs.Active, error) {
	if run := d.Runs.ByKey(caller.RunKey); run != nil {
		return run, nil
	}
	return nil, control.Errorf(control.Usage, "this works only inside a run that the bridge started")
}
