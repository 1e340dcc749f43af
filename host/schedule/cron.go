package schedule

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"bridge/host/sys/duration"
)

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
