package builds

import (
	"cmp"

	"bridge/host/agent/runs"
)

// waitAgain makes a build that has met an outage a waiting one. Its work is committed, and its next turn reopens the branch.
func (u *building) waitAgain() {
	before, now := cmp.Or(u.Cut, &End{}).Run, u.end
	now.Run = runs.Result{Seconds: before.Seconds + now.Run.Seconds, Usage: now.Run.Usage}
	now.Run.Usage.CostUSD += before.Usage.CostUSD
	u.Cut, u.Outages, u.State, u.Doing, u.Brief.MaxWait = &now, u.Outages+1, Waiting, nil, 0
	if u.DB.Do(u.save()) == nil {
		u.Site.Forget(u.ID)
	}
}

// stayFresh lifts MaxWait from a build that an outage holds, since it will start only once the owner has said so.
func (u *building) stayFresh() {
	u.Brief.MaxWait = 0
	u.DB.Soon(u.save())
}

// addCut completes a build's end with what it did before an outage.
func (u *building) addCut() {
	if u.Cut != nil && !runs.IsOutage(u.Run.Code) {
		u.Work = cmp.Or(u.Work, u.Cut.Work)
		u.Run.Seconds += u.Cut.Run.Seconds
		u.Run.Usage.CostUSD += u.Cut.Run.Usage.CostUSD
	}
	u.Cut = nil
}
