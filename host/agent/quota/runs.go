package quota

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"bridge/host/agent/runs"
	"bridge/host/agent/usage"
)

// Spent totals the runs that ended from since on. It reads no transcript.
func (m *Meter) Spent(since time.Time) (runs.Spent, error) {
	if m.DB == nil {
		return runs.Spent{}, nil
	}
	return runs.SpentSince(m.DB, since)
}

// Cost is what the runs for one message used.
type Cost struct {
	runs.Spent
	Running bool   `json:"running" doc:"A run for it has not ended, and is not counted."`
	Share   *Share `json:"share,omitempty" doc:"Its part of the weekly quota. Absent when that cannot be measured."`
}

// Share is a part of the weekly quota. How the quota weighs the four kinds of token is not published, so it is a range.
type Share struct {
	Percent float64 `json:"percent" doc:"The part if all tokens weigh the same."`
	Low     float64 `json:"low" doc:"The least that any weighing of the four kinds gives."`
	High    float64 `json:"high" doc:"The most that any weighing gives."`
	Basis   Basis   `json:"basis" doc:"The reading that it is scaled from."`
}

// Cost measures the runs that a message or an event started.
func (m *Meter) Cost(ctx context.Context, event int64) (cost Cost, err error) {
	var used usage.Tokens
	var ran usage.Span
	records, err := runs.Of(m.DB, event)
	for _, r := range records {
		if u := r.Usage; r.Finished.IsZero() {
			cost.Running = true
		} else {
			cost.Add(r)
			used.Add(usage.Tokens{Input: u.Input, Output: u.Output, CacheCreation: u.CacheWrite, CacheRead: u.CacheRead})
			ran = usage.Span{From: cmp.Or(ran.From, r.Started.UnixMilli()), To: r.Finished.UnixMilli()}
		}
	}
	if used.Total = cost.Tokens; err != nil || used.Total == 0 {
		return cost, err
	}
	basis, err := m.basis(ctx)
	if basis != nil {
		cost.Share = basis.share(used, ran)
	}
	return cost, err
}

// basis prefers the agent's latest weekly reading, while the transcripts of its week can be trusted to be there still.
func (m *Meter) basis(ctx context.Context) (*Basis, error) {
	readings, err := m.reported()
	if i := slices.IndexFunc(readings, isWeekly); err == nil && i >= 0 && m.Now().Sub(readings[i].At) < week {
		basis := &Basis{Reading: readings[i]}
		if basis.Tokens, err = m.usedIn(ctx, basis.weekUntil(basis.At)); basis.usable() {
			return basis, nil
		}
	}
	if err != nil {
		return nil, err
	}
	calibration, _ := m.calibration() // one that cannot be read is none, and the report says why
	return calibration, nil
}

// share scales the reading to some use. Whatever weight each kind of token has, the use's part of the week's
// lies between the smallest and the largest of its parts kind by kind.
func (b *Basis) share(used usage.Tokens, ran usage.Span) *Share {
	if span := b.weekUntil(b.At); span.From <= ran.From && ran.To <= span.To && used.Total > b.Tokens.Total {
		return nil // the week's transcripts lack even this use, so they are no measure of the week
	}
	scale := func(part, whole int64) float64 { return b.Percent * float64(part) / float64(whole) }
	share := &Share{Percent: scale(used.Total, b.Tokens.Total), Low: math.Inf(1), Basis: *b}
	for _, kind := range [][2]int64{
		{used.Input, b.Tokens.Input}, {used.Output, b.Tokens.Output},
		{used.CacheCreation, b.Tokens.CacheCreation}, {used.CacheRead, b.Tokens.CacheRead},
	} {
		if kind[1] == 0 && kind[0] > 0 {
			return nil // the reading says nothing of what this kind weighs
		} else if kind[1] > 0 {
			share.Low, share.High = min(share.Low, scale(kind[0], kind[1])), max(share.High, scale(kind[0], kind[1]))
		}
	}
	return share
}
