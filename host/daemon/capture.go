package daemon

func (d *Daemon) setUpCapture() error { return nil }
