// Package daemon wires the mechanisms together, and starts and stops them in order.
package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/builds"
	"bridge/host/agent/engines"
	"bridge/host/agent/quota"
	"bridge/host/agent/runs"
	"bridge/host/agent/snapshot"
	"bridge/host/agent/trial"
	"bridge/host/chat/console"
	"bridge/host/chat/inbox"
	"bridge/host/chat/telegram"
	"bridge/host/config"
	"bridge/host/control"
	"bridge/host/daemon/core"
	"bridge/host/ops/backup"
	"bridge/host/ops/logs"
	"bridge/host/remote/member"
	"bridge/host/script/api"
	"bridge/host/script/loader"
	"bridge/host/store"
	"bridge/host/sys/backoff"
	"bridge/host/sys/duration"
	"bridge/host/sys/fault"
	"bridge/host/sys/proc"
	"bridge/host/sys/sandbox"
	"bridge/host/sys/wake"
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
	// Ready, if set, is called once everything has started, and again after each change of settings.
	Ready func(*Daemon)
	// Replaced, if set, reports whether a newer program is ready to take over. See ErrReplaced.
	Replaced func(context.Context) (bool, error)
}

// Daemon is the running bridge.
type Daemon struct {
	api.Services
	lock         *Lock
	version      string
	console      *console.Console
	started      time.Time
	scripts      *loader.Scripts
	poller       *telegram.Poller
	control      *control.Server
	member       *member.Member // nil unless this computer serves a hub
	menuDue      wake.Signal
	menuProjects sync.Map    // by chat, the folder of the project that answered last
	trim         *time.Timer // gives memory back once the daemon has gone quiet, since no collection would come then

	renewal  *renewal
	renewDue wake.Signal

	ctx     context.Context
	stop    context.CancelCauseFunc
	tasks   sync.WaitGroup
	closers []func() // run last to first, once the tasks have ended

	// Features add to these while they are set up.
	schemas  map[string]reflect.Type // the arguments of each call that a run can make
	calls    map[string]guestCall    // the same calls, for the runs on other computers
	loops    []func(ctx context.Context)
	reloaded []func(*loader.Generation)
	pruners  []func(before time.Time) error // remove what is older than the retention setting
	pages    map[string]http.Handler        // served beside the dashboard, by pattern; each checks a key of its own
	needed   []func() bool                  // whether something is pending that a daemon must stay up for
}

