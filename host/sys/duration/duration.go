// Package duration is the one grammar for lengths of time, in flags, settings, tools, schedules and scripts.
package duration

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const (
	// Day is 24 hours, whatever the clocks do.
	Day = 24 * time.Hour
	// Max is the longest duration.
	Max = 100 * 365 * Day
)

// ErrTooLong is returned together with Max, so a caller that only means "for ever" may ignore it.
var ErrTooLong = errors.New("must be between 0 seconds and 100 years")

var units = []struct {
	length time.Duration
	names  string
}{
	{time.Nanosecond, "ns"},
	{time.Microsecond, "us µs μs"},
	{time.Millisecond, "ms"},
	{time.Second, "s sec secs second seconds"},
	{time.Minute, "m min mins minute minutes"},
	{time.Hour, "h hr hrs hour hours"},
	{Day, "d day days"},
	{7 * Day, "w week weeks"},
}

// Parse reads "90s", "1h30m", "1.5 days" or the like. A number alone counts in the unit bare.
// An error reads on from the name of what was given, as in "--timeout must be ...".
func Parse(text string, bare time.Duration) (time.Duration, error) {
	rest := strings.TrimSpace(text)
	if count, err := strconv.ParseFloat(rest, 64); err == nil {
		return FromSeconds(count * bare.Seconds())
	}
	for seconds := 0.0; ; {
		var number, name string
		number, rest = cut(rest, func(r rune) bool { return r == '.' || unicode.IsDigit(r) })
		name, rest = cut(rest, unicode.IsLetter)
		count, err := strconv.ParseFloat(number, 64)
		if err != nil || unit(name) == 0 {
			return 0, fmt.Errorf(`must be %s or a duration such as "90s", "1h30m" or "2d", not %.40q`, plural(bare), text)
		}
		if seconds += count * unit(name).Seconds(); rest == "" {
			return FromSeconds(seconds)
		}
	}
}

// OfSetting reads a script's setting, which is a number or a text that was checked when the scripts loaded.
// One that is switched off is 0.
func OfSetting(value json.RawMessage, bare time.Duration) time.Duration {
	var given any
	_ = json.Unmarshal(value, &given)
	length, _ := Parse(fmt.Sprint(given), bare)
	return length
}

// FromSeconds makes a duration from a number that a user gave.
func FromSeconds(seconds float64) (time.Duration, error) {
	if seconds > Max.Seconds() {
		return Max, fmt.Errorf("%w, not %g seconds", ErrTooLong, seconds)
	} else if seconds >= 0 {
		return time.Duration(math.Round(seconds * float64(time.Second))), nil
	}
	return 0, fmt.Errorf("must be between 0 seconds and 100 years, not %g seconds", seconds)
}

// cut splits off the leading characters of one kind, and drops the space after them.
func cut(text string, kind func(rune) bool) (start, rest string) {
	rest = strings.TrimLeftFunc(text, kind)
	return text[:len(text)-len(rest)], strings.TrimSpace(rest)
}

// unit returns 0 for an unknown name.
func unit(name string) time.Duration {
	for _, u := range units {
		if slices.Contains(strings.Fields(u.names), name) {
			return u.length
		}
	}
	return 0
}

func plural(length time.Duration) string {
	for _, u := range units {
		if u.length == length {
			return u.names[strings.LastIndexByte(u.names, ' ')+1:]
		}
	}
	return "a number"
}
