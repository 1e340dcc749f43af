package schedule

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"bridge/host/chat/inbox"
	"bridge/host/store"
	"bridge/host/sys/duration"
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
	s.replan() // also if the zone has the same name: the computer's own may have changed since the last start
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

const maxRuleBytes = 200

// Rule says when a schedule falls due.
type Rule struct{ schedule cron.Schedule }

// ParseRule reads five cron fields, a name such as "@daily", or "@every 90m".
func ParseRule(text string) (Rule, error) {
	// The parser's own zone prefix would get round Next's care for changes of the clocks.
	if len(text) > maxRuleBytes || strings.Contains(text, "=") {
		return Rule{}, fmt.Errorf(`%.60q must be five cron fields such as "30 21 * * *", without a zone`, text)
	}
	if length, ok := strings.CutPrefix(text, "@every "); ok {
		interval, err := duration.Parse(length, time.Second)
		if err != nil {
			return Rule{}, fmt.Errorf("the interval of %q %w", text, err)
		} else if interval < time.Second { // cron.Every would round it up without a word
			return Rule{}, fmt.Errorf(`%q needs an interval of a second or more, such as "@every 90m"`, text)
		}
		return Rule{cron.Every(interval)}, nil
	}
	parsed, err := cron.ParseStandard(sundayAsZero(text))
	if err != nil {
		return Rule{}, fmt.Errorf(`%q must be five cron fields such as "30 21 * * *": %w`, text, err)
	}
	if parsed.Next(time.Unix(0, 0).UTC()).IsZero() {
		return Rule{}, fmt.Errorf("%q names a day that never comes", text)
	}
	return Rule{parsed}, nil
}

// sundayAsZero rewrites the weekday 7, which crontabs take and the parser does not: "5-7" becomes "5,6,0".
func sundayAsZero(rule string) string {
	fields := strings.Fields(rule)
	if len(fields) != 5 {
		return rule
	}
	toSeven := regexp.MustCompile(`^(?:([0-7])-)?7(?:/([1-7]))?$`)
	var days []string
	for item := range strings.SplitSeq(fields[4], ",") {
		m := toSeven.FindStringSubmatch(item)
		if m == nil {
			days = append(days, item)
			continue
		}
		first, _ := strconv.Atoi(cmp.Or(m[1], "7"))
		step, _ := strconv.Atoi(cmp.Or(m[2], "1"))
		for day := first; day <= 7; day += step {
			days = append(days, strconv.Itoa(day%7))
		}
	}
	fields[4] = strings.Join(days, ",")
	return strings.Join(fields, " ")
}

// Next returns the first time after the given one, in its zone, or the zero time if none comes within five years.
// A time of day that the clocks skip falls due when they jump, and one that they repeat only the first time.
// A rule for every hour follows the hours as they pass.
func (r Rule) Next(after time.Time) time.Time {
	const everyHour = 1<<24 - 1
	if fields, ok := r.schedule.(*cron.SpecSchedule); !ok || fields.Hour&everyHour == everyHour {
		return r.schedule.Next(after)
	}
	for wall := r.schedule.Next(onTheWall(after)); !wall.IsZero(); wall = r.schedule.Next(wall) {
		if next := firstReached(wall, after.Location()); next.After(after) {
			return next
		}
	}
	return time.Time{}
}

// onTheWall returns what the clocks show at t, as a time in UTC, where no hour is skipped or repeated.
func onTheWall(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// firstReached returns the first moment at which the zone's clocks show wall, or something later.
func firstReached(wall time.Time, zone *time.Location) time.Time {
	// No zone is a day ahead of UTC, so this starts too early and moves on, one offset at a time.
	for t := wall.Add(-24 * time.Hour).In(zone); ; {
		reached := t.Add(max(0, wall.Sub(onTheWall(t))))
		_, end := t.ZoneBounds()
		if !end.After(t) || reached.Before(end) {
			return reached
		}
		t = end
	}
}
