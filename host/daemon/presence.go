package daemon

func (d *Daemon) setUpPresence() error { return nil }
