package script

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Duration is a length of time. Lua gives it as seconds or as text such as "1h30m", "500ms", "2d" or "1w", and
// receives it as seconds.
type Duration time.Duration

const (
	day         = 24 * time.Hour
	maxDuration = 100 * 365 * day
)

var durationPart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d+(?:\.\d+)?) ?(ms|s|m|h|d|w) ?`)
})

// ParseDuration reads text such as "90s", "1h30m" or "2d".
func ParseDuration(text string) (Duration, error) {
	units := map[string]time.Duration{
		"ms": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": day, "w": 7 * day,
	}
	var seconds float64
	for rest := strings.TrimSpace(text); ; {
		part := durationPart().FindStringSubmatch(rest)
		if part == nil {
			return 0, fmt.Errorf(`must be seconds or a duration such as "90s", "1h30m" or "2d", not %.40q`, text)
		}
		count, _ := strconv.ParseFloat(part[1], 64) // an overflow gives infinity, which is refused below
		seconds += count * units[part[2]].Seconds()
		if rest = rest[len(part[0]):]; rest == "" {
			return durationOf(seconds)
		}
	}
}

func durationOf(seconds float64) (Duration, error) {
	if seconds >= 0 && seconds <= maxDuration.Seconds() {
		return Duration(math.Round(seconds * float64(time.Second))), nil
	}
	return 0, fmt.Errorf("must be between 0 seconds and 100 years, not %g seconds", seconds)
}
