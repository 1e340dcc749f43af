package daemon

import (
	"cmp"
	"encoding/json"
	"time"

	"bridge/host/agent/runs"
	"bridge/host/schedule"
	"bridge/host/script/loader"
)

func (d *Daemon) setUpSchedule() (err error) {
	d.Schedule, err = schedule.Open(schedule.Config{
		DB: d.DB, Log: d.Log, Now: time.Now, After: time.After,
		Post:   d.Inbox.Post,
		Paused: func() bool { return runs.Paused(d.Config.Paths) },
	})
	if err != nil {
		return err
	}
	d.loops = append(d.loops, d.Schedule.Run)
	d.needed = append(d.needed, d.Schedule.Pending)
	serve(d, "remind", d.Remind)
	follow(d, "crons", func(crons []schedule.Cron, g *loader.Generation) error {
		if d.console != nil {
			crons = nil // or the owner's schedules would run a second time, beside the real daemon
		}
		return d.Schedule.Declare(crons, cmp.Or(g.Zone, time.Local))
	})
	return nil
}

// follow hands apply what each generation of scripts declares of one kind.
func follow[T any](d *Daemon, kind string, apply func([]T, *loader.Generation) error) {
	d.reloaded = append(d.reloaded, func(g *loader.Generation) {
		var (
			list []T
			err  error
		)
		if declared := g.Declared[kind]; declared != nil {
			err = json.Unmarshal(declared, &list)
		}
		if err == nil {
			err = apply(list, g)
		}
		if err != nil {
			d.Log.Error("cannot apply what the scripts declare", "kind", kind, "error", err)
		}
	})
}
