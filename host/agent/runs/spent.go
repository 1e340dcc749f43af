package runs

import (
	"path"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/usage"
	"bridge/host/store"
)

// Spent is what the agent reported for some of the bridge's runs.
type Spent struct {
	Runs    int     `json:"count" doc:"How many runs."`
	Tokens  int64   `json:"tokens" doc:"Their tokens of all four kinds."`
	CostUSD float64 `json:"cost_usd" doc:"Their cost at list prices, in US dollars, with any estimate."`

	EstimatedUSD float64 `json:"estimated_usd,omitempty" doc:"The part of that which is an estimate, for runs that reported no cost and are not in the setting prices."`
	Unpriced     int     `json:"unpriced,omitempty" doc:"How many of those count at the highest usual price, because no run of their model has a cost."`
}

// Add counts a finished run, whose cost may be an estimate.
func (s *Spent) Add(r Record) { s.add(1, r) }

func (s *Spent) add(runs int, together Record) {
	u := together.Usage
	s.Runs, s.Tokens, s.CostUSD = s.Runs+runs, s.Tokens+u.Input+u.Output+u.CacheRead+u.CacheWrite, s.CostUSD+u.CostUSD
	if u.Estimated {
		s.EstimatedUSD += u.CostUSD
	}
	if together.unpriced {
		s.Unpriced += runs
	}
}

// SpentSince totals the runs that ended from a time on.
func SpentSince(db *store.DB, since time.Time) (spent Spent, err error) {
	type alike struct {
		runs int
		Record
	}
	const query = `SELECT count(*), model, sum(input), sum(output), sum(cache_read), sum(cache_write), total(cost_usd)
		FROM runs WHERE finished >= ? GROUP BY model, cost_usd > 0, input + output + cache_read + cache_write > 0`
	groups, err := store.List(db, query, store.Args{since.UnixMilli()}, func(g *alike) []any {
		return []any{&g.runs, &g.Model, &g.Usage.Input, &g.Usage.Output, &g.Usage.CacheRead, &g.Usage.CacheWrite, &g.Usage.CostUSD}
	})
	for _, g := range groups {
		g.unpriced = estimate(db, g.Model, &g.Usage)
		spent.add(g.runs, g.Record)
	}
	return spent, err
}

// Price is what a million tokens of a model cost, in US dollars.
type Price struct{ Input, Cached, Output float64 }

// highestUsual is the price of a model that nothing is known of. It is the dearest of the shipped ones, so that a budget errs early.
var highestUsual = Price{Input: 10, Cached: 1, Output: 50}

func (p Price) of(u agent.Usage) float64 {
	return (p.Input*(float64(u.Input)+1.25*float64(u.CacheWrite)) + p.Cached*float64(u.CacheRead) + p.Output*float64(u.Output)) / 1e6
}

// atListPrice gives a cost to a run whose agent reports only tokens, if its model is in the setting prices.
func (r *Runs) atListPrice(model string, u *agent.Usage) {
	if u.CostUSD > 0 || *u == (agent.Usage{}) || r.Prices == nil {
		return
	}
	if price, listed := r.Prices()[path.Base(model)]; listed { // some agents put the provider first
		u.CostUSD = max(price.of(*u), 1e-12) // a free model's too, since no cost at all means that it is unknown
	}
}

// estimate gives a cost to a run that has none, from the model's latest runs that have one. It reports whether there is no such run.
// Estimates are never stored, so one is corrected as soon as its model has a rate.
func estimate(db *store.DB, model string, u *agent.Usage) (unpriced bool) {
	if u.CostUSD > 0 || *u == (agent.Usage{}) {
		return false
	}
	// Models differ in price, but hardly in its proportions, and a run that is cut off has another mix of tokens than one
	// that ends. For a run that did not say its model, any model's will do.
	const query = `SELECT coalesce(sum(input), 0), coalesce(sum(output), 0), coalesce(sum(cache_read), 0), coalesce(sum(cache_write), 0), total(cost_usd)
		FROM (SELECT * FROM runs WHERE cost_usd > 0 AND ?1 IN (model, '') ORDER BY id DESC LIMIT 100)`
	var known agent.Usage
	_, _ = db.Get(query, store.Args{model}, &known.Input, &known.Output, &known.CacheRead, &known.CacheWrite, &known.CostUSD) // a rate that cannot be read is none
	u.CostUSD, u.Estimated, unpriced = highestUsual.of(*u), true, highestUsual.of(known) == 0
	if !unpriced {
		u.CostUSD *= known.CostUSD / highestUsual.of(known)
	}
	return unpriced
}

// Labels names each run's part of its session after its route, for the runs that ended from a time on. The rest of a
// session may be another route's, or typed at the keyboard.
func Labels(db *store.DB, since int64) (map[string][]usage.Label, error) {
	type part struct {
		session string
		usage.Label
	}
	const query = `SELECT session, route, started, finished FROM runs WHERE finished >= ? AND session != ''
		UNION ALL SELECT session, route, started, 1 << 62 FROM runs WHERE finished IS NULL AND session != '' ORDER BY 4`
	parts, err := store.List(db, query, store.Args{since}, func(p *part) []any { return []any{&p.session, &p.Name, &p.From, &p.To} })
	labels := map[string][]usage.Label{}
	for _, p := range parts {
		labels[p.session] = append(labels[p.session], p.Label)
	}
	return labels, err
}
