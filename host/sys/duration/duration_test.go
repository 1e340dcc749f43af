package duration

import (
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90s": 90 * time.Second, "1h30m": 90 * time.Minute, " 1 hour 30 min ": 90 * time.Minute, "1.5 days": 36 * time.Hour,
		"2w": 14 * Day, ".5h": 30 * time.Minute, "500ms": 500 * time.Millisecond, "0": 0, "2.5": 150 * time.Second,
	} {
		if got, err := Parse(text, time.Minute); got != want || err != nil {
			t.Errorf("%q is %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "soon", "1h30", "1M", "1 month", "-1", "-5m", "NaN", "inf", "1,5h", "h", "1..5h", "9999w"} {
		if got, err := Parse(text, time.Second); err == nil {
			t.Errorf("%q is read as %v", text, got)
		}
	}
}

// FuzzParse holds Parse to its range, and to Go's reading of the units that both know.
func FuzzParse(f *testing.F) {
	for _, text := range []string{"1h30m", "0.5 d", "500ms", "9999999999w", "-1s"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := Parse(text, time.Second)
		want, unknown := time.ParseDuration(text)
		if err == nil && (got < 0 || got > Max || unknown == nil && (got-want).Abs() > time.Millisecond) {
			t.Errorf("%q is read as %v", text, got)
		}
	})
}
