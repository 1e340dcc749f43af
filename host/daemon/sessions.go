package daemon

func (d *Daemon) setUpSessions() error { return nil }
