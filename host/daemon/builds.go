package daemon

func (d *Daemon) setUpBuilds() error { return nil }
