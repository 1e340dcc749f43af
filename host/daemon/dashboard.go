package daemon

import (
	"cmp"
	"context"
	"errors"
	"time"

	"bridge/host/chat/receipt"
	"bridge/host/ops/web"
	"bridge/host/schedule"
	"bridge/host/script/loader"
	"bridge/host/sys/proc"
)

func (d *Daemon) setUpDashboard() (err error) {
	d.Web, err = web.New(web.Config{
		Addr: d.Config.WebAddr, DB: d.DB, Log: d.Log, Boot: proc.BootID(), Pages: d.pages, Redact: d.Config.Redact,
		Enabled: func() (on bool) { return d.console == nil && d.scripts.Current().Setting("dashboard", &on) && on },
		Data:    map[string]func(context.Context) (any, error){"/state.json": d.overview, "/usage.json": d.weekOfUsage},
	})
	d.loops = append(d.loops, d.Web.Run)
	d.reloaded = append(d.reloaded, func(*loader.Generation) { d.Web.Listen() })
	serveUser(d, "dashboard", func(_ context.Context, change web.Change) (web.State, error) {
		return d.Web.Open(change)
	})
	return err
}

// overview is all that the page shows besides usage.
func (d *Daemon) overview(context.Context) (any, error) {
	now := time.Now()
	messages, messagesErr := receipt.Recent(d.DB, 20)
	faults, faultsErr := d.Web.Faults(now)
	timers, timersErr := d.Schedule.Timers(schedule.Filter{Limit: 5})
	builds, buildsErr := d.Builds.List(4)
	return map[string]any{
		"now": now, "status": d.status(), "messages": messages, "errors": faults, "builds": builds,
		"timers": timers, "schedules": d.Schedule.Crons(), "sessions": d.Sessions.List(), "terminals": d.Sessions.Terminals(),
	}, errors.Join(messagesErr, faultsErr, timersErr, buildsErr)
}

// weekOfUsage counts today and the six whole days before it, so that the chart adds up to the totals beside it.
func (d *Daemon) weekOfUsage(ctx context.Context) (any, error) {
	zone := cmp.Or(d.scripts.Current().Zone, time.Local)
	year, month, day := time.Now().In(zone).Date()
	return d.Meter.Report(ctx, time.Date(year, month, day-6, 0, 0, 0, 0, zone), zone)
}
