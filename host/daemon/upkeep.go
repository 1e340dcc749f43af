package daemon

func (d *Daemon) setUpUpkeep() error { return nil }
