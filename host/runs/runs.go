// Package runs takes agent turns in lanes, keeps conversations and their processes, and records what each turn cost.
package runs

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"bridge/host/agent"
	"bridge/host/backoff"
	"bridge/host/config"
	"bridge/host/inbox"
	"bridge/host/proc"
	"bridge/host/quota"
	"bridge/host/store"
)

// Codes that a run can end with, besides the agent's own.
const (
	CodeNotInstalled = "not_installed"
	CodeTimeout      = "timeout"
	CodeRefused      = "refused"     // by its OnStart
	CodeNotShared    = "not_shared"  // it is another user's, and would work in the owner's project
	CodeTooMany      = "too_many"    // its lane is full
	CodeTaken        = "taken"       // someone else deals with its message, so nothing is said
	CodePaused       = "paused"      // PAUSE interrupted it
	CodeInterrupted  = "interrupted" // the bridge went down during it, and it is not safe to repeat unasked
	codeAborted      = "aborted"     // stored only: its job was abandoned, or the process died with it
)

// Config is what Runs works with.
type Config struct {
	*config.Config
	DB       *store.DB
	Log      *slog.Logger
	Registry *proc.Registry
	Scratch  string          // for the processes' own files
	Files    string          // for the attachments of runs that are never resumed
	Env      func() []string // the environment of an agent, less its key
	// Measured hears at once of each run that reached an agent, and Finished once its answer has its place in line.
	Measured, Finished func(Info, Result)
	// Detached, if set, finds a run that another process owns by its key, or returns nil.
	Detached func(key string) *Active
}

// Runs is every run that is going or waiting, and the processes kept for the next.
type Runs struct {
	Config
	ids  store.Sequence
	pool pool

	mu            sync.Mutex
	tickets       []*ticket // in order of their events
	stops         map[stopper]*stop
	pausedAt      int64
	held          bool // paused without the file, which a full disk may refuse
	conversations map[string]*conversation
}

// Request describes one turn. Its callbacks run on the caller's goroutine, and may be nil.
type Request struct {
	Prompt       string
	Command      bool // Prompt is one of the agent's own commands
	Profile      agent.Profile
	System       string
	Denial       string // see agent.Input
	Dir          string
	Model        string
	Conversation string // empty for a run that is never resumed
	Lane         string // by default the conversation
	Background   bool   // lets conversations go first
	Resume       Limits
	Warm         time.Duration // how long to keep the process, and a spare one for a new conversation
	Stall        time.Duration
	Timeout      time.Duration

	OnStart   func(context.Context) (refusal string)
	OnEvent   func(agent.Event) // also gets "queued", "paused", "started" and, each second, "tick"
	OnRequest func(context.Context, agent.Request) agent.Decision

	hidden []string // see agent.Spec
	chore  bool     // it only holds the lane
}

// Result is how a run ended.
type Result struct {
	Text     string      `json:"text" doc:"The answer, or what there was of it."`
	Code     string      `json:"code,omitempty" doc:"Absent on success. Otherwise stopped, paused, interrupted, timeout, too_many, refused, not_shared, not_installed, login, usage_limit, too_long, rejected, overloaded, stalled, killed or failed."`
	Detail   string      `json:"detail,omitempty" doc:"The agent's own words about a failure."`
	ResetsAt time.Time   `json:"resets_at,omitempty,omitzero" doc:"When a spent usage limit resets."`
	Overage  bool        `json:"overage,omitempty" doc:"The subscription's limit was spent, so it was paid for as extra usage."`
	Session  string      `json:"session,omitempty" doc:"The agent's session id."`
	Model    string      `json:"model,omitempty" doc:"The model that answered."`
	Usage    agent.Usage `json:"usage" doc:"The tokens and cost of this turn alone."`
	Seconds  float64     `json:"seconds" doc:"How long it ran."`
	Started  bool        `json:"started" doc:"It got as far as an agent."`
	Waited   bool        `json:"waited" doc:"It had to wait for its lane, or for RESUME."`
	Reset    bool        `json:"reset" doc:"The conversation could not be resumed, so this turn began a new one."`

	Limits []agent.Limit `json:"-"`
}

// Open closes the books on runs that an earlier process left open.
func Open(config Config) (*Runs, error) {
	r := &Runs{Config: config, stops: map[stopper]*stop{}, conversations: map[string]*conversation{}}
	r.pool = pool{config: &r.Config, idle: map[string]*worker{}}
	return r, errors.Join(r.closeAbandoned(), r.ids.Resume(r.DB, "SELECT coalesce(max(id), 0) FROM runs"))
}

// Close ends the kept processes. Call it once no job is left.
func (r *Runs) Close() { r.pool.close() }

