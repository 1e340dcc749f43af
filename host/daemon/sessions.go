package daemon

import (
	"context"
	"slices"
	"time"

	"bridge/host/agent"
	"bridge/host/chat/inbox"
	"bridge/host/chat/telegram"
	"bridge/host/sessions"
	"bridge/host/sys/backoff"
)

// setUpSessions serves the commands of agents and people that the bridge did not start.
func (d *Daemon) setUpSessions() {
	hub := d.Sessions
	hub.Away = func(ctx context.Context) bool {
		state, _ := d.Presence.State(ctx) // the keyboard's part never fails
		return state.Away
	}
	d.loops = append(d.loops, hub.Run, d.Questions.Run, func(ctx context.Context) {
		if err := hub.WatchTray(ctx); err != nil {
			d.Log.Error("turns that end in terminals will not be relayed", "error", err)
		}
	})
	d.pruners = append(d.pruners, hub.Prune, sessions.Debts{StateDir: d.Dir}.Prune, hub.Tray.Prune)
	serve(d, sessions.NotifyMethod, hub.Notify) // a run may speak, and may neither hear nor list a session
	serveUser(d, sessions.WaitMethod, hub.Wait)
	serveUser(d, sessions.ReplyMethod, hub.Reply)
	serveUser(d, sessions.TakenMethod, func(_ context.Context, receipt sessions.Receipt) (none, error) { return none{}, hub.Taken(receipt) })
	serveUser(d, sessions.ListMethod, func(context.Context, none) ([]sessions.Session, error) { return hub.List(), nil })
	serveUser(d, sessions.PromptMethod, d.prompt)
	serveUser(d, "keyboard.offer", func(ctx context.Context, _ none) ([]sessions.Offered, error) {
		d.catchUp(ctx)
		return hub.Offer(d.Capture), nil
	})
	serveUser(d, "keyboard.take", func(_ context.Context, offers []sessions.Offered) ([]int64, error) { return hub.Take(offers) })
	serveUser(d, "keyboard.taken", func(context.Context, none) ([]sessions.Message, error) { return hub.Unanswered(), nil })
}

func (d *Daemon) prompt(ctx context.Context, prompt sessions.Prompt) (*agent.Decision, error) {
	if s := d.status(); s.Polling.Error != "" || s.SendError != "" {
		return nil, nil // the question or its answer would not arrive
	}
	return d.Sessions.Prompt(ctx, prompt)
}

// catchUp gives a daemon that was started for this call a moment to fetch and route what Telegram holds.
func (d *Daemon) catchUp(ctx context.Context) {
	ctx, cancel := context.WithDeadline(ctx, d.started.Add(3*time.Second))
	defer cancel()
	d.await(ctx, func() bool {
		return d.poller.Health().State == telegram.Healthy && d.Inbox.Pending() <= len(d.Runs.List())
	})
}

// StopWhenUnused makes the daemon stop once no session and no message has needed it for a while, and nothing is pending.
func (d *Daemon) StopWhenUnused(idle time.Duration) {
	if d.member != nil {
		d.member.SelfStarted.Store(true)
	}
	idle = max(idle, time.Second) // the command that started it has yet to call
	d.tasks.Go(func() {
		for left := idle; backoff.Sleep(d.ctx, left); {
			if left = idle - time.Since(d.lastUsed()); left > 0 {
				continue
			}
			if left = idle; d.Idle() && len(d.Runs.List()) == 0 && !slices.ContainsFunc(d.needed, func(needed func() bool) bool { return needed() }) {
				d.Log.Info("nothing needs this self-started daemon any more")
				d.Stop()
			}
		}
	})
}

func (d *Daemon) lastUsed() time.Time {
	latest, err := inbox.First(d.DB, inbox.FromTelegram())
	if err != nil {
		d.Log.Error("cannot read when the last message came", "error", err)
	}
	return slices.MaxFunc([]time.Time{latest.Received, d.Sessions.Used()}, time.Time.Compare)
}
