package quota

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/claude"
	"bridge/host/agent/usage"
	"bridge/host/store"
)

const day = 24 * time.Hour

// bench is a meter with a clock that the test moves.
type bench struct {
	*Meter
	t     *testing.T
	now   time.Time
	dir   string
	lines string
}

func newBench(t *testing.T) *bench {
	// Transcripts are dated by the real clock, so this one stays behind it.
	b := &bench{t: t, now: time.Now().Add(-60 * day), dir: t.TempDir()}
	b.Meter = &Meter{Engine: claude.Engine{Env: []string{"CLAUDE_CONFIG_DIR=" + b.dir}}, State: t.TempDir(), Now: func() time.Time { return b.now }}
	var err error
	b.DB, err = store.Open(b.State, slog.New(slog.DiscardHandler))
	b.must(err)
	t.Cleanup(func() { _ = b.DB.Close() })
	return b
}

func (b *bench) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// use writes a reply of some age to the transcripts.
func (b *bench) use(age time.Duration, output int) {
	b.lines += fmt.Sprintf(`{"type":"assistant","timestamp":%q,"sessionId":"s","message":{"usage":{"input_tokens":0,"output_tokens":%d}}}`+"\n",
		b.now.Add(-age).UTC().Format(time.RFC3339Nano), output)
	b.must(os.MkdirAll(filepath.Join(b.dir, "projects", "p"), 0o700))
	b.must(os.WriteFile(filepath.Join(b.dir, "projects", "p", "s.jsonl"), []byte(b.lines), 0o600))
}

// run stores a run for an event, which ends now.
func (b *bench) run(event int64, output int) {
	b.must(b.DB.Do(store.Exec(`INSERT INTO runs (event, key, route, profile, lane, session, queued, started, finished, output, cost_usd)
		VALUES (?1, '', 'chat', '', '', 's', ?2 - 1000, ?2 - 1000, ?2, ?3, 0.5)`, event, b.now.UnixMilli(), output)))
}

func (b *bench) reports(window string, share float64, resetsIn time.Duration) {
	b.Record([]agent.Limit{{Window: window, Utilization: share, ResetsAt: b.now.Add(resetsIn)}}, b.now)
	b.must(b.DB.CatchUp())
}

func (b *bench) calibrate(percent float64, resetsIn time.Duration) {
	_, err := b.Calibrate(b.t.Context(), percent, resetsIn)
	b.must(err)
}

func (b *bench) wantQuota(want string) {
	b.t.Helper()
	report, err := b.Report(b.t.Context(), b.now.Add(-time.Hour), nil)
	b.must(err)
	weekly, _ := b.Weekly(b.t.Context(), "")
	var got []string
	for _, r := range report.Quota {
		got = append(got, fmt.Sprint(r.Window, " ", r.Percent, " ", r.Source))
		if isWeekly(r) && (weekly == nil || weekly.Percent != r.Percent) {
			b.t.Errorf("the report has %+v, and Weekly %+v", r, weekly)
		}
	}
	if got := strings.Join(append(got, report.Problems...), ", "); !strings.HasPrefix(got, want) || want == "" && (got != "" || weekly != nil) {
		b.t.Errorf("the quota is %q, want %q", got, want)
	}
}

// wantShare takes 0 for no share.
func (b *bench) wantShare(event int64, want float64) {
	b.t.Helper()
	cost, err := b.Cost(b.t.Context(), event)
	b.must(err)
	if (cost.Share == nil) != (want == 0) || want != 0 && math.Abs(cost.Share.Percent-want) > 1e-9 {
		b.t.Errorf("the share is %+v, want %v", cost.Share, want)
	}
}

func TestWithoutAReadingThereIsNoPercentage(t *testing.T) {
	b := newBench(t)
	b.use(0, 100)
	b.run(1, 100)
	b.wantQuota("")
	b.wantShare(1, 0)
	b.reports("five_hour", 0.42, time.Hour)
	b.wantQuota("five_hour 42 agent")
	b.wantShare(1, 0)
	b.reports(Weekly, 0, day)
	b.wantShare(1, 0)
}

