// Package daemon wires the mechanisms together, and starts and stops them in order.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"bridge/host/access"
	"bridge/host/api"
	"bridge/host/backoff"
	"bridge/host/chat"
	"bridge/host/config"
	"bridge/host/console"
	"bridge/host/control"
	"bridge/host/duration"
	"bridge/host/idle"
	"bridge/host/inbox"
	"bridge/host/logs"
	"bridge/host/outbox"
	"bridge/host/policy"
	"bridge/host/proc"
	"bridge/host/runs"
	"bridge/host/store"
	"bridge/host/telegram"
)

// Options say how to run a daemon.
type Options struct {
	Config  *config.Config
	Version string
	// Lock is held by the caller. Its folder keeps this daemon's database and contact.
	Lock *Lock
	// Terminal, if set, also gets warnings and errors.
	Terminal io.Writer
	// Console, if set, stands in for Telegram. Such a daemon may run beside the real one, and leaves shared things to it.
	Console *console.Console
	// Ready, if set, is called once everything has started.
	Ready func(*Daemon)
}

// Daemon is the running bridge.
type Daemon struct {
	Options
	api.Services
	telegram telegram.API
	log      *slog.Logger
	started  time.Time
	registry *proc.Registry
	scripts  *policy.Scripts
	memory   *idle.Trimmer
	poller   *telegram.Poller
	control  *control.Server
	deaf     bool // see holdWhileDeaf; only the poller's goroutine uses it

	ctx     context.Context
	stop    context.CancelCauseFunc
	tasks   sync.WaitGroup
	closers []func() // run last to first, once the tasks have ended

	// Features add to these while they are set up.
	loops    []func(ctx context.Context)
	reloaded []func(*policy.Generation)
	finished []func(runs.Info, runs.Result)
	pruners  []func(before time.Time) error // remove what is older than the retention setting
	pages    map[string]http.Handler        // served beside the dashboard, by pattern; each checks a key of its own
	needed   []func() bool                  // whether something is pending that a daemon must stay up for
}

// features are set up in this order, after the core and before the first event is handled.
var features = []func(*Daemon) error{
	(*Daemon).setUpCalls,
	(*Daemon).setUpMenu,
	(*Daemon).setUpSessions,
	(*Daemon).setUpUnattended,
	(*Daemon).setUpCapture,
	(*Daemon).setUpSchedule,
	(*Daemon).setUpPresence,
	(*Daemon).setUpBuilds,
	(*Daemon).setUpUsage,
	(*Daemon).setUpUpkeep,
}

