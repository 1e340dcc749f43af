package daemon

import (
	"bridge/host/proc"
	"bridge/host/web"
)

func (d *Daemon) setUpDashboard() (err error) {
	d.Web, err = web.New(web.Config{
		Addr: d.Config.WebAddr, DB: d.DB, Log: d.log, Boot: proc.BootID(), Pages: d.pages,
		Enabled: func() bool { return d.Console == nil },
	})
	d.loops = append(d.loops, d.Web.Run)
	return err
}
