package daemon

import (
	"context"
	"io"
	"path/filepath"

	"bridge/host/chat/console"
	"bridge/host/config"
)

// RunConsole runs the bridge for the person at a terminal, until the input ends and all of it is answered.
// It has a database of its own, so it can run beside the real bot and takes none of its messages.
func RunConsole(ctx context.Context, cfg *config.Config, version string, in io.Reader, out io.Writer, terminal bool) error {
	lock, err := Acquire(ctx, cfg.Paths, filepath.Join(cfg.State, "console"))
	if err != nil {
		return err
	}
	defer lock.Release()
	local := *cfg
	local.OwnerID, local.ChatID, local.Allowed = console.User, console.User, nil
	local.Joined = false
	screen := console.New(out, terminal)
	return Run(ctx, Options{Config: &local, Version: version, Lock: lock, Console: screen, Ready: func(d *Daemon) {
		// Not a task: nothing can interrupt a read of the terminal.
		go func() {
			err := screen.Read(d.ctx, in)
			d.await(d.ctx, d.Idle)
			d.stop(err)
		}()
	}})
}
