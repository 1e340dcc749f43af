package schedule

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"bridge/host/chat"
	"bridge/host/chat/inbox"
	"bridge/host/store"
	"bridge/host/sys/fault"
)

const (
	maxTimers = 100_000
	// fireBatch is how many timers fire before others get a turn at the lock.
	fireBatch = 200
)

// ErrFull means that no more timers can be set.
var ErrFull = fault.New("full", "%d timers are set, which is the limit: cancel some", maxTimers)

// Timer fires once, or with Every again and again.
type Timer struct {
	chat.Place
	ID      string          `json:"id" doc:"What schedule.cancel takes."`
	Handler string          `json:"handler" doc:"The name of its handler."`
	At      time.Time       `json:"at" doc:"When it is due, or would be if it were not paused."`
	Every   *Repeat         `json:"every,omitempty" doc:"When it repeats."`
	Paused  bool            `json:"paused,omitempty" doc:"It repeats, but is paused."`
	Always  bool            `json:"always,omitempty" doc:"It also fires while the bridge is paused."`
	Data    json.RawMessage `json:"data,omitempty" doc:"Its data."`

	// Key must be the same when the same timer is set again after a crash, and otherwise never repeat.
	Key  string `json:"-"`
	From int64  `json:"-"` // the user whose event set it
}

// Filter picks timers. A zero field picks all.
type Filter struct {
	ID      string `json:"id,omitempty" doc:"Only the timer with this id."`
	Handler string `json:"handler,omitempty" doc:"Only the timers of this handler."`
	Chat    int64  `json:"chat,omitempty" doc:"Only the timers for this chat."`
	Repeats bool   `json:"repeats,omitempty" doc:"Only the timers that repeat."`
	From    int64  `json:"-"` // only the timers that this user set
	Offset  int    `json:"offset,omitempty" doc:"How many to pass over."`
	Limit   int    `json:"limit,omitempty" doc:"How many to return. By default 100, and at most 1,000."`
}

// Page is some of the timers that a Filter picks.
type Page struct {
	Timers []Timer `json:"timers" doc:"The timers, soonest first."`
	Total  int     `json:"total" doc:"How many there are, whatever the limit."`
}

// Set adds a timer, in place of any with its ID. It is on disk before whatever is written next.
func (s *Scheduler) Set(t Timer) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.atMost >= maxTimers {
		page, err := s.page(Filter{Limit: 1}, "", nil)
		if err != nil {
			return err
		}
		if s.atMost = page.Total; s.atMost >= maxTimers {
			return ErrFull
		}
	}
	s.atMost++
	var every any
	if t.Every != nil {
		every = string(store.Encode(t.Every))
	}
	s.DB.Queue(store.Exec(`INSERT INTO timers (id, key, handler, chat, thread, due, always, data, sender, every)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id)
		DO UPDATE SET (key, handler, chat, thread, due, always, data, sender, every) = (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10) WHERE key != ?2`,
		t.ID, t.Key, t.Handler, t.Chat, t.Thread, t.At.UnixMilli(), t.Always, []byte(t.Data), t.From, every), nil)
	if s.planned.IsZero() || t.At.Before(s.planned) {
		s.wake.Send()
	}
	return nil
}

// Cancel removes a timer, and reports whether it was still to fire.
func (s *Scheduler) Cancel(id string) (found bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	err = s.DB.Do(func(tx *store.Tx) (err error) {
		found, err = tx.Get("DELETE FROM timers WHERE id = ? RETURNING 1", store.Args{id}, new(int))
		return err
	})
	return found, err
}

// Timers lists the timers that are still to fire.
func (s *Scheduler) Timers(f Filter) (Page, error) {
	where, args := "WHERE true", store.Args{}
	if f.ID != "" {
		where, args = where+" AND id = ?", append(args, f.ID)
	}
	if f.Handler != "" {
		where, args = where+" AND handler = ?", append(args, f.Handler)
	}
	if f.From != 0 {
		where, args = where+" AND sender = ?", append(args, f.From)
	}
	if f.Chat != 0 {
		where, args = where+" AND chat = ?", append(args, f.Chat)
	}
	if f.Repeats {
		where += " AND every NOT NULL"
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.page(f, where, args)
}

func (s *Scheduler) page(f Filter, where string, args store.Args) (page Page, err error) {
	limit := min(cmp.Or(max(f.Limit, 0), 100), 1000)
	if page.Timers, err = s.read(where+" ORDER BY due, rowid LIMIT ? OFFSET ?", append(args, limit, f.Offset)...); err != nil {
		return page, err
	}
	for i, t := range page.Timers {
		if t.Paused {
			page.Timers[i].At = t.Every.Next(s.now().In(s.zone))
		}
	}
	_, err = s.DB.Get("SELECT count(*) FROM timers "+where, args, &page.Total)
	return page, err
}

// Pending reports whether any timer is still to fire, or any schedule is declared.
func (s *Scheduler) Pending() bool {
	timers, err := s.read("WHERE due < ? LIMIT 1", int64(never))
	return err != nil || len(timers) > 0 || len(s.Crons()) > 0
}

// read returns timers, once every earlier write has taken effect.
func (s *Scheduler) read(clauses string, args ...any) ([]Timer, error) {
	if err := s.DB.CatchUp(); err != nil {
		return nil, err
	}
	const query = "SELECT id, key, handler, chat, thread, due, due = %d, always, data, sender, every FROM timers %s"
	return store.List(s.DB, fmt.Sprintf(query, int64(never), clauses), args, func(t *Timer) []any {
		return []any{
			&t.ID, &t.Key, &t.Handler, &t.Chat, &t.Thread, store.Time(&t.At), &t.Paused, &t.Always, (*[]byte)(&t.Data), &t.From, store.JSON(&t.Every),
		}
	})
}

// Needs returns the ids of the events that retention must keep: those that set a pending timer, since their messages
// carry its buttons. A timer's key begins with that id.
func (s *Scheduler) Needs() ([]int64, error) {
	return store.Column[int64](s.DB, "SELECT DISTINCT CAST(key AS INTEGER) FROM timers")
}

// fireTimers posts a batch of due timers, and returns when to look again.
func (s *Scheduler) fireTimers(now time.Time, paused bool) (time.Time, error) {
	due, err := s.read("WHERE due <= ? AND (always OR NOT ?) ORDER BY due, rowid LIMIT ?", now.UnixMilli(), paused, fireBatch)
	if err != nil {
		return time.Time{}, err
	}
	for _, t := range due {
		key, with := "timer "+t.Key, store.Exec("DELETE FROM timers WHERE id = ?", t.ID)
		if t.Every != nil {
			key, with = fmt.Sprint(key, " ", t.At.UnixMilli()), s.moveOn(t, now)
		}
		s.Post(inbox.Event{
			Name: DueEvent, From: t.From, Place: t.Place, Key: key, With: with,
			Data: Due{Name: t.Handler, ID: t.ID, At: t.At, Late: s.isLate(t.At, now), Data: t.Data},
		})
	}
	if len(due) > 0 {
		return now, nil
	}
	var first, coming int64 // 0 for none
	_, err = s.DB.Get(`SELECT (SELECT coalesce(min(due), 0) FROM timers WHERE due < ?2),
		(SELECT coalesce(min(due), 0) FROM timers WHERE due > ?1 AND due < ?2)`, store.Args{now.UnixMilli(), int64(never)}, &first, &coming)
	var next time.Time
	if coming != 0 {
		next = time.UnixMilli(coming)
	}
	if first != coming { // the pause holds one back
		next = earlier(next, now.Add(resumeCheck))
	}
	return next, err
}
