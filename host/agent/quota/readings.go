package quota

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/usage"
	"bridge/host/store"
	"bridge/host/sys/atomicfile"
)

const (
	week = 7 * 24 * time.Hour
	// Weekly is the agent's name for the window of the weekly quota.
	Weekly = "seven_day"
	// ByAgent and ByOwner are the sources of a Reading.
	ByAgent, ByOwner = "agent", "calibration"

	reported store.Space = "quota"
)

// Reading is how much of a quota was spent at one moment.
type Reading struct {
	Window   string    `json:"window" doc:"The quota, such as five_hour, codex:seven_day or laptop/seven_day."`
	Percent  float64   `json:"percent" doc:"How much of it is spent."`
	Source   string    `json:"source" enum:"agent,calibration" doc:"Whether the agent reported it, or it rests on the owner's reading."`
	At       time.Time `json:"at" doc:"When the reading was taken."`
	ResetsAt time.Time `json:"resets_at,omitempty,omitzero" doc:"When the quota starts afresh, if that is known."`
}

// Basis pairs a reading of the weekly quota with the tokens used until then, so that other counts can be scaled to percentages.
type Basis struct {
	Reading
	Tokens usage.Tokens `json:"tokens" doc:"All use on this computer from the start of the reading's week until the reading."`
}

// weekUntil is the quota's week up to a moment. With no known reset, the seven days before stand in for it.
func (r Reading) weekUntil(at time.Time) usage.Span {
	start := at.Add(-week)
	if !r.ResetsAt.IsZero() {
		start = r.ResetsAt.Add(-week)
		start = start.Add(at.Sub(start).Truncate(week))
	}
	return usage.Span{From: start.UnixMilli(), To: at.UnixMilli()}
}

// Record stores the limits that an agent reported at some time. A later reading is never replaced: a build may report late.
func (m *Meter) Record(limits []agent.Limit, at time.Time) {
	for _, limit := range limits {
		reading := Reading{limit.Window, math.Round(limit.Utilization*1e4) / 100, ByAgent, at, limit.ResetsAt}
		var known Reading
		_, _ = reported.Get(m.DB, limit.Window, &known) // one that cannot be read is replaced
		// Without its reset, nothing would say which week it is of, or when it stops being true.
		if reading.ResetsAt.After(at) && (!known.At.After(at) || known.At.After(m.Now())) {
			m.DB.Queue(reported.Set(limit.Window, reading), nil)
		}
	}
}

// reported returns the agent's latest reading of each window, also of one that has since been reset.
func (m *Meter) reported() (readings []Reading, err error) {
	if m.DB == nil {
		return nil, nil
	}
	windows, err := reported.Keys(m.DB, "")
	readings = make([]Reading, len(windows))
	for i, window := range windows {
		_, getErr := reported.Get(m.DB, window, &readings[i])
		err = errors.Join(err, getErr)
	}
	return readings, err
}

// The calibration is a file, since the command that takes it needs no daemon and only the daemon writes the database.
func (m *Meter) calibrationFile() string { return filepath.Join(m.State, "calibration.json") }

func (m *Meter) calibration() (*Basis, error) {
	var basis Basis
	if err := atomicfile.ReadJSON(m.calibrationFile(), &basis); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil || !basis.usable() {
		return nil, fmt.Errorf("cannot read %s: run `bridge usage calibrate` again", m.calibrationFile())
	}
	return &basis, nil
}

func (b *Basis) usable() bool { return b.Percent > 0 && b.Tokens.Total > 0 }

// ForgetCalibration removes the owner's reading, if there is one.
func (m *Meter) ForgetCalibration() error { return os.RemoveAll(m.calibrationFile()) }
