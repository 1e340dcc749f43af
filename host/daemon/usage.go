package daemon

import (
	"os"
	"runtime/debug"
	"time"

	"bridge/host/quota"
	"bridge/host/runs"
)

func (d *Daemon) setUpUsage() error {
	// An idle daemon allocates nothing, so no collection would come to give a scan's memory back.
	d.Meter = &quota.Meter{Getenv: os.Getenv, State: d.Config.State, DB: d.DB, Now: time.Now, Scanned: func() {
		debug.FreeOSMemory()
		d.memory.Worked()
	}}
	d.finished = append(d.finished, func(run runs.Info, result runs.Result) {
		d.Meter.Record(result.Limits, run.Started.Add(time.Duration(result.Seconds*float64(time.Second))))
	})
	return d.setUpDashboard()
}