// Run waits for the lane, takes one turn and returns how it went. It yields the job's turn in its chat.
func (r *Runs) Run(job *inbox.Job, req Request) Result {
	req.Lane = cmp.Or(req.Lane, req.Conversation, "script")
	if err := r.confine(job, &req); err != nil {
		return NotStarted(err)
	}
	if req.OnEvent == nil {
		req.OnEvent = func(agent.Event) {}
	}
	defer job.Shelter()()
	key := job.RowKey("run")
	if job.Resumed {
		if result, settled := r.earlier(job.ID, key); settled {
			r.awaitOrder(job, req)
			return result
		}
	}
	t := r.enter(job, req)
	defer r.leave(t)
	waited, ok := r.wait(t, req.OnEvent)
	if ok && req.OnStart != nil {
		if refusal := req.OnStart(t.ctx); refusal != "" && t.ctx.Err() == nil {
			return Result{Code: CodeRefused, Detail: refusal, Waited: waited}
		}
	}
	if t.ctx.Err() != nil || !job.Enter(inbox.Begun) {
		return Result{Code: t.code(), Waited: waited}
	}
	req.OnEvent(agent.Event{Kind: "started"})
	if req.Timeout > 0 {
		defer backoff.AfterFunc(req.Timeout, func() { t.cancel(ending(CodeTimeout)) }).Stop()
	}

	c := r.conversationFor(job, req)
	state, _ := c.snapshot(r)
	id := r.begin(t, key, state.Session)
	result := r.converse(t, req, c, id)
	result.Waited, result.Seconds = waited, time.Since(t.Started).Seconds()
	if result.Code == agent.CodeStopped {
		result.Code = t.code()
	}
	r.finish(id, result)
	result.Usage.CostUSD, result.Usage.Estimated = quota.Price(r.DB, result.Model, result.Code, result.Usage)
	if result.Started {
		r.Measured(t.Info, result)
		job.AfterFlush(func() { r.Finished(t.Info, result) }) // the answer goes first
	}
	return result
}

// awaitOrder keeps a result from before a crash behind the earlier messages of its lane.
func (r *Runs) awaitOrder(job *inbox.Job, req Request) {
	req.chore = true
	t := r.enter(job, req)
	defer r.leave(t)
	r.wait(t, func(agent.Event) {})
}

// converse takes the turn in the request's conversation, starting a new one if the old cannot be resumed.
func (r *Runs) converse(t *ticket, req Request, c *conversation, id int64) Result {
	result := r.turn(t, req, c, id)
	if result.Code == agent.CodeStaleResume {
		r.forget(c)
		result = r.turn(t, req, c, id)
	}
	r.advance(c, &result)
	return result
}

func (r *Runs) turn(t *ticket, req Request, c *conversation, id int64) Result {
	state, files := c.snapshot(r)
	w, err := r.pool.take(req, state, files)
	if err != nil {
		return NotStarted(err)
	}
	if session := w.process.SessionID(); session != state.Session { // after a crash, its transcript has the tokens
		r.DB.Soon(store.Exec("UPDATE runs SET session = ? WHERE id = ?", session, id))
	}
	r.useFiles(c, w.files)
	r.attach(t, w, c)
	defer r.attach(t, nil, nil)
	// Whatever uses a tool must not be repeated silently, and must be there to continue.
	noteTool := sync.OnceFunc(func() {
		t.job.Enter(inbox.Acting)
		r.edit(c, func(s *Conversation) { s.moveTo(w.process.SessionID()) })
		// The agent gets leave to use the tool only after this returns, with the session stored too.
		if err := r.DB.Do(store.Exec("UPDATE runs SET used_tool = 1 WHERE id = ?", id)); err != nil {
			t.cancel(ending(agent.CodeFailed))
			r.Log.Error("cannot record that a run uses a tool, so it ends", "error", err)
		}
	})
	turn := w.process.Turn(t.ctx, agent.Input{
		Text: req.Prompt, Command: req.Command, Denial: req.Denial, Grants: &c.grants, Stall: req.Stall, OnRequest: req.OnRequest,
		OnTick: func() { req.OnEvent(agent.Event{Kind: "tick"}) },
		OnEvent: func(event agent.Event) {
			if event.Kind == "tool" {
				noteTool()
			}
			req.OnEvent(event)
		},
	})
	r.pool.put(w, req, turn.Code)
	turn.Detail = r.Redact(turn.Detail)
	return ResultOf(turn)
}

// NotStarted is the result of a run whose agent could not be started.
func NotStarted(err error) Result {
	if errors.Is(err, agent.ErrNotInstalled) {
		return Result{Code: CodeNotInstalled, Detail: err.Error()}
	}
	return Result{Code: agent.CodeFailed, Detail: err.Error()}
}

// ResultOf is the result of a run that took this turn.
func ResultOf(turn agent.Result) Result {
	return Result{
		Text: turn.Text, Code: turn.Code, Detail: turn.Detail, ResetsAt: turn.ResetsAt, Started: true,
		Session: turn.SessionID, Model: turn.Model, Usage: turn.Usage, Limits: turn.Limits, Overage: turn.Overage,
	}
}
