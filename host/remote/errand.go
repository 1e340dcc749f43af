package remote

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/builds"
	"bridge/host/agent/runs"
	"bridge/host/agent/worktree"
	"bridge/host/store"
	"bridge/host/sys/files"
)

// errands holds each one from before it is sent until its end is stored. A computer that connects is told to stop and
// forget any other that it has.
const errands store.Space = "errand"

// errand is guarded by Hub.state. Its exported fields are what is stored.
type errand struct {
	Computer string
	ID       int64
	Event    int64 // of a turn
	Since    time.Time
	Stop     string
	End      *builds.End // of a build, until it is reported
	// A request that is before the owner, and their decisions, which the computer may have yet to hear.
	Asked     []Asked
	Decisions map[string]agent.Decision

	calls  string // the key of its run's calls, once this daemon follows it
	ended  bool   // the computer has nothing left of it to forget
	doing  *agent.Event
	asking int
}

// change stores a change to an errand, which it makes if need be, and returns once that is on disk.
func (h *Hub) change(key string, fresh errand, change func(*errand)) (e *errand, err error) {
	h.state.Change(func() {
		if e = h.errands[key]; e == nil || e.ID != fresh.ID {
			e, fresh.Since = &fresh, time.Now().Round(0)
			h.errands[key] = e
		}
		change(e)
	})
	return e, h.DB.Do(func(tx *store.Tx) error {
		var write store.Write
		h.state.Look(func() { write = errands.Set(key, e) }) // as it is by now, so that no change overwrites a later one
		return write(tx)
	})
}

// Begun implements runs.Computers.
func (h *Hub) Begun(event int64) (begun bool) {
	h.state.Look(func() {
		for _, e := range h.errands {
			begun = begun || e.Event == event
		}
	})
	return begun
}

// Turn implements runs.Computers.
func (h *Hub) Turn(ctx context.Context, key string, event int64, calls string, o runs.Order, in agent.Input) runs.Result {
	fresh := errand{Computer: files.Computer(o.Dir), ID: ID(key), Event: event}
	return h.follow(ctx, key, fresh, calls, Errand{Turn: &o}, in).Run
}

// Forget implements runs.Computers. A daemon that is stopping forgets nothing, since the next goes on with it.
func (h *Hub) Forget(key string) {
	var e *errand
	h.state.Change(func() {
		if e = h.errands[key]; e != nil {
			e.calls = ""
		}
	})
	if e == nil || h.Life.Err() != nil {
		return
	}
	h.DB.Queue(errands.Set(key, nil), func() {
		h.state.Change(func() {
			if e.calls != "" {
				return // it has begun again
			} else if h.errands[key] == e { // or else a build's next try has the key by now
				delete(h.errands, key)
			}
			if !e.ended {
				go h.tell(h.Life, e.Computer, ForgetMethod, e.ID)
			}
		})
	})
}

// Builds is the builds.Site that carries out each build on the computer that has its repository.
type Builds struct {
	builds.Site // this computer's
	Hub         *Hub
}

func buildKey(id int64) string { return fmt.Sprint("build ", id) }

// Plan implements builds.Site.
func (b Builds) Plan(ctx context.Context, repo, title, start string) (worktree.Worktree, error) {
	name, planned := files.Computer(repo), new(worktree.Worktree)
	if name == "" {
		return b.Site.Plan(ctx, repo, title, start)
	} else if err := b.Hub.Call(ctx, name, PlanMethod, "", planned, Plan{repo, title, start}); err != nil {
		return worktree.Worktree{}, err
	}
	return *planned, nil
}

// Check implements builds.Site.
func (b Builds) Check(ctx context.Context, w worktree.Worktree) error {
	if name := files.Computer(w.Repo); name != "" {
		return b.Hub.Call(ctx, name, CheckMethod, "", nil, w)
	}
	return b.Site.Check(ctx, w)
}

// Turn implements builds.Site.
func (b Builds) Turn(ctx context.Context, id int64, o builds.Order, in agent.Input) builds.End {
	// Each try is an errand of its own, since the computer may still hold the end of the last.
	fresh, calls := errand{Computer: files.Computer(o.Worktree.Repo), ID: ID(fmt.Sprint(o.RunKey, " ", o.Outages))}, o.RunKey
	if fresh.Computer == "" {
		return b.Site.Turn(ctx, id, o, in)
	}
	defer func(dir string) { _ = os.RemoveAll(dir) }(o.Files) // its attachments pass through there
	o.RunKey, o.Files, o.Tools, o.Sandbox = "", "", nil, nil  // that computer has its own
	end := b.Hub.follow(ctx, buildKey(id), fresh, calls, Errand{Build: &o}, in)
	if b.Hub.Life.Err() == nil {
		_, _ = b.Hub.change(buildKey(id), fresh, func(e *errand) { _ = json.Unmarshal(store.Encode(end), &e.End) }) // a copy, for a crash before the report
	}
	return end
}

// Show implements builds.Site.
func (b Builds) Show(build *builds.Build) {
	if files.Computer(build.Worktree.Repo) == "" {
		b.Site.Show(build)
		return
	}
	b.Hub.state.Look(func() {
		if e := b.Hub.errands[buildKey(build.ID)]; e != nil && e.End != nil {
			build.Work, build.Findings = e.End.Work, e.End.Findings
		} else if e != nil {
			build.Doing, build.Asking = e.doing, e.asking
		}
	})
}

// Forget implements builds.Site.
func (b Builds) Forget(id int64) {
	b.Site.Forget(id)
	b.Hub.Forget(buildKey(id))
}
