package runs

import (
	"errors"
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

	EstimatedUSD float64 `json:"estimated_usd,omitempty" doc:"The part of that which is an estimate, for runs that were cut off before they reported a cost."`
	Unpriced     int     `json:"unpriced,omitempty" doc:"How many such runs have no estimate, because no run of their model has finished."`
}

// Add counts a finished run, whose cost may be an estimate.
func (s *Spent) Add(r Record) {
	u := r.Usage
	tokens := u.Input + u.Output + u.CacheRead + u.CacheWrite
	s.Runs, s.Tokens, s.CostUSD = s.Runs+1, s.Tokens+tokens, s.CostUSD+u.CostUSD
	if u.Estimated {
		s.EstimatedUSD += u.CostUSD
	} else if u.CostUSD == 0 && r.Code != "" && tokens > 0 {
		s.Unpriced++
	}
}

// SpentSince totals the runs that ended from a time on.
func SpentSince(db *store.DB, since time.Time) (spent Spent, err error) {
	const unpriced = "(cost_usd = 0 AND code != '' AND input + output + cache_read + cache_write > 0)"
	_, err = db.Get(`SELECT count(*), coalesce(sum(input + output + cache_read + cache_write), 0), total(cost_usd)
		FROM runs WHERE finished >= ? AND NOT `+unpriced, store.Args{since.UnixMilli()}, &spent.Runs, &spent.Tokens, &spent.CostUSD)
	cutOff, again := records(db, "WHERE finished >= ? AND "+unpriced, since.UnixMilli())
	for _, r := range cutOff {
		price(db, r.Model, r.Code, &r.Usage)
		spent.Add(r)
	}
	return spent, errors.Join(err, again)
}

// price estimates the cost of a run whose agent did not get to report one, from the model's latest priced runs.
// Estimates are never stored, so a run gets its price as soon as its model has a rate.
func price(db *store.DB, model, code string, u *agent.Usage) {
	if u.CostUSD > 0 || code == "" || *u == (agent.Usage{}) {
		return
	}
	// Tokens in input tokens' worth. Models differ in price, but hardly in these proportions, and a run that is cut off
	// has another mix of tokens than one that ends. For a run that did not say its model, any model's will do.
	const query = `SELECT coalesce((?2 + 5 * ?3 + 1.25 * ?4 + 0.1 * ?5) * total(cost_usd) /
		total(input + 5 * output + 1.25 * cache_write + 0.1 * cache_read), 0)
		FROM (SELECT * FROM runs WHERE cost_usd > 0 AND ?1 IN (model, '') ORDER BY id DESC LIMIT 100)`
	_, _ = db.Get(query, store.Args{model, u.Input, u.Output, u.CacheWrite, u.CacheRead}, &u.CostUSD) // a rate that cannot be read is none
	u.Estimated = u.CostUSD > 0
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
