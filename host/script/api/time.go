package api

import (
	"cmp"
	"strings"
	"time"
	_ "time/tzdata" // Windows has no zone database

	"github.com/ncruces/go-strftime"

	"bridge/host/script"
	"bridge/host/sys/backoff"
	"bridge/host/sys/fault"
)

const (
	maxSleep       = 24 * time.Hour
	maxLayoutBytes = 4096

	// sleepCheck is how often a sleeper looks at the wall clock, since Go's timers stop while the computer sleeps.
	sleepCheck = 30 * time.Second
)

type zoneArg struct {
	Zone string `json:"zone,omitempty" doc:"A zone such as \"Europe/Paris\" or \"UTC\"; by default the owner's."`
}

type momentArgs struct {
	Time *time.Time `json:"time" doc:"The time; by default now."`
	zoneArg
}

type durationArg struct {
	Duration script.Duration `json:"duration" doc:"The length of time."`
}

type timeParts struct {
	Year    int  `json:"year" doc:"The year, such as 2030."`
	Month   int  `json:"month" doc:"The month, from 1 to 12."`
	Day     int  `json:"day" doc:"The day of the month, from 1."`
	Hour    *int `json:"hour" doc:"The hour, from 0 to 23."`
	Minute  *int `json:"minute" doc:"The minute, from 0 to 59."`
	Second  *int `json:"second" doc:"The second, from 0 to 59."`
	Weekday *int `json:"weekday" doc:"The day of the week, from 1 for Monday to 7 for Sunday."`
	Yearday *int `json:"yearday" doc:"The day of the year, from 1."`
	Offset  *int `json:"offset" doc:"Seconds east of UTC."`
}

var timeModule = module("time",
	"Clocks, calendars and durations.",
	script.DeclareClass[timeParts]("time.Parts",
		"A time on the calendar. `bridge.time.parts` fills every field."),
	declare("now", script.Pure, "Reads the clock.\n\nReturns seconds since 1970, with a fraction.",
		func(c call, _ none) (time.Time, error) { return c.Now(), nil }),
	declare("format", script.Pure, "Writes a time as text.\n\nNames of days and months are English.", timeFormat),
	declare("parse", script.Pure, `Reads a time from text.

		Returns the time. The code is "invalid".

		The zone applies only when the text gives none.`, timeParse).MayFail(),
	declare("parts", script.Pure, "Breaks a time into its year, month, day and so on.", timeToParts),
	declare("from_parts", script.Pure, `Makes a time from its parts.

		Parts out of range carry over, so adding 1 to day gives the same hour tomorrow, also when the clocks change.
		An absent hour, minute or second is 0. weekday, yearday and offset are ignored.`, timeFromParts),
	declare("seconds", script.Pure, "Turns a duration such as \"1h30m\" into seconds.",
		func(_ call, a durationArg) (script.Duration, error) { return a.Duration, nil }),
	declare("sleep", script.Waits, `Pauses this handler for up to 24 hours.

		Time that the computer spends asleep counts. A restart of the bridge ends the handler.`, timeSleep),
)

func (a zoneArg) location(c call) (*time.Location, error) {
	if a.Zone == "" {
		return c.Zone(), nil
	}
	zone, err := time.LoadLocation(a.Zone)
	if err != nil {
		return nil, script.Misuse("zone %.60q is unknown; use a name such as \"Europe/Paris\"", a.Zone)
	}
	return zone, nil
}

func (a momentArgs) moment(c call) (time.Time, error) {
	zone, err := a.location(c)
	switch {
	case err != nil:
		return time.Time{}, err
	case a.Time == nil:
		return c.Now().In(zone), nil
	}
	return a.Time.In(zone), nil
}

func timeFormat(c call, a struct {
	Layout string `json:"layout" doc:"A strftime layout of up to 4,096 bytes, such as \"%Y-%m-%d %H:%M\"."`
	momentArgs
}) (string, error) {
	if len(a.Layout) > maxLayoutBytes {
		return "", script.Misuse("layout is longer than %d bytes", maxLayoutBytes)
	}
	moment, err := a.moment(c)
	return strftime.Format(a.Layout, moment), err
}

func timeParse(c call, a struct {
	Layout string `json:"layout" doc:"A strftime layout, such as \"%Y-%m-%d %H:%M\" or \"%FT%T%:z\"."`
	oneText
	zoneArg
}) (time.Time, error) {
	zone, err := a.location(c)
	if err != nil {
		return time.Time{}, err
	}
	layout, err := strftime.Layout(a.Layout)
	if err != nil {
		return time.Time{}, script.Misuse("layout cannot be used for reading: %v", err)
	}
	// Go's Z07 reads all that -07 does, and also the Z of UTC.
	parsed, err := time.ParseInLocation(strings.ReplaceAll(layout, "-07", "Z07"), a.Text, zone)
	if err != nil {
		return time.Time{}, fault.New("invalid", "%.60q is not a time of the form %s", a.Text, a.Layout)
	}
	return parsed, nil
}

func timeToParts(c call, a momentArgs) (timeParts, error) {
	t, err := a.moment(c)
	_, offset := t.Zone()
	return timeParts{
		Year: t.Year(), Month: int(t.Month()), Day: t.Day(),
		Hour: new(t.Hour()), Minute: new(t.Minute()), Second: new(t.Second()),
		Weekday: new((int(t.Weekday())+6)%7 + 1), Yearday: new(t.YearDay()), Offset: &offset,
	}, err
}

func timeFromParts(c call, a struct {
	Parts timeParts `json:"parts" doc:"The date, and the time of day."`
	zoneArg
}) (time.Time, error) {
	zone, err := a.location(c)
	if err != nil {
		return time.Time{}, err
	}
	p := a.Parts
	orZero := func(n *int) int { return *cmp.Or(n, new(0)) }
	return time.Date(p.Year, time.Month(p.Month), p.Day, orZero(p.Hour), orZero(p.Minute), orZero(p.Second), 0, zone), nil
}

func timeSleep(c call, a durationArg) (none, error) {
	if a.Duration > maxSleep {
		return none{}, script.Misuse("duration is longer than 24 hours")
	}
	end := time.Now().Round(0).Add(a.Duration) // Round(0) makes Until use the wall clock
	for time.Until(end) > 0 {
		if !backoff.Sleep(c.Ctx, min(time.Until(end), sleepCheck)) {
			return none{}, c.Ctx.Err()
		}
	}
	return none{}, nil
}
