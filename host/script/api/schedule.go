package api

import (
	"cmp"
	"encoding/json"
	"time"

	"bridge/host/chat/inbox"
	"bridge/host/schedule"
	"bridge/host/script"
	"bridge/host/sys/fault"
)

const (
	maxTimerID   = 200
	maxTimerData = 64 << 10
)

type timerOptions struct {
	Handler string           `json:"handler" doc:"The name of a bridge.schedule.handler."`
	At      *time.Time       `json:"at" doc:"When it is due."`
	After   *script.Duration `json:"after" doc:"How long from now it is due, instead of at."`
	Every   *schedule.Repeat `json:"every" doc:"When it is due again and again, instead of at."`
	Data    json.RawMessage  `json:"data,omitempty" doc:"Plain data for the handler, at most 64 KB."`
	ID      string           `json:"id,omitempty" doc:"An id of your own, of up to 200 bytes. It replaces any timer with that id."`
	Chat    int64            `json:"chat,omitempty" doc:"Where the handler's messages go. By default where this event came from."`
	Thread  int64            `json:"thread,omitempty" doc:"A topic in that chat."`
	Always  bool             `json:"always,omitempty" doc:"Fire during a pause too. Otherwise it waits for the pause to end."`
}

var scheduleModule = module("schedule",
	"Timers and cron schedules, which outlast reloads and restarts. After sleep or downtime each fires once, marked late.",
	script.DeclareClass[timerOptions]("TimerOptions", "A timer to set."),
	script.DeclareClass[schedule.Timer]("Timer", "A timer that is still to fire."),
	script.DeclareClass[schedule.Repeat]("Repeat", "When a timer repeats: after a length of time, or at times of day on some days."),
	script.DeclareClass[schedule.Planned]("PlannedCron", "A schedule and its next time."),
	script.DeclareClass[RemindResult]("RemindResult", "What came of a use of `bridge remind`."),
	declare("add", script.Effect, "Stores a timer.\n\nReturns its id. The code is full when 100,000 are set.\n\n"+
		"Handling an event again after a crash sets none twice. "+
		"bridge.schedule.timer also checks the handler's name, and is usually what you want.", addTimer).AtMost(maxMessages),
	declare("cancel", script.Effect, "Removes a timer.\n\nReturns whether it was still to fire. The code is owner_only for someone else's.",
		func(c call, a struct {
			ID string `json:"id" doc:"The timer's id."`
		}) (bool, error) {
			if err := c.mayChangeTimer(a.ID); err != nil {
				return false, err
			}
			return c.Schedule.Cancel(a.ID)
		}),
	declare("pause", script.Effect, "Pauses a repeating timer, or lets it go on from its next time.\n\n"+
		"Returns whether there is such a timer. The code is owner_only for someone else's.",
		func(c call, a struct {
			ID     string `json:"id" doc:"The timer's id."`
			Paused bool   `json:"paused" doc:"Whether it is to be paused."`
		}) (bool, error) {
			if err := c.mayChangeTimer(a.ID); err != nil {
				return false, err
			}
			return c.Schedule.Pause(a.ID, a.Paused)
		}),
	declare("timers", script.Effect, "Lists timers.\n\nReturns those that are still to fire. Another user gets only those that they set.",
		func(c call, a struct {
			Filter schedule.Filter `json:"filter,omitempty" doc:"Which ones."`
		}) (schedule.Page, error) {
			if !c.Job.ByOwner() {
				a.Filter.From = cmp.Or(c.Job.Sender(), -1)
			}
			return c.Schedule.Timers(a.Filter)
		}),
	declare("crons", script.Effect, "Lists the schedules.\n\nReturns them, soonest first.",
		func(c call, _ none) ([]schedule.Planned, error) { return c.Schedule.Crons(), nil }),
	declare("report", script.Effect, "Gives `bridge remind` its result, from a handler of the remind event.", reportReminders),
	declare("next", script.Pure, "Works out when a schedule would be due.\n\nReturns the time. The code is invalid.\n\n"+
		"A time of day that the clocks skip is due when they jump, and one that they repeat only the first time.", nextTime).MayFail(),
	declare("times", script.Pure, "Works out when a repeating timer would be due.\n\nReturns its next three times. The code is invalid.", nextTimes).MayFail(),
)

func addTimer(c call, a struct {
	Options timerOptions `json:"options" doc:"When, and for which handler."`
}) (string, error) {
	o := a.Options
	if o.Every != nil && o.At == nil && o.After == nil {
		if err := o.Every.Check(); err != nil {
			return "", script.Misuse("every: %v", err)
		}
		o.At = new(o.Every.Next(c.Now().In(c.Zone())))
	} else if (o.At == nil) == (o.After == nil) || o.Every != nil {
		return "", script.Misuse("options needs either at or after or every")
	}
	if len(o.ID) > maxTimerID || len(o.Data) > maxTimerData {
		return "", script.Misuse("an id may take 200 bytes and data 64 KB, and these take %d and %d bytes", len(o.ID), len(o.Data))
	}
	if o.At == nil {
		o.At = new(c.Now().Add(*o.After))
	}
	// The time stays out of the key, since a second handling reads a later clock.
	newKey := c.Job.Key
	if o.ID != "" {
		newKey = c.Job.RowKey // its id keeps it from doubling, so a retry may set it anew
	}
	key := newKey("timer " + o.Handler + " " + o.ID)
	place, err := c.place(o.Chat, o.Thread)
	if err = cmp.Or(err, c.mayChangeTimer(o.ID)); err != nil {
		return "", err
	}
	t := schedule.Timer{Place: place, ID: cmp.Or(o.ID, key), Key: key, Handler: o.Handler, At: *o.At, Every: o.Every, Always: o.Always, Data: o.Data}
	t.From = c.Job.Sender()
	if soonest := c.Now().Add(time.Second); c.Job.Name == schedule.DueEvent && t.At.Before(soonest) {
		t.At = soonest // or a timer that sets itself again would be an endless loop that no limit ends
	}
	if o.ID == "" {
		c.Job.Made(inbox.Made{Kind: madeTimer, Key: t.ID})
	}
	return t.ID, c.Schedule.Set(t)
}

// mayChangeTimer keeps another user from cancelling or moving a timer that they did not set.
func (e *Env) mayChangeTimer(id string) error {
	if id == "" || e.Job.ByOwner() {
		return nil
	}
	page, err := e.Schedule.Timers(schedule.Filter{ID: id})
	if err == nil && page.Total > 0 && page.Timers[0].From != e.Job.Sender() {
		return fault.New("owner_only", "someone else set that, so only they or the owner can change it")
	}
	return err
}

func nextTime(c call, a struct {
	At string `json:"at" doc:"Five cron fields, a name such as \"@daily\", or \"@every 90m\"."`
	momentArgs
}) (time.Time, error) {
	rule, err := schedule.ParseRule(a.At)
	if err != nil {
		return time.Time{}, fault.New("invalid", "%v", err)
	}
	after, err := a.moment(c)
	return rule.Next(after), err
}

func nextTimes(c call, a struct {
	Every schedule.Repeat `json:"every" doc:"When it repeats."`
	momentArgs
}) ([]time.Time, error) {
	times := make([]time.Time, 3)
	if err := a.Every.Check(); err != nil {
		return nil, fault.New("invalid", "%v", err)
	}
	after, err := a.moment(c)
	for i := 0; i < len(times) && err == nil; i++ {
		after = a.Every.Next(after).In(after.Location())
		if times[i] = after; after.IsZero() {
			err = fault.New("invalid", "it is due too seldom")
		}
	}
	return times, err
}
