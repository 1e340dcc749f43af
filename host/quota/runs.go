package quota

import (
	"context"
	"math"
	"slices"
	"time"

	"bridge/host/store"
	"bridge/host/usage"
)

// Spent is what the agent reported for some of the bridge's runs.
type Spent struct {
	Runs    int     `json:"count" doc:"How many runs."`
	Tokens  int64   `json:"tokens" doc:"Their tokens of all four kinds."`
	CostUSD float64 `json:"cost_usd" doc:"Their cost at list prices, in US dollars, with any estimate."`

	EstimatedUSD float64 `json:"estimated_usd,omitempty" doc:"The part of that which is an estimate, for runs that were cut off before they reported a cost."`
	Unpriced     int     `json:"unpriced,omitempty" doc:"How many such runs have no estimate, because no run of their model has finished."`
}

// Spent totals the runs that ended from since on. It reads no transcript.
func (m *Meter) Spent(since time.Time) (spent Spent, err error) {
	if m.DB == nil {
		return spent, nil
	}
	_, err = m.DB.Get(`SELECT count(*), coalesce(sum(input + output + cache_read + cache_write), 0), total(cost_usd)
			FROM runs WHERE finished >= ?`, store.Args{since.UnixMilli()}, &spent.Runs, &spent.Tokens, &spent.CostUSD)
	if err == nil {
		err = spent.addEstimates(m.DB, "finished >= ?", since.UnixMilli())
	}
	return spent, err
}

// routes labels each run's part of its session. The rest of a session may be another route's, or typed at the keyboard.
func (m *Meter) routes(since int64) (map[string][]usage.Label, error) {
	if m.DB == nil {
		return nil, nil
	}
	labels := map[string][]usage.Label{}
	return labels, m.DB.Each("SELECT session, route, started, finished FROM runs WHERE finished >= ? AND session != '' ORDER BY finished",
		store.Args{since}, func(scan func(...any) error) error {
			var session string
			var label usage.Label
			err := scan(&session, &label.Name, &label.From, &label.To)
			labels[session] = append(labels[session], label)
			return err
		})
}

// Cost is what the runs for one message used.
type Cost struct {
	Spent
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
	_, err = m.DB.Get(`SELECT count(finished), count(*) > count(finished), total(cost_usd), coalesce(sum(input), 0),
		coalesce(sum(output), 0), coalesce(sum(cache_write), 0), coalesce(sum(cache_read), 0), coalesce(min(started), 0),
		coalesce(max(finished), 0) FROM runs WHERE event = ?`, store.Args{event},
		&cost.Runs, &cost.Running, &cost.CostUSD, &used.Input, &used.Output, &used.CacheCreation, &used.CacheRead, &ran.From, &ran.To)
	if err == nil {
		err = cost.addEstimates(m.DB, "event = ?", event)
	}
	used.Total = used.Input + used.Output + used.CacheCreation + used.CacheRead
	if cost.Tokens = used.Total; err != nil || used.Total == 0 {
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
