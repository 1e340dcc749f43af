package runs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"bridge/host/agent"
	"bridge/host/chat"
	"bridge/host/chat/inbox"
	"bridge/host/sys/fault"
	"bridge/host/sys/wake"
)

const (
	// courtesy is how long a background run lets conversations go first.
	courtesy = 30 * time.Second
	// maxWaiting is how many runs may wait in one lane.
	maxWaiting = 1000
)

// What a run can wait for, besides CodePaused, Held, Offline and a terminal.
const (
	Queued = "queued" // the runs ahead of it
	Busy   = "busy"   // fewer agents, or builds, to be at work
)

// Info describes a run that is going or waiting.
type Info struct {
	chat.Place
	From       int64        `json:"from,omitempty" doc:"The user that it is for."`
	Event      int64        `json:"event" doc:"The id of the message or event that started it."`
	Route      string       `json:"route" doc:"The route that started it."`
	Lane       string       `json:"lane" doc:"The lane that it runs in."`
	Profile    string       `json:"profile" doc:"What the agent may do."`
	Build      int64        `json:"build,omitempty" doc:"Its number, if it is a build."`
	Background bool         `json:"background" doc:"It lets conversations go first."`
	Listens    bool         `json:"listens,omitempty" doc:"It only follows the background work of an earlier turn."`
	Queued     time.Time    `json:"queued" doc:"When it was asked for."`
	Started    time.Time    `json:"started,omitempty,omitzero" doc:"When it started. Absent while it waits."`
	Asks       bool         `json:"asks,omitempty" doc:"It waits for an answer."`
	Steps      []Step       `json:"-"` // its latest, oldest first
	Todo       []agent.Todo `json:"-"`
}

// Step is a tool that a run has called.
type Step struct {
	At     time.Time `json:"at"`
	Tool   string    `json:"tool"`
	Detail string    `json:"detail"`
}

const stepsKept = 20

func (u *run) noteStep(event agent.Event) {
	if event.Kind != "tool" && event.Kind != "todo" {
		return
	}
	u.locked(func() {
		if t := u.t; event.Kind == "tool" {
			step := Step{time.Now(), event.Tool, fmt.Sprintf("%.300s", u.Redact(event.Detail))}
			t.Steps = append(slices.Clone(t.Steps[max(0, len(t.Steps)+1-stepsKept):]), step)
		}
		if event.Todo != nil {
			u.t.Todo = event.Todo
		}
	})
}

// ticket is a run's place in its lane. What can change is guarded by Runs.mu.
type ticket struct {
	Info
	job     *inbox.Job
	filed   []Filed
	ctx     context.Context
	cancel  context.CancelCauseFunc
	changed wake.Signal
	chore   bool // it starts no agent, so neither a pause nor a limit holds it
	engine  string
	tries   bool // it started during an outage, so its success shows that the outage is over

	computer string // the other one that it is on, whose agents are counted apart
	awaits   bool   // see Request
	checkout string // the one that it edits, in which no other run does meanwhile
	reopens  string // see Request.Reopen

	borrows, conversation string // see Request.Borrow

	reason  string // what it waits for
	waited  bool
	wakeJob func() // set from Queue until Run takes it up
	active  *Active

	steer    *agent.Message // how it may join the run ahead of it
	joined   *ticket        // the run that it was handed to
	answered bool           // all that it was handed has its answer
	yield    func()         // tells one that only listens that another run wants its lane
}

func (t *ticket) running() bool { return !t.Started.IsZero() }

// end cancels the run, with code as its result's.
func (t *ticket) end(code string) {
	t.cancel(fault.New(code, "the run was ended: %s", code))
	t.tell()
}

func (t *ticket) code() string {
	return fault.Code(fault.Or(codeAborted, context.Cause(t.ctx)))
}

// tell lets whoever waits know that the run has started or ended.
func (t *ticket) tell() {
	if t.changed.Send(); t.wakeJob != nil {
		t.wakeJob()
	}
}

// Queue takes a place in line for a later Run of the same job, and says what that would wait for, if anything.
// If so, the job waits as a row and a ticket: its handler ends, and data comes back once the wait is over.
func (r *Runs) Queue(job *inbox.Job, req Request, data []byte) (reason string) {
	return r.park(r.enter(job, req.withDefaults()), data)
}

func (r *Runs) park(t *ticket, data []byte) (reason string) {
	job := t.job
	r.mu.Lock()
	defer r.mu.Unlock()
	context.AfterFunc(job.Context(), func() {
		r.remove(func(other *ticket) bool { return other == t && t.wakeJob != nil }) // no Run has followed
	})
	if t.running() || t.ctx.Err() != nil {
		t.wakeJob = func() {}
		return ""
	}
	t.wakeJob, t.waited = job.Later(data), true
	return t.reason
}