// Run runs the bridge until ctx ends or it is told to stop. What is unfinished then is handled at the next start.
func Run(ctx context.Context, options Options) error {
	d := &Daemon{Options: options, started: time.Now(), pages: map[string]http.Handler{}}
	d.ctx, d.stop = context.WithCancelCause(ctx)
	defer d.close()
	if err := d.open(); err != nil {
		return err
	}
	for _, setUp := range features {
		if err := setUp(d); err != nil {
			return err
		}
	}
	if err := d.start(); err != nil {
		return err
	}
	<-d.ctx.Done()
	d.log.Info("stopping")
	if err := context.Cause(d.ctx); ctx.Err() == nil && !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// Stop asks the daemon to end.
func (d *Daemon) Stop() { d.stop(nil) }

func (d *Daemon) close() {
	d.Stop()
	d.tasks.Wait()
	for _, closer := range slices.Backward(d.closers) {
		closer()
	}
}

func (d *Daemon) onClose(closer func()) { d.closers = append(d.closers, closer) }

// dir returns a path in this daemon's state folder.
func (d *Daemon) dir(name string) string { return filepath.Join(d.Lock.Dir, name) }

func (d *Daemon) open() (err error) {
	cfg := d.Config
	options := []logs.Option{logs.WithLevel(slog.LevelDebug)} // for bridge.log.debug
	if d.Terminal != nil {
		options = append(options, logs.WithTerminal(d.Terminal))
	}
	logDir, bot := cfg.Logs, cfg.BotID()
	if d.Console != nil {
		d.telegram, bot = d.Console, console.Bot
		logDir = filepath.Join(logDir, "console") // two processes cannot rotate one file
	} else {
		client := telegram.NewClient(cfg.APIURL, cfg.Token, cfg.Redact)
		d.telegram = client
		d.onClose(client.Close)
	}
	log := logs.Open(logDir, cfg.Redact, options...)
	d.log, d.pruners = log.Main, append(d.pruners, log.Prune)
	d.onClose(func() { _ = log.Close() })

	if d.DB, err = store.Open(d.Lock.Dir, d.log); err != nil {
		return err
	}
	d.onClose(func() { _ = d.DB.Close() })
	d.memory = idle.NewTrimmer()
	d.onClose(d.memory.Stop)
	d.Access, d.Status, d.Pause = access.New(cfg), d.status, d.pause
	d.Inbox = inbox.New(inbox.Config{
		DB: d.DB, Access: d.Access, Log: d.log, Messages: log.Messages, Arrived: d.arrived,
		DropFloods: func(match func(chat.Place, int64) bool) int { return d.Outbox.DropFloods(match) },
		Handle: func(job *inbox.Job) error {
			defer d.memory.Worked()
			return d.scripts.Handle(job)
		},
	})
	env := api.Env{Config: cfg, Log: d.log, Now: time.Now, Services: &d.Services}
	if d.scripts, err = policy.Open(d.ctx, env, d.dir("last-good-lua")); err != nil {
		return fmt.Errorf("the shipped scripts do not load: %w", err)
	}
	d.Outbox, err = outbox.Open(outbox.Config{
		DB: d.DB, API: d.telegram, Bot: bot, Spool: d.dir("spool"), Redact: cfg.Redact, Log: d.log, Messages: log.Messages,
		Refused: func(r outbox.Refusal) { d.post(inbox.Event{Name: api.RefusedEvent, Place: r.Place, Data: r}) },
	})
	if err != nil {
		return err
	}
	d.onClose(func() { d.Outbox.Close(5 * time.Second) })
	if err := d.openRuns(); err != nil {
		return err
	}
	d.poller = telegram.NewPoller(telegram.PollConfig{
		API: d.telegram, Wait: pollWait(cfg), Log: d.log, Commit: d.commit, Report: d.watchPolling(),
	})
	return nil
}

func (d *Daemon) openRuns() (err error) {
	if d.control, err = control.Listen(func(key string) bool { return d.Runs.ByKey(key) != nil }, d.Config.Redact); err != nil {
		return err
	}
	d.onClose(d.control.Close)
	d.registry = proc.NewRegistry(d.dir("processes"))
	if ended := d.registry.Sweep(); ended > 0 {
		d.log.Info("ended the processes left by a crash", "count", ended)
	}
	if err := os.RemoveAll(d.dir("agents")); err != nil {
		d.log.Warn("cannot remove the files of earlier agents", "error", err)
	}
	d.Runs, err = runs.Open(runs.Config{
		Config: d.Config, DB: d.DB, Log: d.log, Registry: d.registry, Scratch: d.dir("agents"), Files: d.downloads(),
		Measured: d.runMeasured, Finished: d.runFinished,
		Env: sync.OnceValue(func() []string { return append(d.Config.ChildEnv(), control.AddrVar+"="+d.control.Addr()) }),
	})
	d.onClose(d.Runs.Close)
	return err
}

// pollWait is how long Telegram may hold a poll. Some proxies cut a quiet connection sooner than the default.
func pollWait(cfg *config.Config) time.Duration {
	if wait, err := duration.Parse(cfg.Get("TELEGRAM_POLL_SECONDS"), time.Second); err == nil && wait >= time.Second {
		return min(wait, 50*time.Second).Truncate(time.Second)
	}
	return 30 * time.Second
}

func (d *Daemon) start() error {
	d.onClose(d.Inbox.Close)
	d.loaded(d.scripts.Current())
	if err := d.Inbox.Resume(); err != nil {
		return err
	}
	if err := d.scripts.Problem(); err != nil {
		d.scriptsBroken(err)
	}
	d.post(inbox.Event{Name: api.StartEvent, From: inbox.Owner, Data: api.Start{Version: d.Version}})
	d.tasks.Go(func() { d.poller.Run(d.ctx) })
	d.tasks.Go(func() { d.stop(d.control.Serve(d.ctx, d.Lock.Dir)) })
	d.tasks.Go(func() {
		if err := d.scripts.Watch(d.ctx, d.loaded, d.scriptsBroken); err != nil {
			d.log.Error("scripts will not reload", "error", err)
		}
	})
	for _, loop := range d.loops {
		d.tasks.Go(func() { loop(d.ctx) })
	}
	d.log.Info("started", "version", d.Version, "pid", os.Getpid())
	if d.Ready != nil {
		d.Ready(d)
	}
	return nil
}

func (d *Daemon) loaded(g *policy.Generation) {
	d.log.Info("scripts loaded", "generation", g.Number)
	d.memory.Worked()
	d.Access.Share(g.Share)
	for _, reloaded := range d.reloaded {
		reloaded(g)
	}
}

func (d *Daemon) scriptsBroken(err error) {
	d.log.Warn("the scripts do not load, so the last good ones stay in use", "error", err)
	d.post(api.ScriptError(err, true))
}

// post hands an event to the scripts, if any of them listens.
func (d *Daemon) post(event inbox.Event) {
	if slices.Contains(d.scripts.Current().Events, event.Name) {
		d.Inbox.Post(event)
	}
}

func (d *Daemon) runMeasured(run runs.Info, result runs.Result) {
	for _, finished := range d.finished {
		finished(run, result)
	}
}

func (d *Daemon) runFinished(run runs.Info, result runs.Result) {
	d.log.Info("run finished", "event", run.Event, "route", run.Route, "code", result.Code, "seconds", result.Seconds)
	// A handler of this event that starts a run must not wake itself for ever.
	if run.Route != api.RunFinishedEvent {
		d.post(inbox.Event{Name: api.RunFinishedEvent, From: run.From, Place: run.Place, Data: api.RunFinished{Info: run, Result: result}})
	}
}

// Idle reports whether nothing is being handled or waits to be sent.
func (d *Daemon) Idle() bool {
	pending := d.Inbox.Pending()
	// What a finished handler said reaches the outbox with the next commit.
	_ = d.DB.CatchUp()
	unsent, _, _ := d.Outbox.Backlog()
	return pending == 0 && unsent == 0 && d.Inbox.Pending() == 0
}

// StopWhenCaughtUp stops the daemon once it has answered what Telegram holds, or after a few seconds.
func (d *Daemon) StopWhenCaughtUp() {
	ctx, cancel := context.WithTimeout(d.ctx, 5*time.Second)
	defer cancel()
	d.await(ctx, func() bool { return d.poller.Health().State == telegram.Healthy && d.Idle() })
	d.Stop()
}

func (d *Daemon) await(ctx context.Context, done func() bool) {
	for !done() && backoff.Sleep(ctx, 20*time.Millisecond) {
	}
}

func (d *Daemon) status() api.Status {
	s := api.Status{
		Version: d.Version, PID: os.Getpid(), Started: d.started, Paused: d.Runs.Paused(),
		Polling: d.poller.Health(), Runs: d.Runs.List(), Generation: d.scripts.Current().Number,
		Goroutines: runtime.NumGoroutine(),
	}
	inLine, parked, trouble := d.Outbox.Backlog()
	if s.Unsent, s.Parked = inLine+parked, parked; trouble != nil {
		s.SendError = trouble.Error()
	}
	if err := d.scripts.Problem(); err != nil {
		s.ScriptError = d.Config.Redact(err.Error())
	}
	return s
}
