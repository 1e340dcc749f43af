package daemon

import (
	"context"
	"errors"
	"time"

	"bridge/host/agent"
	"bridge/host/capture"
	"bridge/host/control"
	"bridge/host/directives"
	"bridge/host/hooks"
	"bridge/host/keyboard"
	"bridge/host/outbox"
	"bridge/host/runs"
	"bridge/host/telegram"
)

func (d *Daemon) setUpUnattended() error {
	d.setUpDirectives()
	d.setUpKeyboard()
	d.Relay = &hooks.Relay{Inbox: d.Inbox, Delivered: d.Outbox.Delivered}
	d.pruners = append(d.pruners, hooks.Debts{StateDir: d.Lock.Dir}.Prune)
	control.Handle(d.control, "hook.prompt", control.UserOnly,
		func(ctx context.Context, _ control.Caller, prompt hooks.Prompt) (*agent.Decision, error) {
			if s := d.status(); s.Polling.Error != "" || s.SendError != "" {
				return nil, nil // the question or its answer would not arrive
			}
			return d.Relay.Ask(ctx, prompt), nil
		})
	return nil
}

func (d *Daemon) setUpDirectives() {
	d.Directives = directives.Book{Path: d.Config.Directives, StateDir: d.Config.State}
	serve(d, "directives", func(ctx context.Context, _ *runs.Active, request directives.Request) ([]directives.Entry, error) {
		return d.Directives.Serve(ctx, request)
	})
}

func (d *Daemon) setUpKeyboard() {
	d.Keyboard = keyboard.New(keyboard.Config{
		Paths: d.Config.Paths, DB: d.DB, Inbox: d.Inbox, Runs: d.Runs, Log: d.log, Now: time.Now,
		Capture:  func() *capture.Desk { return d.Capture },
		Patience: func() time.Duration { return d.scripts.Current().Duration("keyboard_minutes", time.Minute) },
	})
	d.loops = append(d.loops, d.Keyboard.Watch)
	d.needed = append(d.needed, d.Keyboard.Busy)
	d.pruners = append(d.pruners, d.Keyboard.Prune)
	control.Handle(d.control, "keyboard.offer", control.UserOnly, func(ctx context.Context, _ control.Caller, _ none) ([]keyboard.Parcel, error) {
		d.catchUp(ctx)
		return d.Keyboard.Offer(), nil
	})
	control.Handle(d.control, "keyboard.take", control.UserOnly, func(_ context.Context, _ control.Caller, parcels []keyboard.Parcel) ([]int64, error) {
		return d.Keyboard.Take(parcels)
	})
	control.Handle(d.control, "keyboard.taken", control.UserOnly, func(context.Context, control.Caller, none) ([]keyboard.Message, error) {
		return d.Keyboard.Unanswered()
	})
	control.Handle(d.control, keyboard.ReplyMethod, control.UserOnly, d.keyboardReply)
}

// catchUp gives a daemon that was started for this call a moment to fetch and route what Telegram holds.
func (d *Daemon) catchUp(ctx context.Context) {
	ctx, cancel := context.WithDeadline(ctx, d.started.Add(3*time.Second))
	defer cancel()
	d.await(ctx, func() bool {
		return d.poller.Health().State == telegram.Healthy && d.Inbox.Pending() <= len(d.Runs.List())
	})
}

// keyboardReply returns why the reply is stored and not yet sent, if it is.
func (d *Daemon) keyboardReply(ctx context.Context, _ control.Caller, answer keyboard.Answer) (delay string, err error) {
	err = d.Keyboard.Answer(ctx, answer, func(event int64) error {
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		err := d.Outbox.Delivered(ctx, event)
		if errors.Is(err, outbox.ErrDelayed) {
			delay, err = d.Config.Redact(err.Error()), nil
		}
		return err
	})
	return delay, err
}
