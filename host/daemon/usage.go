package daemon

func (d *Daemon) setUpUsage() error { return d.setUpDashboard() }
