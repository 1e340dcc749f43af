package builds

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/runs"
	"bridge/host/agent/worktree"
	"bridge/host/chat/inbox"
	"bridge/host/store"
)

const progressEvery = 20 * time.Second

// building is a build's run. It is that run's runs.Site.
type building struct {
	*Builds
	record
	resumed bool // an earlier daemon took it on
	order   Order
	end     End
	earlier *record   // the build before it on the branch
	shown   time.Time // when its progress was last posted
}

// run puts a build in the one queue of runs, with its branch as its lane, and says what it waits for.
// The caller holds b.mu.
func (b *Builds) run(r *record, resumed bool) (reason string) {
	b.open[r.ID] = r
	u := &building{Builds: b, record: *r, resumed: resumed, order: Order{
		Brief: r.Brief, Worktree: r.Worktree, RunKey: r.RunKey,
		// Its number would not do as the name: a console's builds have the same.
		Files: filepath.Join(b.Paths.Media, "build-"+filepath.Base(r.Worktree.Dir)),
	}}
	u.order.Tools = b.Runs.Host.Tools(agent.Build, r.Brief.Calls)
	u.order.Sandbox, _ = b.Runs.Host.Sandbox() // without one, commands ask
	job, end := b.Inbox.Standin(r.Event, r.ID, r.Place, r.Message)
	if job.Route, job.Resumed = "build", resumed; resumed {
		job.Seq = r.Queued.UnixMicro() // its old place in line
	}
	reason, finish := b.Runs.Begin(job, runs.Request{
		Site: u, Build: r.ID, Profile: agent.Build, Lane: r.Worktree.Branch, Started: r.Started, Session: u.session, Ask: true,
		Access: runs.Access{
			Key: r.RunKey, Allowed: agent.Build, Dir: r.Worktree.Dir, Checkout: r.Worktree.Repo, Files: u.order.Files, Sandboxed: u.order.Sandbox != nil,
		},
		OnStart: u.mayStart, OnEvent: u.tell, Prompt: r.Brief.Prompt, Steers: r.Brief.Steers, CutOff: r.Brief.CutOff, Choice: r.Brief.Choice,
		OnDivert: func(choice agent.Choice) { u.order.Choice, u.order.Model, u.order.Effort = choice, "", "" },
	})
	b.tasks.Go(func() {
		defer end()
		if result := finish(); !job.Interrupted() {
			u.report(result)
		}
	})
	return reason
}

// mayStart lets the scripts look again at a build that has waited, since the budget may be spent by now.
func (u *building) mayStart(ctx context.Context, waited bool) (refusal string) {
	if (waited || u.resumed) && !u.isStale() {
		key := fmt.Sprint(DueEvent, " ", u.ID)
		event := inbox.Event{Name: DueEvent, From: inbox.Owner, Place: u.Place, Data: Due{ID: key, Build: u.Build}}
		var decision agent.Decision
		_ = u.Questions.Ask(ctx, key, event, agent.Request{}, &decision) // with no decision there is no objection
		return decision.Message
	}
	return ""
}

func (u *building) isStale() bool {
	return u.State == Waiting && u.Brief.MaxWait > 0 && time.Now().Round(0).Sub(u.Queued) > u.Brief.MaxWait
}

// session returns what the branch's earlier builds have left to go on from.
func (u *building) session() (session string) {
	earlier, _ := load(u.DB, "branch = ? AND finished IS NOT NULL ORDER BY id", u.Worktree.Branch) // or else git refuses the branch
	for _, r := range earlier {
		if r.Work != nil {
			u.order.Reopen, session = !r.Work.Removed, cmp.Or(r.Run.Session, session)
			u.earlier, u.order.Earlier = r, r.Findings
		}
	}
	return session
}

// Turn marks the build as running before it starts, so that no crash can leave one unwatched.
func (u *building) Turn(ctx context.Context, session string, in agent.Input) runs.Result {
	if u.isStale() {
		return runs.Result{Code: CodeStale}
	} else if u.State == Waiting {
		u.State, u.Started = Running, time.Now()
		if err := u.DB.Do(u.save()); err != nil {
			return runs.NotStarted(err)
		}
	}
	if u.Cut != nil && u.Cut.Work != nil && u.end.Run.Code != agent.CodeStaleResume {
		u.order.Reopen, u.order.Earlier = !u.Cut.Work.Removed, u.Cut.Findings
	}
	u.order.Resume, u.order.Prompt, u.order.Outages, u.shown = session, in.Text, u.Outages, u.Started
	u.order.Granted, u.order.Links = in.Grants.All()
	if u.end = u.Site.Turn(ctx, u.ID, u.order, in); u.end.Work != nil {
		u.order.Reopen = !u.end.Work.Removed // for a second turn, after a stale session
	}
	if runs.IsOutage(u.end.Run.Code) {
		u.waitAgain()
	}
	return u.end.Run
}

func (u *building) tell(event agent.Event) {
	switch event.Kind {
	case "tool":
		u.Doing = &event
	case runs.Held:
		u.stayFresh()
	}
	if u.Doing != nil && time.Since(u.shown) >= progressEvery {
		u.Inbox.Post(inbox.Event{Name: ProgressEvent, From: inbox.Owner, Place: u.Place, Data: u.Build})
		u.Doing, u.shown = nil, time.Now()
	}
}

// state is what a report would say of the branch, as text to compare.
func (r *record) state() string {
	work, check := *r.Work, *cmp.Or(r.Check, &Step{})
	work.Nested = nil                                    // only the build that made them knows of them
	work.Summary = worktree.Summary{Commit: work.Commit} // the rest also depends on what has been merged since
	return string(store.Encode([]any{work, check.Command, check.Result}))
}

// report stores a build's end together with its event. The build keeps its lane until that is on disk.
func (u *building) report(result runs.Result) {
	if u.end.Work == nil && !u.Started.IsZero() {
		u.Site.Show(&u.Build) // a crash may have come between the end of its run and this
		u.end.Work, u.end.Findings = u.Work, u.Findings
	}
	u.Started = cmp.Or(u.Started, time.Now())
	u.State, u.Run, u.Work, u.Findings, u.Doing = Finished, &result, u.end.Work, u.end.Findings, nil
	for _, step := range []*Step{u.Setup, u.Check} {
		if step != nil {
			step.Output = u.Runs.Redact(step.Output)
		}
	}
	u.Unchanged = u.earlier != nil && !u.earlier.brokeOff() && result.Code == "" && !u.Brief.Recheck && u.Work != nil && u.state() == u.earlier.state()
	u.Finished = u.Started.Add(time.Duration(result.Seconds * float64(time.Second)))
	u.addCut()
	u.Brief, u.Message, u.RunKey = Brief{}, nil, ""
	u.Inbox.Post(inbox.Event{
		Name: FinishedEvent, From: inbox.Owner, Place: u.Place, Key: fmt.Sprint(FinishedEvent, ":", u.ID), Data: u.Build, With: u.save(),
	})
	if u.DB.CatchUp() == nil {
		u.Site.Forget(u.ID)
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	delete(u.open, u.ID)
}
