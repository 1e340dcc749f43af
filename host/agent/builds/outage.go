package builds

import (
	"cmp"

	"bridge/host/agent/runs"
	"bridge/host/agent/worktree"
)

// earlier is what a build did until an outage cut it off.
type earlier struct {
	Work             *worktree.Result
	Seconds, CostUSD float64
}

// waitAgain makes a build that has met an outage a waiting one. Its work is committed, and its next turn reopens the branch.
func (u *building) waitAgain(result runs.Result) {
	before := cmp.Or(u.Earlier, &earlier{})
	u.Earlier = &earlier{u.work, before.Seconds + result.Seconds, before.CostUSD + result.Usage.CostUSD}
	u.State, u.Doing, u.Brief.MaxWait = Waiting, nil, 0
	if u.DB.Do(u.save()) == nil {
		u.Site.Forget(u.ID)
	}
}

// stayFresh keeps a build that an outage holds from going stale: the owner's leave to go on confirms it.
func (u *building) stayFresh() {
	u.Brief.MaxWait = 0
	u.DB.Soon(u.save())
}

// addEarlier completes a build's end with what it did before an outage.
func (u *building) addEarlier() {
	if u.Earlier != nil && !runs.IsOutage(u.Run.Code) {
		u.Work = cmp.Or(u.Work, u.Earlier.Work)
		u.Run.Seconds += u.Earlier.Seconds
		u.Run.Usage.CostUSD += u.Earlier.CostUSD
	}
}
