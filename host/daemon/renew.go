package daemon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"bridge/host/agent/runs"
	"bridge/host/chat/access"
	"bridge/host/chat/inbox"
	"bridge/host/chat/telegram"
	"bridge/host/config"
	"bridge/host/ops/web"
	"bridge/host/script"
	"bridge/host/script/api"
	"bridge/host/sys/backoff"
)

// ErrReplaced means that the daemon has ended to make way for a newer program, which the caller must start.
var ErrReplaced = errors.New("the program has been replaced")

// Run runs the bridge until ctx ends or it is told to stop. What is unfinished then is handled at the next start.
// To take up an edit of .env it closes everything and opens it again, so that no part has to follow changes by itself.
func Run(ctx context.Context, options Options) error {
	for reopened := false; ; reopened = true {
		r := &renewal{reopened: reopened, settings: options.Config, replaced: options.Replaced}
		switch err := runOnce(ctx, options, r); {
		case ctx.Err() != nil && (reopened || err == nil):
			return nil
		case err != nil || !r.stopped:
			return err
		case r.moving:
			return ErrReplaced
		}
		options.Config = r.settings
	}
}

// renewal stops a daemon whose settings or program have changed, at a moment when that interrupts nothing.
type renewal struct {
	reopened bool // this process has had a daemon before
	replaced func(context.Context) (bool, error)

	mu       sync.Mutex
	settings *config.Config // the last good ones
	problem  string         // why .env is not those

	stopped, moving bool // read once the daemon has closed
}

func (d *Daemon) setUpRenewal() {
	if d.console != nil && !d.Config.Joined {
		return
	}
	serveUser(d, "access.reload", func(ctx context.Context, _ none) (none, error) { return none{}, d.readSettings(ctx) })
	d.loops = append(d.loops, d.renewWhenDue, func(ctx context.Context) {
		read := func() { _ = d.readSettings(ctx) } // the owner is told
		if err := script.Watch(ctx, d.Config.Env, read, read); err != nil {
			d.Log.Error("changes to .env will need a restart", "error", err)
		}
	})
}

// readSettings takes what .env now says, or tells the owner once why not. Who is obeyed changes at once.
func (d *Daemon) readSettings(ctx context.Context) error {
	r := d.renewal
	r.mu.Lock()
	defer r.mu.Unlock()
	cfg, err := config.Load()
	if err == nil {
		err = usable(ctx, cfg, r.settings)
	}
	if err != nil {
		if problem := d.Config.Redact(err.Error()); problem != r.problem && ctx.Err() == nil {
			r.problem = problem
			d.Log.Warn(".env cannot be used, so the last good settings stay", "error", err)
			d.Post(inbox.Event{Name: api.SettingsErrorEvent, From: inbox.Owner, Data: api.SettingsError{Error: problem}})
		}
		return err
	}
	changed := r.settings.Changed(cfg)
	if r.settings, r.problem = cfg, ""; len(changed) > 0 {
		d.Log.Info("settings changed", "keys", changed)
		d.Access.Replace(forMember(Options{Config: cfg}).Config)
		d.Runs.End(runs.CodeTaken, func(run runs.Info) bool { return run.From != 0 && !d.Access.Allows(run.Chat, run.From) })
		d.loaded(d.scripts.Current())
		d.renewDue.Send()
	}
	if err := cfg.KeepAsGood(); err != nil {
		d.Log.Warn("cannot keep a copy of the settings", "error", err)
	}
	return nil
}

// usable refuses settings that read well, and with which the bot would yet fall silent or lose its dashboard.
func usable(ctx context.Context, cfg, before *config.Config) error {
	if !cfg.Complete() {
		return fmt.Errorf("%s names no bot or no owner", cfg.Env)
	} else if _, err := web.ParseAddr(cfg.WebAddr); err != nil && cfg.WebAddr != before.WebAddr {
		return err
	} else if cfg.Joined || cfg.Token == before.Token && cfg.APIURL == before.APIURL {
		return nil
	}
	client := telegram.NewClient(cfg.APIURL, cfg.Token, cfg.Redact)
	defer client.Close()
	// An outage says nothing against a new token.
	if _, err := telegram.Identify(ctx, client); err != nil && (cfg.APIURL != before.APIURL || telegram.AsError(err).BadToken()) {
		return fmt.Errorf("the new TELEGRAM_BOT_TOKEN or TELEGRAM_API_URL does not work: %w", err)
	}
	return nil
}

// renewWhenDue looks after each poll and each edit, so it adds no wake-up to an idle daemon.
func (d *Daemon) renewWhenDue(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-d.renewDue:
		}
		for d.outdated(ctx) {
			if ctx.Err() == nil && d.resting() {
				d.renewal.stopped = true
				d.Stop()
			}
			if !backoff.Sleep(ctx, 250*time.Millisecond) {
				return
			}
		}
	}
}

// appliedAtOnce are the settings that need no new daemon: the access list, and those that each command reads for itself.
var appliedAtOnce = []string{access.Key, "TELEGRAM_ASK_TIMEOUT", "TELEGRAM_LISTEN_TIMEOUT", "TELEGRAM_SESSION", "TELEGRAM_NO_BROKER"}

func (d *Daemon) outdated(ctx context.Context) bool {
	r := d.renewal
	r.mu.Lock()
	edited := slices.ContainsFunc(d.Config.Changed(r.settings), func(key string) bool { return !slices.Contains(appliedAtOnce, key) })
	broken := r.problem != "" // a new program would read .env itself
	r.mu.Unlock()
	if r.moving = false; r.replaced != nil && !broken {
		var err error
		if r.moving, err = r.replaced(ctx); err != nil {
			d.Log.Warn("the program has been replaced, but this one stays in use", "error", err)
		}
	}
	return edited || r.moving
}

// resting reports whether all that is unfinished goes on after a stop as if there had been none: builds, messages that
// wait for a run, and sends that are failing anyway.
func (d *Daemon) resting() bool {
	waiting := map[int64]bool{}
	for _, run := range d.Runs.List() {
		if run.Build == 0 && !run.Started.IsZero() {
			return false
		} else if run.Build == 0 {
			waiting[run.Event] = true
		}
	}
	pending, unsent, trouble := d.backlog()
	return pending <= len(waiting) && (unsent == 0 || trouble != nil)
}
