package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"bridge/host/store"
)

const (
	minutesInDay = 24 * 60
	// maxRepeatYears is how far ahead a Repeat's next day is looked for.
	maxRepeatYears = 21
	// never is when a paused timer is due.
	never = math.MaxInt64
)

// Repeat says when a timer fires again and again: after a length of time, or at times of day on some days.
type Repeat struct {
	Seconds  int        `json:"seconds,omitempty" doc:"The time between two firings, whatever the clocks do. It needs start, and takes nothing else."`
	Start    *time.Time `json:"start,omitempty" doc:"With seconds, the first time."`
	Minutes  []int      `json:"minutes,omitempty" doc:"Instead of seconds, the times of day in minutes from midnight: in order, and less than a day apart."`
	From     string     `json:"from,omitempty" doc:"With minutes, the first day that counts, such as 2030-03-05."`
	Unit     string     `json:"unit,omitempty" enum:"day,week,month" doc:"What step counts. By default days. A week begins on Monday."`
	Step     int        `json:"step,omitempty" doc:"2 for every other unit, beginning with that of from. By default 1."`
	Weekdays []int      `json:"weekdays,omitempty" doc:"Only these days of the week, from 1 for Monday to 7."`
	Nth      []int      `json:"nth,omitempty" doc:"Only these of a month's days, or of its weekdays if some are given. -1 is the last, and so is one too high."`
	Zone     string     `json:"zone,omitempty" doc:"Whose clocks it goes by. By default the owner's, also after that zone changes."`
}

// Check says what is wrong with a Repeat, if anything. Next needs one that has passed.
func (r *Repeat) Check() error {
	if r.Seconds != 0 || r.Start != nil {
		if r.Seconds < 1 || r.Seconds > maxRepeatYears*365*minutesInDay*60 || r.Start == nil || len(r.Minutes) > 0 {
			return errors.New("seconds must be from 1 to 20 years' worth, and come with start and without minutes")
		}
		return nil
	}
	_, dateErr := time.Parse(time.DateOnly, r.From)
	_, zoneErr := time.LoadLocation(r.Zone)
	switch {
	case len(r.Minutes) == 0 || !slices.IsSorted(r.Minutes) || !within(r.Minutes, 0, min(r.Minutes[0], minutesInDay)+minutesInDay-1):
		return errors.New("minutes must be times of day, in order and less than a day apart")
	case dateErr != nil:
		return fmt.Errorf("from must be a date such as 2030-03-05, not %.60q", r.From)
	case zoneErr != nil:
		return fmt.Errorf("the zone %.60q is unknown", r.Zone)
	case r.Step < 0 || !within(r.Weekdays, 1, 7) || !within(r.Nth, -1, 31) || slices.Contains(r.Nth, 0):
		return errors.New("step must be positive, weekdays from 1 to 7, and nth from 1 to 31 or -1")
	case r.Next(time.Time{}).IsZero():
		return errors.New("it names a day that never comes")
	}
	return nil
}

func within(list []int, least, most int) bool {
	return !slices.ContainsFunc(list, func(n int) bool { return n < least || n > most })
}

// Next returns the first time after the given one, by the clocks of its zone, or the zero time if there is none.
// It treats changes of the clocks as Rule.Next does.
func (r *Repeat) Next(after time.Time) time.Time {
	interval := time.Duration(r.Seconds) * time.Second
	switch {
	case interval == 0:
		return r.onCalendar(after)
	case after.Before(*r.Start):
		return *r.Start
	}
	return after.Add(interval - after.Sub(*r.Start)%interval)
}

func (r *Repeat) onCalendar(after time.Time) time.Time {
	if zone, err := time.LoadLocation(r.Zone); r.Zone != "" && err == nil {
		after = after.In(zone)
	}
	from, _ := time.Parse(time.DateOnly, r.From)
	now := onTheWall(after)
	day := now.Truncate(24*time.Hour).AddDate(0, 0, -1) // yesterday's times may reach past its midnight
	if day.Before(from) {
		day = from
	}
	for end := day.AddDate(maxRepeatYears, 0, 0); day.Before(end); day = day.AddDate(0, 0, 1) {
		if !r.inStep(from, day) || !r.onWeekday(day) || !r.isNth(day) {
			continue
		}
		for _, minute := range r.Minutes {
			if wall := day.Add(time.Duration(minute) * time.Minute); wall.After(now) {
				if next := firstReached(wall, after.Location()); next.After(after) {
					return next
				}
			}
		}
	}
	return time.Time{}
}

// weekday counts from 1 for Monday.
func weekday(day time.Time) int { return (int(day.Weekday())+6)%7 + 1 }

func (r *Repeat) inStep(from, day time.Time) bool {
	units := int((day.Unix() - from.Unix()) / (minutesInDay * 60))
	switch r.Unit {
	case "week":
		units = (units + weekday(from) - 1) / 7
	case "month":
		units = (day.Year()-from.Year())*12 + int(day.Month()-from.Month())
	}
	return units%cmp.Or(r.Step, 1) == 0
}

func (r *Repeat) onWeekday(day time.Time) bool {
	return len(r.Weekdays) == 0 || slices.Contains(r.Weekdays, weekday(day))
}

func (r *Repeat) isNth(day time.Time) bool {
	if len(r.Nth) == 0 {
		return true
	}
	place, count := 0, 0
	for other := day.AddDate(0, 0, 1-day.Day()); other.Month() == day.Month(); other = other.AddDate(0, 0, 1) {
		if r.onWeekday(other) {
			count++
		}
		if other.Equal(day) {
			place = count
		}
	}
	return slices.ContainsFunc(r.Nth, func(n int) bool { return n == place || place == count && (n < 0 || n > count) })
}

// moveOn is the write that makes a repeating timer due at its next time after now. One that has none is paused.
func (s *Scheduler) moveOn(t Timer, now time.Time) store.Write {
	due := int64(never)
	if next := t.Every.Next(now.In(s.zone)); !next.IsZero() {
		due = next.UnixMilli()
	}
	return store.Exec("UPDATE timers SET due = ? WHERE id = ?", due, t.ID)
}

// Pause pauses a repeating timer, or lets it go on from its next time. It reports whether there is such a timer.
func (s *Scheduler) Pause(id string, paused bool) (found bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.wake.Send()
	timers, err := s.read("WHERE id = ? AND every NOT NULL", id)
	switch {
	case len(timers) == 0 || timers[0].Paused == paused:
	case paused:
		err = s.DB.Do(store.Exec("UPDATE timers SET due = ? WHERE id = ?", int64(never), id))
	default:
		err = s.DB.Do(s.moveOn(timers[0], s.now()))
	}
	return len(timers) > 0, err
}

// replan moves the repeating timers to the clocks as they are now. One that is overdue still fires first.
func (s *Scheduler) replan() {
	now := s.now()
	timers, err := s.read("WHERE every NOT NULL AND due > ? AND due < ?", now.UnixMilli(), int64(never))
	if err != nil {
		s.Log.Error("cannot move the repeating timers to the clocks", "error", err)
	}
	for _, t := range timers {
		if !t.Every.Next(now.In(s.zone)).Equal(t.At) {
			s.DB.Queue(s.moveOn(t, now), nil)
		}
	}
}
