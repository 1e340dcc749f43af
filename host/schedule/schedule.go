// Package schedule keeps timers and cron schedules, and posts an event when one falls due.
//
// The event is committed together with the record that it fired, so a crash neither loses nor doubles it.
package schedule

import (
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"time"

	"bridge/host/chat/inbox"
	"bridge/host/store"
	"bridge/host/sys/wake"
)

// DueEvent is the name of the event that carries a Due.
const DueEvent = "due"

const (
	// clockCheck bounds a wait, since Go's timers notice neither sleep nor a moved wall clock.
	clockCheck = 30 * time.Second
	// resumeCheck is how often a pause is looked at while it holds a timer back.
	resumeCheck = 2 * time.Second
	lateAfter   = time.Minute
)

// Due is a timer or a schedule that has fallen due.
type Due struct {
	Name string          `json:"name" doc:"The name of the schedule, or of the timer's handler."`
	Cron bool            `json:"cron,omitempty" doc:"It is a schedule, not a timer."`
	ID   string          `json:"id,omitempty" doc:"The timer's id."`
	At   time.Time       `json:"at" doc:"When it was due. Of several missed times, the first."`
	Late bool            `json:"late" doc:"The bridge was not running then, or more than a minute has passed."`
	Data json.RawMessage `json:"data,omitempty" doc:"The timer's data."`
}

// Config is what a Scheduler works with.
type Config struct {
	DB     *store.DB
	Log    *slog.Logger
	Post   func(inbox.Event) // must queue the event's With on DB before it returns
	Paused func() bool
	Now    func() time.Time
	After  func(time.Duration) <-chan time.Time
}

// Scheduler fires timers and schedules while Run runs. Its methods are safe for concurrent use.
type Scheduler struct {
	Config
	started time.Time
	wake    wake.Signal

	// mu also keeps a timer from being cancelled or replaced between being read and being fired.
	mu      sync.Mutex
	crons   map[string]*entry
	zone    *time.Location
	atMost  int       // an upper bound on how many timers are set, which saves counting them for each new one
	looked  time.Time // when Run last looked
	planned time.Time // when Run next looks, or zero if it waits only to be woken
}

// Open returns a Scheduler with the stored timers. Schedules wait for Declare.
func Open(config Config) (*Scheduler, error) {
	s := &Scheduler{Config: config, started: config.Now(), wake: wake.New(), atMost: maxTimers, zone: time.Local}
	_, err := state.Get(s.DB, "crons", &s.crons)
	return s, err
}

// Run fires what falls due until ctx ends. With nothing set, it never wakes.
func (s *Scheduler) Run(ctx context.Context) {
	for ctx.Err() == nil {
		var elapsed <-chan time.Time
		if wait, pending := s.fire(); pending {
			elapsed = s.After(wait)
		}
		select {
		case <-elapsed:
		case <-s.wake:
		case <-ctx.Done():
		}
	}
}

// fire posts what is due, and says when to look again, if at all.
func (s *Scheduler) fire() (wait time.Duration, pending bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now, paused := s.now(), s.Paused()
	s.started = earlier(s.started, now) // the clock may have been set back
	if s.looked.Sub(now) > clockMistake {
		s.replan()
	}
	s.looked = now
	next, err := s.fireTimers(now, paused)
	if err != nil {
		s.Log.Error("cannot fire timers", "error", err)
		next = now.Add(clockCheck)
	}
	s.planned = earlier(next, s.fireCrons(now, paused))
	return min(s.planned.Sub(s.now()), clockCheck), !s.planned.IsZero()
}

// now drops the monotonic reading, which stands still while the computer sleeps.
func (s *Scheduler) now() time.Time { return s.Now().Round(0) }

func (s *Scheduler) isLate(at, now time.Time) bool {
	return at.Before(s.started) || now.Sub(at) > lateAfter
}

// earlier returns the earlier of two times, of which a zero one means never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
