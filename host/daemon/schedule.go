package daemon

func (d *Daemon) setUpSchedule() error { return nil }
