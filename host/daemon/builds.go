package daemon

import (
	"context"

	"bridge/host/builds"
	"bridge/host/control"
	"bridge/host/policy"
)

func (d *Daemon) setUpBuilds() error {
	b, err := builds.Open(builds.Config{
		Config: d.Config, Dir: d.Lock.Dir, DB: d.DB, Inbox: d.Inbox, Runs: d.Runs, Log: d.log, Limit: d.buildLimit,
	})
	if err != nil {
		return err
	}
	d.Builds, d.Runs.Detached = b, b.ByKey
	d.loops = append(d.loops, b.Run)
	d.reloaded = append(d.reloaded, func(*policy.Generation) { b.Poke() })
	d.needed = append(d.needed, b.Busy)
	d.pruners = append(d.pruners, b.Prune)
	control.Handle(d.control, builds.PokeMethod, control.UserOnly, func(context.Context, control.Caller, none) (none, error) {
		b.Poke()
		return none{}, nil
	})
	return nil
}

func (d *Daemon) buildLimit() (limit int) {
	d.scripts.Current().Setting("build_limit", &limit)
	return max(limit, 1)
}
