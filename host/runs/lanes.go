package runs

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"slices"
	"time"

	"bridge/host/agent"
	"bridge/host/chat"
	"bridge/host/inbox"
)

const (
	// courtesy is how long a background run lets conversations go first.
	courtesy = 30 * time.Second
	// maxWaiting bounds a lane, since each waiting run holds a Lua state.
	maxWaiting = 1000
)

// Info describes a run that is going or waiting.
type Info struct {
	chat.Place
	From       int64     `json:"from,omitempty" doc:"The user that it is for."`
	Event      int64     `json:"event" doc:"The id of the message or event that started it."`
	Route      string    `json:"route" doc:"The route that started it."`
	Lane       string    `json:"lane" doc:"The lane that it runs in."`
	Profile    string    `json:"profile" doc:"What the agent may do."`
	Background bool      `json:"background" doc:"It lets conversations go first."`
	Queued     time.Time `json:"queued" doc:"When it was asked for."`
	Started    time.Time `json:"started,omitempty,omitzero" doc:"When it started. Absent while it waits."`
}

// ticket is a run's place in its lane. Started and active are guarded by Runs.mu.
type ticket struct {
	Info
	job    *inbox.Job
	dir    string
	ctx    context.Context
	cancel context.CancelCauseFunc
	wake   chan struct{}
	active *Active
	chore  bool // it starts no agent, so a pause does not hold it
}

// ending is the cause with which a run is cancelled: its result's code.
type ending string

func (e ending) Error() string { return string(e) }

func (t *ticket) code() string {
	if code, ok := errors.AsType[ending](context.Cause(t.ctx)); ok {
		return string(code)
	}
	return codeAborted
}

func (t *ticket) running() bool { return !t.Started.IsZero() }

// enter takes a place in the lane before giving up the chat's turn, so lanes keep the order of messages.
func (r *Runs) enter(job *inbox.Job, req Request) *ticket {
	t := &ticket{job: job, dir: req.Dir, chore: req.chore, wake: make(chan struct{}, 1), Info: Info{
		Place: job.Place, From: job.Sender(), Event: job.ID, Route: cmp.Or(job.Route, job.Name), Lane: req.Lane,
		Profile: req.Profile.Name, Background: req.Background, Queued: time.Now(),
	}}
	t.ctx, t.cancel = context.WithCancelCause(job.Context())
	r.mu.Lock()
	at, _ := slices.BinarySearchFunc(r.tickets, job.Seq+1, func(t *ticket, seq int64) int { return cmp.Compare(t.job.Seq, seq) })
	ahead := 0
	for _, other := range r.tickets {
		if other.Lane == t.Lane {
			ahead++
		}
	}
	if r.tickets = slices.Insert(r.tickets, at, t); ahead > maxWaiting {
		t.cancel(ending(CodeTooMany))
	}
	for _, stop := range r.stops {
		if job.Seq < stop.Seq && stop.Covers(t.Place, t.From) && !t.Background && t.ctx.Err() == nil {
			t.cancel(ending(agent.CodeStopped))
			stop.ended++
		}
	}
	r.mu.Unlock()
	if !t.chore {
		job.Enter(inbox.Waiting)
	}
	job.Yield()
	return t
}

// wait blocks until the run may start, and reports whether it had to wait and whether it may.
func (r *Runs) wait(t *ticket, tell func(agent.Event)) (waited, ok bool) {
	for told := ""; t.ctx.Err() == nil; {
		reason := r.admit(t)
		if reason == "" {
			return told != "", true
		}
		if reason != told {
			told = reason
			tell(agent.Event{Kind: reason})
			t.job.Yield()
		}
		// The pause file can be removed by anyone, and courtesy runs out.
		var recheck <-chan time.Time
		if reason == CodePaused || t.Background {
			recheck = time.After(time.Second)
		}
		select {
		case <-t.wake:
		case <-recheck:
		case <-t.ctx.Done():
		}
	}
	return true, false
}

