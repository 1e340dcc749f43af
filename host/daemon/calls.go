package daemon

import (
	"context"
	"errors"

	"bridge/host/access"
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
	serve(d, "poll", d.poll)
	return nil
}

// needs names what a call reaches of the owner's.
var needs = map[string]string{"note": access.Notes, "directives": access.Directives}

// serve adds the control method of one of our calls. It gets the run that calls, or nil for the user at the computer.
// Whether a run has a call is decided here and nowhere else.
func serve[A, R any](d *Daemon, call string, method func(context.Context, *runs.Active, A) (R, error)) {
	control.Handle(d.control, call, control.UserOrRun, func(ctx context.Context, caller control.Caller, args A) (result R, err error) {
		if caller.RunKey == "" {
			return method(ctx, nil, args)
		}
		switch run := d.Runs.ByKey(caller.RunKey); {
		case run == nil:
			return result, errNoRun
		case !run.Allowed.Has(call):
			return result, control.Errorf(control.Usage, "this run cannot use `bridge %s`", call)
		case needs[call] != "" && !run.Job.May(needs[call]):
			return result, control.Errorf(control.Usage, "the owner has not shared their %s with this user", needs[call])
		default:
			return method(ctx, run, args)
		}
	})
}

var errNoRun = control.Errorf(control.Usage, "this works only inside a run that the bridge started")