func TestAShareIsScaledFromTheReadingsOwnWeek(t *testing.T) {
	b := newBench(t)
	b.use(3*day, 1_000_000) // before the quota's week began
	b.use(day, 900)
	b.use(0, 100)
	b.run(1, 100)
	b.reports(Weekly, 0.17, 5*day)
	b.wantShare(1, 1.7)

	b.now = b.now.Add(time.Hour)
	b.use(0, 5000) // after the reading
	b.wantShare(1, 1.7)
	b.Record([]agent.Limit{{Window: Weekly, Utilization: 0.03, ResetsAt: b.now.Add(day)}}, b.now.Add(-day)) // an older one, come late
	b.must(b.DB.CatchUp())
	b.wantQuota("seven_day 17 agent")

	b.now = b.now.Add(5 * day)
	b.wantQuota("")
	b.wantShare(1, 1.7)
	b.now = b.now.Add(2 * day)
	b.wantShare(1, 0)
}

func TestTranscriptsThatLackTheRunGiveNoShare(t *testing.T) {
	b := newBench(t)
	b.use(day, 10)
	b.run(1, 100)
	b.reports(Weekly, 0.17, day)
	b.wantShare(1, 0)
}

func TestACalibrationFollowsUseAndResets(t *testing.T) {
	b := newBench(t)
	b.use(6*day, 1_000_000)
	b.use(day, 1000)
	b.calibrate(20, 2*day)
	b.now = b.now.Add(day)
	b.use(0, 500)
	b.run(1, 500)
	b.wantQuota("seven_day 30 calibration")
	b.wantShare(1, 10)

	b.now = b.now.Add(2 * day)
	b.use(0, 100)
	b.wantQuota("seven_day 2 calibration")
	b.reports(Weekly, 0.05, day)
	b.wantQuota("seven_day 5 agent")

	b.now = b.now.Add(2 * day)
	b.must(os.WriteFile(b.calibrationFile(), []byte("{"), 0o600))
	b.wantQuota("cannot read")
	b.must(b.ForgetCalibration())
	b.wantQuota("")
}

func TestAnUnusableCalibrationKeepsTheOldOne(t *testing.T) {
	b := newBench(t)
	if _, err := b.Calibrate(t.Context(), 10, 0); err == nil {
		t.Error("a reading was set against no use")
	}
	b.use(day, 1000)
	b.calibrate(10, 0)
	for _, percent := range []float64{0, -1, 101, math.NaN(), math.Inf(1)} {
		if _, err := b.Calibrate(t.Context(), percent, 0); !errors.Is(err, ErrBadReading) {
			t.Errorf("%v gives %v", percent, err)
		}
	}
	b.wantQuota("seven_day 10 calibration")
}

func TestTheRangeHoldsTheTrueShareUnderAnyWeights(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		var part, whole [4]int64
		var weighedPart, weighedWhole float64
		for i := range part {
			whole[i] = 1 + random.Int64N(1_000_000)
			part[i] = random.Int64N(whole[i])
			weight := random.ExpFloat64()
			weighedPart, weighedWhole = weighedPart+weight*float64(part[i]), weighedWhole+weight*float64(whole[i])
		}
		tokens := func(n [4]int64) usage.Tokens {
			return usage.Tokens{Input: n[0], Output: n[1], CacheCreation: n[2], CacheRead: n[3], Total: n[0] + n[1] + n[2] + n[3]}
		}
		share := (&Basis{Reading{Percent: 40}, tokens(whole)}).share(tokens(part), usage.Span{})
		if truth := 40 * weighedPart / weighedWhole; min(truth, share.Percent) < share.Low || max(truth, share.Percent) > share.High {
			t.Fatalf("%v is outside %+v", truth, share)
		}
	}
}