// enter takes a place in the lane before giving up the chat's turn, so lanes keep the order of messages.
// It takes up the place that the job got from Queue, if there is one.
func (r *Runs) enter(job *inbox.Job, req Request) *ticket {
	defer job.Yield()
	engine := r.loginOf(req)
	if req.Borrow != "" {
		r.lookAtTerminals()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	ahead, at := 0, 0
	for i, other := range r.tickets {
		if other.job == job && other.wakeJob != nil && other.Lane == req.Lane {
			other.wakeJob, other.engine = nil, engine
			job.Now()
			return other
		} else if other.Lane == req.Lane {
			ahead++
		}
		if other.job.Seq <= job.Seq || req.Listen {
			at = i + 1
		}
	}
	t := &ticket{job: job, filed: req.Filed, chore: req.chore, engine: engine, steer: steeringOf(job, req), changed: wake.New(), Info: Info{
		Place: job.Place, From: job.Sender(), Event: job.ID, Route: cmp.Or(job.Route, job.Name), Lane: req.Lane, Build: req.Build,
		Profile: req.Profile.Name, Background: req.Background, Listens: req.Listen, Queued: time.Now(), Started: req.Started,
	}}
	t.checkout, t.reopens, t.borrows, t.conversation = req.checkout(), req.Reopen, req.Borrow, req.Conversation
	r.locate(t, req)
	t.ctx, t.cancel = context.WithCancelCause(job.Context())
	if r.tickets = slices.Insert(r.tickets, at, t); ahead > maxWaiting {
		t.end(CodeTooMany)
	}
	r.applyStops(t)
	if !t.chore {
		job.Enter(inbox.Waiting)
	}
	r.schedule()
	return t
}

// wait blocks until the run has started or was ended, and tells of each new reason.
func (r *Runs) wait(t *ticket, tell func(reason string)) {
	for told := ""; t.ctx.Err() == nil; {
		r.mu.Lock()
		reason := t.reason
		t.waited = t.waited || reason != ""
		r.mu.Unlock()
		if reason == "" {
			return
		} else if reason != told {
			told = reason
			tell(reason)
			t.job.Yield()
		}
		select {
		case <-t.changed:
		case <-t.ctx.Done():
		}
	}
}

// schedule starts each run that may start, oldest first, and notes what the others wait for. The caller holds r.mu.
func (r *Runs) schedule() {
	taken, edited := map[string]bool{}, map[string]bool{}
	agents, builds, conversations := map[string]int{}, map[string]int{}, map[string]int{} // by computer
	count := func(t *ticket) {
		if t.checkout != "" && !t.Listens && t.reason != Held && !r.awaitsTerminal(t) { // background work may never end
			edited[t.checkout] = true
		}
		if taken[t.Lane] = true; t.running() && !t.chore {
			agents[t.computer]++
			builds[t.computer] += int(min(t.Build, 1))
			if !t.Background && t.Build == 0 {
				conversations[t.computer]++
			}
		}
	}
	for _, t := range r.tickets {
		if t.running() {
			count(t)
		}
		if t.yield != nil && slices.ContainsFunc(r.tickets, func(other *ticket) bool { return other.Lane == t.Lane && !other.Listens }) {
			t.yield()
		}
	}
	limits, paused, held, recheck := r.Limits(), sync.OnceValue(r.paused), r.holding(), false
	for _, t := range r.tickets {
		if t.running() || t.ctx.Err() != nil {
			continue
		}
		was := t.reason
		switch {
		case r.isOffline(t):
			t.reason = Offline
		case held(t):
			t.reason = Held
		case taken[t.Lane], edited[t.checkout] && !t.Listens:
			t.reason = Queued
		case !t.chore && paused():
			t.reason, recheck = CodePaused, true // anyone can remove the pause file
		case r.awaitsTerminal(t):
			t.reason = r.terminals[t.borrows]
		case t.Background && conversations[t.computer] > 0 && time.Since(t.Queued) < courtesy:
			t.reason, recheck = Queued, true
		case !t.chore && (agents[t.computer] >= limits.Agents || t.Build != 0 && builds[t.computer] >= limits.Builds):
			t.reason = Busy
		default:
			t.reason, t.Started, t.tries = "", time.Now(), r.outages[t.engine] != nil
			t.tell()
		}
		if count(t); t.reason != was {
			t.changed.Send()
		}
	}
	if r.recheck.Stop(); recheck || slices.ContainsFunc(r.tickets, r.copies) {
		r.recheck.Reset(time.Second)
	} else {
		r.wakeAtReset()
	}
}

// Schedule looks at the waiting runs again, as after a change of the limits.
func (r *Runs) Schedule() {
	r.pool.mu.Change(r.pool.trim)
	var copying bool
	if r.locked(func() { copying = slices.ContainsFunc(r.tickets, r.copies) }); copying {
		r.lookAtTerminals()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.schedule()
}

// leave frees the lane once the answer has its place in the outbox, so answers keep their order too.
func (r *Runs) leave(t *ticket) {
	t.cancel(nil)
	t.job.Enter(inbox.Acting)
	t.job.AfterFlush(func() { r.remove(func(other *ticket) bool { return other == t }) })
}

func (r *Runs) remove(match func(*ticket) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.tickets, match); i >= 0 {
		r.tickets = slices.Delete(r.tickets, i, i+1)
		r.schedule()
	}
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
