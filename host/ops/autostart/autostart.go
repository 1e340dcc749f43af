// Package autostart calls the daemon, and starts one in the background when none is running.
package autostart

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"bridge/host/config"
	"bridge/host/control"
	"bridge/host/ops/service"
	"bridge/host/sys/backoff"
	"bridge/host/sys/files"
	"bridge/host/sys/proc"
)

// Flag is what tells `bridge broker` that a command started it.
const Flag = "self-started"

const (
	startTimeout = time.Minute
	startCheck   = 5 * time.Millisecond
	// restartGrace leaves the first move to whoever stopped the daemon in order to start another.
	restartGrace = 2 * time.Second
)

var errStoppedOnPurpose = errors.New("the service was stopped on purpose: start it with `bridge service start`")

// Call runs a method in the daemon, which it starts if need be. Inside an agent's run it starts nothing.
func Call(ctx context.Context, method string, args, result any) error {
	paths, err := config.Locate()
	if err != nil {
		return err
	}
	for failures := 0; ; failures++ {
		err := control.Call(ctx, paths.State, method, args, result)
		// A daemon that is stopping can be found and yet take no call, so one start may not be enough.
		if !errors.Is(err, control.ErrNotRunning) || control.InRun() || failures == 5 {
			return err
		}
		if failures > 0 {
			backoff.Sleep(ctx, backoff.Delay(failures, time.Second))
		}
		if err := start(ctx); err != nil {
			return err
		}
	}
}

// Persist is Call for a method that may be repeated: once it has reached a daemon, it calls again until one answers
// or ctx ends.
func Persist(ctx context.Context, method string, args, result any) error {
	err := Call(ctx, method, args, result)
	if !errors.Is(err, control.ErrLost) || control.InRun() {
		return err
	}
	for failures := 1; ; failures++ {
		awaitDaemon(ctx, max(restartGrace, backoff.Delay(failures, 30*time.Second)))
		err := Call(ctx, method, args, result)
		if _, answered := errors.AsType[*control.Error](err); answered || err == nil {
			return err
		} else if ctx.Err() != nil {
			return ctx.Err()
		}
	}
}

// awaitDaemon waits until a daemon is running, for at most limit.
func awaitDaemon(ctx context.Context, limit time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	paths, _ := config.Locate() // it has worked before
	for backoff.Sleep(ctx, limit/10) && !control.Running(paths.State) {
	}
}

// Configured returns nil if there is a token and an owner, and otherwise an error that says what to set.
func Configured(cfg *config.Config) error {
	switch {
	case cfg.Joined:
	case cfg.Token == "" || cfg.ChatID == 0 && cfg.OwnerID == 0:
		return control.Errorf(control.Usage,
			"not configured: run `bridge setup`, or set TELEGRAM_BOT_TOKEN and TELEGRAM_CHAT_ID in %s", cfg.Env)
	case cfg.OwnerID == 0:
		return control.Errorf(control.Usage,
			"not configured: TELEGRAM_CHAT_ID is a group, so set BRIDGE_OWNER_ID to your own user id in %s", cfg.Env)
	}
	return nil
}

// start returns once a daemon is running. Callers take turns, so that only the first starts one.
func start(ctx context.Context) error {
	cfg, err := config.Load()
	if err != nil {
		return err
	}
	if err := Configured(cfg); err != nil {
		return err
	}
	if service.Stopped(cfg.Home) {
		return errStoppedOnPurpose
	}
	if err := cfg.Create(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, fmt.Errorf("the bridge did not start in time: see %s", cfg.Logs))
	defer cancel()
	unlock, err := files.Lock(ctx, filepath.Join(cfg.State, "start.lock"))
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer unlock()
	if control.Running(cfg.State) {
		return nil
	}
	return launch(ctx, cfg.Paths, cfg.Programs())
}

func launch(ctx context.Context, paths config.Paths, programs map[string]string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	// This gets what cannot reach the log: why the daemon would not start, or a panic.
	output, err := os.OpenFile(filepath.Join(paths.Logs, "start.log"), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	cmd := exec.Command(self, "broker", "--"+Flag)
	cmd.Dir, cmd.Stderr = paths.Home, output
	cmd.Env = append(environment(os.Environ(), programs), "BRIDGE_HOME="+paths.Home)
	process, err := proc.Detach(cmd)
	if err = errors.Join(err, output.Close()); err != nil {
		return fmt.Errorf("cannot start the bridge: %w", err)
	}
	for {
		alive := process.Alive()
		switch {
		case control.Running(paths.State):
			return nil
		case !alive:
			said, _ := os.ReadFile(output.Name()) // without it, the log is the next best thing
			reason := strings.TrimPrefix(strings.TrimSpace(string(said)), "bridge: ")
			return fmt.Errorf("the bridge did not start: %s", cmp.Or(reason, "see "+paths.Logs))
		case !backoff.Sleep(ctx, startCheck):
			return context.Cause(ctx)
		}
	}
}
