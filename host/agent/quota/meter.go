// Package quota joins the transcripts' token counts with the bridge's runs and with readings of the account's quota.
//
// It knows no quota's size and no price. A percentage is either one that the agent reported, or is scaled from one
// reading and the use that was measured in that reading's week. With no reading there is no percentage.
package quota

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/builds"
	"bridge/host/agent/runs"
	"bridge/host/agent/usage"
	"bridge/host/store"
	"bridge/host/sys/atomicfile"
)

// Meter measures use. Its methods are safe for concurrent use.
type Meter struct {
	Engine agent.Counter
	State  string    // the bridge's state folder
	DB     *store.DB // nil if the bridge has never run
	Now    func() time.Time
	// Scanned, if set, is called after each scan, so that the memory it used can be given back.
	Scanned func()
	// Elsewhere, if set, adds to a report what other computers have used, and says which of them it lacks.
	Elsewhere func(context.Context, usage.Options, *usage.Report) (problems []string)

	scanning sync.Mutex
}

// Report is the use of a window, and the state of the quota.
type Report struct {
	usage.Report
	Spent    runs.Spent `json:"runs" doc:"What the agent reported for the bridge's runs in the window."`
	Quota    []Reading  `json:"quota" doc:"How much of each quota is spent. Empty when nothing was measured."`
	Problems []string   `json:"problems,omitempty" doc:"Why the bridge's share, the quota or another computer's use is missing."`
}

// Report measures the use from since on, or all of it. Days begin at midnight in zone, by default the computer's.
func (m *Meter) Report(ctx context.Context, since time.Time, zone *time.Location) (*Report, error) {
	opts := usage.Options{Since: since, Now: m.Now(), Zone: zone}
	readings, calibration, readingsErr := m.current(opts.Now)
	if calibration != nil {
		opts.Spans = []usage.Span{calibration.weekUntil(opts.Now)}
	}
	spent, spentErr := m.Spent(since)
	var labelsErr, checkoutsErr error
	if m.DB != nil {
		opts.Checkouts, checkoutsErr = builds.Checkouts(m.DB)
		opts.Labels, labelsErr = runs.Labels(m.DB, min(since.UnixMilli(), opts.Now.Add(-usage.RecentSpan).UnixMilli()))
	}
	if m.Elsewhere != nil {
		opts.Counted = map[uint64]bool{}
	}
	scan, err := m.Scan(ctx, opts)
	if err != nil {
		return nil, err
	}
	if calibration != nil {
		readings = append(readings, calibration.project(opts.Spans[0], scan.Spans[0]))
	}
	report := &Report{Report: *scan, Spent: spent, Quota: readings}
	if m.Elsewhere != nil {
		report.Problems = m.Elsewhere(ctx, opts, &report.Report)
	}
	for _, err := range []error{readingsErr, spentErr, labelsErr, checkoutsErr} {
		if err != nil {
			report.Problems = append(report.Problems, err.Error())
		}
	}
	return report, nil
}

// Weekly says how much of the weekly quota is spent, or returns nil. Only a calibration makes it scan. prefix is the start of
// the names of a further engine's windows, or of another computer's.
func (m *Meter) Weekly(ctx context.Context, prefix string) (*Reading, error) {
	now := m.Now()
	readings, calibration, err := m.current(now)
	if i := slices.IndexFunc(readings, func(r Reading) bool { return r.Window == prefix+Weekly }); i >= 0 {
		return &readings[i], nil
	} else if calibration == nil || prefix != "" {
		return nil, err
	}
	span := calibration.weekUntil(now)
	used, err := m.usedIn(ctx, span)
	return new(calibration.project(span, used)), err
}

func isWeekly(r Reading) bool { return r.Window == Weekly }

// current returns the agent's readings of windows that have not been reset since, and the calibration if the
// weekly one is not among them.
func (m *Meter) current(now time.Time) ([]Reading, *Basis, error) {
	readings, err := m.reported()
	readings = slices.DeleteFunc(append([]Reading{}, readings...), func(r Reading) bool { return !r.ResetsAt.After(now) })
	if slices.ContainsFunc(readings, isWeekly) {
		return readings, nil, err
	}
	calibration, calibrationErr := m.calibration()
	return readings, calibration, errors.Join(err, calibrationErr)
}

// project scales the reading to the use of another week, or of more of its own.
func (b *Basis) project(span usage.Span, used usage.Tokens) Reading {
	reading := b.Reading
	reading.Percent = b.Percent * float64(used.Total) / float64(b.Tokens.Total)
	if !b.ResetsAt.IsZero() {
		reading.ResetsAt = time.UnixMilli(span.From).Add(week)
	}
	return reading
}

// ErrBadReading marks a calibration that is out of range.
var ErrBadReading = errors.New("not a usable reading")

// Calibrate keeps the owner's word that percent of the weekly quota is spent now. resetsIn is 0 when unknown.
func (m *Meter) Calibrate(ctx context.Context, percent float64, resetsIn time.Duration) (basis *Basis, err error) {
	if !(percent > 0 && percent <= 100) {
		return nil, fmt.Errorf("%w: the percentage must be above 0 and at most 100", ErrBadReading)
	} else if resetsIn > week {
		return nil, fmt.Errorf("%w: a weekly quota resets within 7 days", ErrBadReading)
	}
	basis = &Basis{Reading: Reading{Window: Weekly, Percent: percent, Source: ByOwner, At: m.Now()}}
	if resetsIn > 0 {
		basis.ResetsAt = basis.At.Add(resetsIn)
	}
	if basis.Tokens, err = m.usedIn(ctx, basis.weekUntil(basis.At)); err != nil {
		return nil, err
	} else if !basis.usable() {
		return nil, errors.New("the transcripts show no use in that week, so there is nothing to set the reading against")
	}
	return basis, atomicfile.WriteJSON(m.calibrationFile(), basis)
}

func (m *Meter) usedIn(ctx context.Context, span usage.Span) (usage.Tokens, error) {
	now := m.Now()
	scan, err := m.Scan(ctx, usage.Options{Since: now, Now: now, Spans: []usage.Span{span}})
	if err != nil {
		return usage.Tokens{}, err
	}
	return scan.Spans[0], nil
}

// Scan takes one scan at a time: each uses every core, and the next finds the cache ready.
func (m *Meter) Scan(ctx context.Context, opts usage.Options) (*usage.Report, error) {
	m.scanning.Lock()
	defer m.scanning.Unlock()
	if m.Scanned != nil {
		defer m.Scanned()
	}
	opts.CacheDir = filepath.Join(m.State, "cache")
	return m.Engine.Count(ctx, opts)
}
