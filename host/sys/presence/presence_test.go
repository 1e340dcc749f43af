package presence

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func idleUnknown(context.Context) (time.Duration, bool) { return 0, false }

func declare(t *testing.T, tracker *Tracker, word string) {
	t.Helper()
	if err := tracker.Declare(t.Context(), word); err != nil {
		t.Error(err)
	}
}

func stateOf(t *testing.T, tracker *Tracker) State {
	t.Helper()
	state, err := tracker.State(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return state
}

func TestDeclarations(t *testing.T) {
	// A story is words to declare and times to let pass. Its end is summary/place/mode.
	for story, want := range map[string]string{
		"":                          "away//",
		"HOME":                      "home/home/",
		"home 5h59m":                "home/home/",
		"home 6h1s":                 "away//",
		"out 5h out 5h":             "out/out/",
		"out driving 44m":           "driving/out/driving",
		"out driving 46m":           "out/out/",
		"home driving parked":       "home/home/",
		"driving home":              "driving/home/driving",
		"out 5s home":               "home/home/",
		"home 20s out":              "home/home/",
		"home 21s out":              "out/out/",
		"home 15s out 15s out":      "out/out/",
		"home 15s driving 15s out":  "driving/out/driving",
		"home -2s out":              "home/home/",
		"home driving -24h":         "away//",
		"home driving -24h out 10s": "out/out/",
	} {
		now := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
		tracker := New(Options{StateDir: t.TempDir(), Now: func() time.Time { return now }, Idle: idleUnknown})
		for step := range strings.FieldsSeq(story) {
			if pause, err := time.ParseDuration(step); err == nil {
				now = now.Add(pause)
			} else {
				declare(t, tracker, step)
			}
		}
		if s := stateOf(t, tracker); s.Summary+"/"+s.Place+"/"+s.Mode != want || !s.Away || s.IdleSeconds != nil {
			t.Errorf("%q: got %+v, want %s", story, s, want)
		}
	}
}

func TestRecentInputBeatsThePhone(t *testing.T) {
	for idle, want := range map[time.Duration]string{0: "keyboard", 179 * time.Second: "keyboard", 3 * time.Minute: Driving} {
		tracker := New(Options{StateDir: t.TempDir(), Idle: func(context.Context) (time.Duration, bool) { return idle, true }})
		declare(t, tracker, Driving)
		s := stateOf(t, tracker)
		if s.Summary != want || s.Away == (want == "keyboard") || *s.IdleSeconds != int64(idle.Seconds()) {
			t.Errorf("idle %s: got %+v", idle, s)
		}
	}
}

func TestConcurrentWritersLoseNoUpdate(t *testing.T) {
	for range 20 {
		opts := Options{StateDir: t.TempDir(), Now: func() time.Time { return time.Unix(1e9, 0) }, Idle: idleUnknown}
		var writers sync.WaitGroup
		for _, word := range []string{Out, Home, Driving, Out} {
			writers.Go(func() { declare(t, New(opts), word) })
		}
		writers.Wait()
		if s := stateOf(t, New(opts)); s.Place != Home || s.Mode != Driving {
			t.Fatalf("got %+v", s)
		}
	}
}

func TestBadInputLosesNothing(t *testing.T) {
	tracker := New(Options{StateDir: t.TempDir(), Idle: idleUnknown})
	if err := os.WriteFile(tracker.path, []byte(`{"place":`), 0o600); err != nil {
		t.Fatal(err)
	}
	declare(t, tracker, " home\n")
	if err := tracker.Declare(t.Context(), "flying"); !errors.Is(err, ErrUnknownState) {
		t.Errorf("got %v", err)
	}
	if s := stateOf(t, tracker); s.Place != Home {
		t.Errorf("got %+v", s)
	}
}

func TestWindowsTicks(t *testing.T) {
	for _, c := range []struct {
		name      string
		now, last uint32
		want      time.Duration
	}{
		{"plain", 5000, 2000, 3 * time.Second},
		{"across the wrap", 1000, 1<<32 - 2000, 3 * time.Second},
		{"stamp ahead of the count", 5000, 5016, 0},
		{"stamp ahead across the wrap", 1<<32 - 8, 8, 0},
		{"a month away", 30 * 86_400_000, 0, 30 * 24 * time.Hour},
	} {
		if got := ticksIdle(c.now, c.last); got != c.want {
			t.Errorf("%s: got %s", c.name, got)
		}
	}
}

func TestIoregOutput(t *testing.T) {
	if idle, ok := ioregIdle("  | {\n  |   \"HIDIdleTime\" = 2500000000\n  | }\n"); !ok || idle != 2500*time.Millisecond {
		t.Errorf("got %s, %v", idle, ok)
	}
	if _, ok := ioregIdle("+-o Root\n"); ok {
		t.Error("an idle time came from nothing")
	}
}