// admit starts the run, or says what it waits for.
func (r *Runs) admit(t *ticket) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	ahead, polite := true, t.Background && time.Since(t.Queued) < courtesy
	for _, other := range r.tickets {
		switch {
		case other == t:
			ahead = false
		case other.Lane == t.Lane && (ahead || other.running()):
			return "queued"
		case polite && !other.Background && other.running():
			return "queued"
		}
	}
	if !t.chore && r.paused() {
		return CodePaused
	}
	t.Started = time.Now()
	return ""
}

// leave frees the lane once the answer has its place in the outbox, so answers keep their order too.
func (r *Runs) leave(t *ticket) {
	t.cancel(nil)
	t.job.Enter(inbox.Acting)
	t.job.AfterFlush(func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.tickets = slices.DeleteFunc(r.tickets, func(other *ticket) bool { return other == t })
		r.wakeHeads()
	})
}

// wakeHeads has the first run of each lane look again. The caller holds r.mu.
func (r *Runs) wakeHeads() {
	seen := map[string]bool{}
	for _, t := range r.tickets {
		if !seen[t.Lane] {
			seen[t.Lane] = true
			select {
			case t.wake <- struct{}{}:
			default:
			}
		}
	}
}

// End cancels the runs that match, with code as their result's, and returns the jobs that they belong to.
func (r *Runs) End(code string, match func(Info) bool) []*inbox.Job {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.end(code, match)
}

func (r *Runs) end(code string, match func(Info) bool) (ended []*inbox.Job) {
	for _, t := range r.tickets {
		if t.ctx.Err() == nil && match(t.Info) {
			t.cancel(ending(code))
			ended = append(ended, t.job)
		}
	}
	return ended
}

// stop is a user's latest stop in a place.
type stop struct {
	inbox.Stop
	ended int
}

type stopper struct {
	chat.Place
	from int64
}

// Stop ends the runs that a stop covers, and those that earlier messages have yet to ask for. Background runs end only
// when nothing else is going. It may be called again for the same stop, and returns how many that has ended in all.
func (r *Runs) Stop(given inbox.Stop) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.stops[stopper{given.Place, given.From}]
	if s == nil || s.Seq < given.Seq {
		s = &stop{Stop: given}
		r.stops[stopper{given.Place, given.From}] = s
	}
	covered := func(run Info) bool { return given.Covers(run.Place, run.From) }
	s.ended += len(r.end(agent.CodeStopped, func(run Info) bool { return covered(run) && !run.Background }))
	if s.ended == 0 || given.Everywhere {
		s.ended += len(r.end(agent.CodeStopped, covered))
	}
	return s.ended
}

// List describes every run that is going or waiting, oldest first.
func (r *Runs) List() []Info {
	r.mu.Lock()
	defer r.mu.Unlock()
	list := []Info{}
	for _, t := range r.tickets {
		if t.ctx.Err() == nil {
			list = append(list, t.Info)
		}
	}
	return list
}

// Waiting returns the jobs of the runs that match and have not started, oldest first.
func (r *Runs) Waiting(match func(Info) bool) (jobs []*inbox.Job) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, t := range r.tickets {
		if t.ctx.Err() == nil && !t.running() && match(t.Info) {
			jobs = append(jobs, t.job)
		}
	}
	return jobs
}

// Active is a run as its agent's own `bridge` commands see it.
type Active struct {
	Info
	Job     *inbox.Job
	Allowed agent.Profile
	Dir     string // its working directory
	Files   string // the folder for its attachments, which it may read
	Grants  *agent.Grants
	key     string

	Checkout string // for a build, the checkout that Dir is a worktree of
}

func (r *Runs) attach(t *ticket, w *worker, c *conversation) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if t.active = nil; w != nil {
		t.active = &Active{Info: t.Info, Job: t.job, Allowed: w.profile, Dir: t.dir, Files: w.files, Grants: &c.grants, key: w.key}
	}
}

// ByKey returns the run whose agent holds key, or nil. A key is worth nothing between turns.
func (r *Runs) ByKey(key string) *Active {
	if r.Detached != nil {
		if run := r.Detached(key); run != nil {
			return run
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, t := range r.tickets {
		if t.active != nil && subtle.ConstantTimeCompare([]byte(t.active.key), []byte(key)) == 1 {
			return t.active
		}
	}
	return nil
}
