package daemon

func (d *Daemon) setUpUnattended() error { return nil }
