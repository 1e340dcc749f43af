package daemon

import (
	"sync"

	"bridge/host/sys/awake"
)

// keepAwake returns runs.Host.Awake. A computer that refuses, such as a server that never sleeps, gets one line in the log.
func (d *Daemon) keepAwake() func() (release func()) {
	var once sync.Once
	return func() func() {
		return awake.Keep(d.ctx, func(err error) {
			once.Do(func() { d.Log.Info("cannot keep the computer from idle sleep during runs", "error", err) })
		})
	}
}
