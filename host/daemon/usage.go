package daemon

func (d *Daemon) setUpUsage() error { return nil }
