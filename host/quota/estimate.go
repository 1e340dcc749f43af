package quota

import (
	"bridge/host/agent"
	"bridge/host/store"
)

const (
	// weight is a run's tokens in input tokens' worth. Models differ in price, but hardly in these proportions, and a
	// run that is cut off has another mix of tokens than one that ends.
	weight = "(input + 5 * output + 1.25 * cache_write + 0.1 * cache_read)"
	// unpriced picks the runs whose agent did not get to report a cost.
	unpriced = "cost_usd = 0 AND code != '' AND input + output + cache_read + cache_write > 0"
)

// Price returns the cost of a run that ended with code: the one that its agent reported, or else an estimate.
func Price(db *store.DB, model, code string, u agent.Usage) (usd float64, estimated bool) {
	if u.CostUSD > 0 || code == "" {
		return u.CostUSD, false
	}
	var worth float64
	if _, err := db.Get("SELECT "+weight+" FROM (SELECT ? AS input, ? AS output, ? AS cache_write, ? AS cache_read)",
		store.Args{u.Input, u.Output, u.CacheWrite, u.CacheRead}, &worth); err == nil {
		usd, _ = estimate(db, model, worth) // a rate that cannot be read is none
	}
	return usd, usd > 0
}

// estimate prices a weight of tokens like the model's latest priced runs, and gives 0 if there are none.
// For a run that did not say its model, any model's will do.
func estimate(db *store.DB, model string, worth float64) (usd float64, err error) {
	_, err = db.Get(`SELECT coalesce(?2 * total(cost_usd) / total(worth), 0) FROM (SELECT cost_usd, `+weight+` AS worth
		FROM runs WHERE cost_usd > 0 AND ?1 IN (model, '') ORDER BY id DESC LIMIT 100)`, store.Args{model, worth}, &usd)
	return usd, err
}

// addEstimates adds the unpriced runs among those that a condition with one argument picks. Estimates are never
// stored, so a run gets its price as soon as its model has a rate.
func (s *Spent) addEstimates(db *store.DB, condition string, arg any) error {
	type group struct {
		model string
		runs  int
		worth float64
	}
	var groups []group
	err := db.Each("SELECT model, count(*), total("+weight+") FROM runs WHERE "+condition+" AND "+unpriced+" GROUP BY model",
		store.Args{arg}, func(scan func(...any) error) error {
			var g group
			err := scan(&g.model, &g.runs, &g.worth)
			groups = append(groups, g)
			return err
		})
	for i := 0; err == nil && i < len(groups); i++ {
		var usd float64
		if usd, err = estimate(db, groups[i].model, groups[i].worth); usd == 0 {
			s.Unpriced += groups[i].runs
		}
		s.CostUSD, s.EstimatedUSD = s.CostUSD+usd, s.EstimatedUSD+usd
	}
	return err
}
