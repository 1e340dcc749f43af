package daemon

import (
	"context"
	"errors"

	"bridge/host/agent"
	"bridge/host/agent/builds"
	"bridge/host/agent/runs"
	"bridge/host/chat/access"
	"bridge/host/config"
	"bridge/host/content/directives"
	"bridge/host/control"
	"bridge/host/script/api"
)

type none = struct{}

// setUpCalls adds the control methods of the core commands.
func (d *Daemon) setUpCalls() {
	serveUser(d, "status", func(context.Context, none) (api.Status, error) {
		return d.status(), nil
	})
	serveUser(d, "access.reload", func(context.Context, none) (none, error) {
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
	serveUser(d, builds.StopMethod, func(_ context.Context, id int64) (none, error) { return none{}, d.Builds.End(id, agent.CodeStopped) })
	d.Directives = directives.Book{Path: d.Config.Directives, StateDir: d.Config.State}
	serve(d, "directives", func(ctx context.Context, _ *runs.Active, request directives.Request) ([]directives.Entry, error) {
		return d.Directives.Serve(ctx, request)
	})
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

// serveUser adds a control method that no run may call.
func serveUser[A, R any](d *Daemon, name string, method func(context.Context, A) (R, error)) {
	control.Handle(d.control, name, control.UserOnly, func(ctx context.Context, _ control.Caller, args A) (R, error) { return method(ctx, args) })
}

var errNoRun = control.Errorf(control.Usage, "this works only inside a run that the bridge started")