// runOnce is the life of one daemon, with one set of settings.
func runOnce(ctx context.Context, options Options, r *renewal) error {
	options = forMember(options)
	d := &Daemon{
		lock: options.Lock, version: options.Version, console: options.Console, started: time.Now(),
		pages: map[string]http.Handler{}, schemas: map[string]reflect.Type{}, calls: map[string]guestCall{}, renewal: r, renewDue: wake.New(),
	}
	d.ctx, d.stop = context.WithCancelCause(ctx)
	defer d.close()
	if err := d.open(options); err != nil {
		return err
	}
	d.setUpCalls()
	d.setUpMenu()
	d.setUpSessions()
	d.setUpCapture()
	d.setUpMemory()
	d.setUpPresence()
	d.setUpUpkeep()
	d.setUpRenewal()
	if err := errors.Join(d.setUpSchedule(), d.setUpDashboard(), d.setUpComputers()); err != nil {
		return err
	}
	if err := d.start(); err != nil {
		return err
	}
	if options.Ready != nil {
		options.Ready(d)
	}
	<-d.ctx.Done()
	d.Log.Info("stopping")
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
func (d *Daemon) dir(name string) string { return filepath.Join(d.lock.Dir, name) }

// outside is the part of what the core is given that needs nothing opened.
func (d *Daemon) outside(cfg *config.Config) core.Outside {
	return core.Outside{
		Config: cfg, Dir: d.lock.Dir, Bot: cfg.BotID(), Decode: telegram.Decode, Quiet: inbox.Quiet,
		Engine: engines.New(cfg.Programs(), cfg.ProbeEnv(), cfg.State), Registry: proc.NewRegistry(d.dir("processes")),
		Files: d.downloads(cfg), Scripts: busyScripts{d}, Attended: d.console != nil,
		Snapshots: snapshot.Shelf{Dir: d.dir("snapshots"), Home: cfg.Home},
		Host: runs.Host{
			Env: sync.OnceValue(cfg.ChildEnv), Addr: func() string { return d.control.Addr() },
			Schema:  func(profile, call string) json.RawMessage { return schemaOf(d.schemas[call], profile) },
			Prepare: func(run *runs.Active) func() { return d.Capture.Prepare(run) },
			Sandbox: func() (*agent.Sandbox, error) { return agent.FindSandbox(cfg) },
			Awake:   d.keepAwake(),
		},
		Site: builds.Processes{Config: cfg, Dir: d.lock.Dir, Closing: d.ctx},
		Measured: func(run runs.Info, result runs.Result) {
			d.noteForMenu(run)
			d.Meter.Record(result.Limits, run.Started.Add(time.Duration(result.Seconds*float64(time.Second))))
		},
	}
}

// open opens the logs, the database, the scripts and the core, and clears away what an earlier daemon left.
func (d *Daemon) open(options Options) (err error) {
	cfg := options.Config
	outside, logDir := d.outside(cfg), cfg.Logs
	if d.console != nil {
		outside.Telegram, outside.Bot = d.console, console.Bot
		if !cfg.Joined {
			logDir = filepath.Join(logDir, "console") // two processes cannot rotate one file
		}
	} else {
		client := telegram.NewClient(cfg.APIURL, cfg.Token, cfg.Redact)
		outside.Telegram = client
		d.onClose(client.Close)
	}
	log := logs.Open(logDir, cfg.Redact, options.Terminal)
	outside.Log, outside.Messages, d.pruners = log.Main, log.Messages, append(d.pruners, log.Prune)
	d.onClose(func() { _ = log.Close() })

	if outside.DB, err = store.Open(d.lock.Dir, log.Main); err != nil {
		return err
	}
	d.onClose(func() { _ = outside.DB.Close() })
	if from, err := backup.FollowMove(outside.DB, cfg.Home); err != nil {
		return fmt.Errorf("cannot note where the home is: %w", err)
	} else if from != "" {
		log.Main.Info("the home has moved, and the stored paths with it", "from", from)
	}
	d.trim = time.AfterFunc(quiet, func() {
		debug.FreeOSMemory()
		debug.FreeOSMemory() // pools give up what they hold only at the second collection
	})
	d.onClose(func() { d.trim.Stop() })
	env := api.Env{Config: cfg, Log: log.Main, Now: time.Now, Services: &d.Services}
	if d.scripts, err = loader.Open(d.ctx, env, d.dir("last-good-lua")); err != nil {
		return fmt.Errorf("the shipped scripts do not load: %w", err)
	}
	if d.control, err = control.Listen(func(key string) bool { return d.Runs.ByKey(key) != nil }, cfg.Redact); err != nil {
		return err
	}
	d.onClose(d.control.Close)
	if ended := outside.Registry.Sweep(); ended > 0 {
		log.Main.Info("ended the processes left by a crash", "count", ended)
	}
	sandbox.Sweep(agent.LitterNotes(cfg.Home))
	if err := errors.Join(os.RemoveAll(d.dir("agents")), os.RemoveAll(outside.Files)); err != nil {
		log.Main.Warn("cannot remove the files of an earlier daemon", "error", err)
	}
	d.Status, d.Meter = d.status, &quota.Meter{Engine: outside.Engine, State: cfg.State, DB: outside.DB, Now: time.Now, Scanned: d.worked}
	d.poller = telegram.NewPoller(telegram.PollConfig{
		API: outside.Telegram, Wait: pollWait(cfg), Log: log.Main, Commit: d.commit, Report: d.watchPolling(outside.DB),
	})
	if err := d.openComputers(&outside); err != nil {
		return err
	}
	d.onClose(d.Close)
	return d.Open(d.ctx, outside)
}

// quiet is how long after its last work the daemon gives memory back.
const quiet = 5 * time.Second

func (d *Daemon) worked() { d.trim.Reset(quiet) }

// busyScripts gives the core the scripts, and restarts the timer that frees memory after each job.
type busyScripts struct{ *Daemon }

func (s busyScripts) Handle(job *inbox.Job) error {
	defer s.worked()
	if s.member != nil {
		return s.member.Handle(job)
	} else if job.Data == nil && job.ByOwner() { // a message or a press
		s.Computers.OwnerWrote()
	}
	return s.scripts.Handle(job)
}

func (s busyScripts) Listens(event string) bool {
	return s.member == nil && slices.Contains(s.scripts.Current().Events, event)
}

func (s busyScripts) Setting(name string, dest any) bool {
	return s.scripts.Current().Setting(name, dest)
}

// pollWait is how long Telegram may hold a poll. Some proxies cut a quiet connection sooner than the default.
func pollWait(cfg *config.Config) time.Duration {
	if wait, err := duration.Parse(cfg.Get("TELEGRAM_POLL_SECONDS"), time.Second); err == nil && wait >= time.Second {
		return min(wait, 50*time.Second).Truncate(time.Second)
	}
	return 30 * time.Second
}

func (d *Daemon) start() error {
	d.onClose(d.Inbox.Close) // no handler outlasts a feature
	d.loaded(d.scripts.Current())
	if err := d.Resume(); err != nil {
		return err
	}
	if err := d.scripts.Problem(); err != nil {
		d.scriptsBroken(err)
	}
	if !d.renewal.reopened {
		d.Post(inbox.Event{Name: api.StartEvent, From: inbox.Owner, Data: api.Start{Version: d.version}})
	}
	d.tasks.Go(func() { d.poller.Run(d.ctx) })
	d.tasks.Go(func() { d.stop(d.control.Serve(d.ctx, d.lock.Dir)) })
	d.tasks.Go(func() {
		if err := d.scripts.Watch(d.ctx, d.loaded, d.scriptsBroken); err != nil {
			d.Log.Error("scripts will not reload", "error", err)
		}
	})
	for _, loop := range d.loops {
		d.tasks.Go(func() { loop(d.ctx) })
	}
	d.Log.Info("started", "version", d.version, "pid", os.Getpid())
	return nil
}

func (d *Daemon) loaded(g *loader.Generation) {
	d.Log.Info("scripts loaded", "generation", g.Number)
	d.worked()
	d.Runs.Schedule()
	for _, reloaded := range d.reloaded {
		reloaded(g)
	}
}

// reloads returns a signal that is sent whenever the scripts have loaded.
func (d *Daemon) reloads() wake.Signal {
	signal := wake.New()
	d.reloaded = append(d.reloaded, func(*loader.Generation) { signal.Send() })
	return signal
}

func (d *Daemon) scriptsBroken(err error) {
	d.Log.Warn("the scripts do not load, so the last good ones stay in use", "error", err)
	d.Post(api.ScriptError(err, true))
}

// Idle reports whether nothing is being handled or waits to be sent.
func (d *Daemon) Idle() bool {
	pending, unsent, _ := d.backlog()
	return pending == 0 && unsent == 0
}

// backlog counts the events that are being handled and the calls that wait to be sent, and misses none that passes
// from the one to the other meanwhile. trouble is why sending fails, if it does.
func (d *Daemon) backlog() (pending, unsent int, trouble error) {
	pending = d.Inbox.Pending()
	_ = d.DB.CatchUp() // what a finished handler said reaches the outbox with the next commit
	unsent, _, trouble = d.Outbox.Backlog()
	return max(pending, d.Inbox.Pending()), unsent, trouble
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
		Version: d.version, PID: os.Getpid(), Started: d.started, Paused: d.Runs.Paused(),
		Polling: d.poller.Health(), Runs: d.Runs.List(), Generation: d.scripts.Current().Number,
		Goroutines: runtime.NumGoroutine(),
	}
	inLine, parked, trouble := d.Outbox.Backlog()
	if s.Unsent, s.Parked = inLine+parked, parked; trouble != nil {
		s.SendError = trouble.Error()
	}
	if _, err := d.Host.Sandbox(); err != nil {
		s.NoSandbox = fault.Code(err)
	} else if slices.ContainsFunc(d.Engine.Known(), func(e agent.Engine) bool { return trial.Doubted(d.Config.Home, e) }) {
		s.NoSandbox = "agent"
	}
	if err := d.scripts.Problem(); err != nil {
		s.ScriptError = d.Config.Redact(err.Error())
	}
	return s
}
