package schedule

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"bridge/host/chat/inbox"
	"bridge/host/store"
)

const state store.Space = "schedule"

// clockMistake is how far back the clock must move to count as corrected. Until then schedules wait for it to catch up.
const clockMistake = 3 * time.Hour

// Cron declares a schedule.
type Cron struct {
	Name   string `json:"name" doc:"The schedule's name."`
	At     string `json:"at" doc:"Its cron fields."`
	Always bool   `json:"always,omitempty" doc:"It also runs while the bridge is paused."`
}

// Planned is a schedule with its next time.
type Planned struct {
	Cron
	Next time.Time `json:"next" doc:"When it is next due."`
}

// entry is a schedule as it is stored.
type entry struct {
	Cron
	Zone  string    `json:"zone"`
	Since time.Time `json:"since"` // every time up to this one is dealt with

	rule Rule
	next time.Time
}

// Declare makes crons the set of schedules. One whose fields and zone are unchanged keeps its place, also across a
// restart; any other starts from now. After an error nothing has changed.
func (s *Scheduler) Declare(crons []Cron, zone *time.Location) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	declared := map[string]*entry{}
	for _, c := range crons {
		rule, err := ParseRule(c.At)
		if err != nil {
			return fmt.Errorf("the schedule %s: %w", c.Name, err)
		}
		e := &entry{Cron: c, Zone: zone.String(), Since: s.now(), rule: rule}
		if old := s.crons[c.Name]; old != nil && old.At == e.At && old.Zone == e.Zone {
			e.Since = old.Since
		}
		e.next = rule.Next(e.Since.In(zone))
		declared[c.Name] = e
	}
	unchanged := maps.EqualFunc(declared, s.crons, func(a, b *entry) bool { return a.Since.Equal(b.Since) && a.At == b.At })
	s.crons, s.zone = declared, zone
	if !unchanged {
		s.DB.Queue(s.saveCrons(), nil)
	}
	s.wake.Send()
	return nil
}

func (s *Scheduler) saveCrons() store.Write { return state.Set("crons", s.crons) }

// Crons lists the schedules, soonest first.
func (s *Scheduler) Crons() []Planned {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := []Planned{}
	for _, e := range s.crons {
		if !e.next.IsZero() {
			list = append(list, Planned{e.Cron, e.next})
		}
	}
	slices.SortFunc(list, func(a, b Planned) int { return cmp.Or(a.Next.Compare(b.Next), cmp.Compare(a.Name, b.Name)) })
	return list
}

// fireCrons posts each due schedule once, however many of its times have passed, and returns the next time of any.
func (s *Scheduler) fireCrons(now time.Time, paused bool) (next time.Time) {
	for _, e := range s.crons {
		if e.next.IsZero() {
			continue
		}
		at, due := e.next, !e.next.After(now)
		if due || e.Since.Sub(now) > clockMistake {
			e.Since, e.next = now, e.rule.Next(now.In(s.zone))
			if due && (e.Always || !paused) {
				s.Post(inbox.Event{
					Name: DueEvent, From: inbox.Owner, With: s.saveCrons(),
					Data: Due{Name: e.Name, Cron: true, At: at, Late: s.isLate(at, now)},
				})
			} else {
				s.DB.Queue(s.saveCrons(), nil)
			}
		}
		next = earlier(next, e.next)
	}
	return next
}
