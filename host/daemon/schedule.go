package daemon

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"bridge/host/agent"
	"bridge/host/api"
	"bridge/host/chat"
	"bridge/host/control"
	"bridge/host/policy"
	"bridge/host/runs"
	"bridge/host/schedule"
)

func (d *Daemon) setUpSchedule() (err error) {
	d.Schedule, err = schedule.Open(schedule.Config{
		DB: d.DB, Log: d.log, Now: time.Now, After: time.After,
		Post:   d.Inbox.Post,
		Paused: func() bool { return runs.Paused(d.Config.Paths) },
	})
	if err != nil {
		return err
	}
	d.loops = append(d.loops, d.Schedule.Run)
	d.needed = append(d.needed, d.Schedule.Pending)
	control.Handle(d.control, "remind", control.UserOrRun, d.remind)
	// A console would run the owner's schedules a second time, beside the real daemon.
	if d.Console == nil {
		follow(d, "crons", func(crons []schedule.Cron, g *policy.Generation) error {
			return d.Schedule.Declare(crons, cmp.Or(g.Zone, time.Local))
		})
	}
	return nil
}

// remind keeps a run to its own chat. A run that reads strangers' words sets nothing.
func (d *Daemon) remind(ctx context.Context, caller control.Caller, request api.RemindRequest) (api.RemindResult, error) {
	var place chat.Place
	if request.FromRun = caller.RunKey != ""; request.FromRun {
		run, err := d.runOf(caller)
		if err != nil {
			return api.RemindResult{}, err
		}
		if run.Profile == string(agent.Capture) {
			return api.RemindResult{}, control.Errorf(control.Usage, "a run that files a capture cannot use reminders")
		}
		place = run.Place
	}
	return d.Remind(ctx, place, request)
}

// follow hands apply what each generation of scripts declares of one kind.
func follow[T any](d *Daemon, kind string, apply func([]T, *policy.Generation) error) {
	d.reloaded = append(d.reloaded, func(g *policy.Generation) {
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
			d.log.Error("cannot apply what the scripts declare", "kind", kind, "error", err)
		}
	})
}
