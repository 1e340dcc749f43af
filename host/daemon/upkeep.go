package daemon

import (
	"context"
	"errors"
	"time"

	"bridge/host/chat/inbox"
	"bridge/host/control"
	"bridge/host/script/api"
	"bridge/host/sys/backoff"
	"bridge/host/sys/duration"
)

const upkeepEvery = 24 * time.Hour

// upkeepRecord is when the stored data was last looked after, and under which setting.
type upkeepRecord struct {
	At   time.Time `json:"at"`
	Days float64   `json:"days"`
}

func (d *Daemon) setUpUpkeep() {
	serveUser(d, "stop", func(context.Context, none) (none, error) {
		d.Stop()
		return none{}, nil
	})
	reloaded := d.reloads()
	d.loops = append(d.loops, d.stopOnDamage, func(ctx context.Context) { d.keepUp(ctx, reloaded) })
}

// keepUp looks after the stored data once a day, and when the retention setting changes.
func (d *Daemon) keepUp(ctx context.Context, reloaded <-chan struct{}) {
	var last upkeepRecord
	if _, err := state.Get(d.DB, "upkeep", &last); err != nil {
		d.Log.Error("cannot read when old data was last removed", "error", err)
	}
	for {
		if since, days := time.Since(last.At), d.retentionDays(); since < 0 || since >= upkeepEvery || days > 0 && days != last.Days {
			last = upkeepRecord{At: time.Now().Round(0), Days: days} // the wall clock, which goes on in sleep
			if err := d.tidy(ctx, days); ctx.Err() != nil {
				return
			} else if err != nil {
				d.Log.Warn("cannot remove all old data", "error", err)
			}
			d.DB.Queue(state.Set("upkeep", last), nil)
		}
		select {
		case <-ctx.Done():
			return
		case <-reloaded:
		case <-time.After(time.Until(last.At.Add(upkeepEvery))):
		}
	}
}

// retentionDays is 0 for keeping everything. So it is while the scripts are broken, since they may ask for longer.
func (d *Daemon) retentionDays() (days float64) {
	if d.scripts.Problem() == nil {
		days = duration.OfSetting(d.scripts.Current().Settings["retention_days"], duration.Day).Hours() / 24
	}
	return days
}

func (d *Daemon) tidy(ctx context.Context, days float64) error {
	defer d.worked()
	if err := d.DB.Check(ctx); err != nil || days <= 0 {
		return err
	}
	removed, err := d.prune(ctx, days)
	if removed > 0 {
		d.Log.Info("removed old data", "rows and files", removed)
	}
	return err
}

// stopOnDamage leaves new messages with Telegram rather than trust them to a damaged database.
func (d *Daemon) stopOnDamage(ctx context.Context) {
	select {
	case <-ctx.Done():
	case damage := <-d.DB.Damaged():
		// The notice goes through that same database, so it may fail.
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		if _, err := d.Inbox.Deliver(ctx, inbox.Event{Name: api.DamagedEvent, From: inbox.Owner, Data: api.Damaged{Error: damage.Error()}}); err != nil {
			d.Log.Warn("cannot tell the owner that the database is damaged", "error", err)
		}
		d.stop(damage)
	}
}

// Shutdown asks the daemon of a state folder to stop, and waits until its process has ended. None running is no error.
func Shutdown(ctx context.Context, dir string) error {
	contact, err := control.Find(dir)
	if err == nil {
		err = control.Call(ctx, dir, "stop", nil, nil)
	}
	// A daemon that is stopping may hang up before it answers.
	if err != nil && !errors.Is(err, control.ErrNotRunning) && !errors.Is(err, control.ErrLost) {
		return err
	}
	for contact.Process.Alive() {
		if !backoff.Sleep(ctx, 20*time.Millisecond) {
			return ctx.Err()
		}
	}
	return nil
}
