// Package runs is the one queue of agent turns. It takes them in lanes, keeps conversations and their processes,
// puts their requests to the owner, stops them, and records what each cost.
package runs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"sync"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/snapshot"
	"bridge/host/chat/inbox"
	"bridge/host/chat/questions"
	"bridge/host/config"
	"bridge/host/store"
	"bridge/host/sys/fault"
	"bridge/host/sys/proc"
)

// Codes that a run can end with, besides the agent's own.
const (
	CodeTimeout     = questions.Timeout
	CodeRefused     = "refused"     // by its OnStart
	CodeNotShared   = "not_shared"  // it is another user's, and would work in the owner's project
	CodeTooMany     = "too_many"    // its lane is full
	CodeTaken       = "taken"       // someone else deals with its message, so nothing is said
	CodePaused      = "paused"      // PAUSE interrupted it
	CodeSteered     = "steered"     // its text joined the run before it, whose answer is its own too
	CodeInterrupted = "interrupted" // the bridge went down during it, and it is not safe to repeat unasked
	CodeNoSnapshot  = "no_snapshot" // it could not have been undone, so it did not start
	codeAborted     = "aborted"     // stored only: its job was abandoned, or the process died with it
)

// Config is what Runs works with.
type Config struct {
	*config.Config
	DB        *store.DB
	Log       *slog.Logger
	Engine    agent.Engines
	Questions *questions.Board
	Registry  *proc.Registry
	Scratch   string         // for the processes' own files
	Files     string         // for the attachments of runs that are never resumed
	Snapshots snapshot.Shelf // empty where the folders are not real
	Host      Host
	Computers Computers // nil where there can be none
	Limits    func() AtOnce
	Prices    func() map[string]Price // by model; it may be nil
	// Measured hears at once of each run that reached an agent, and Finished once its answer has its place in line.
	Measured, Finished func(Info, Result)
	// Post announces an outage. Without it no run is held, and one that meets an outage fails.
	Post func(inbox.Event)
}

// Host is what the daemon gives each agent.
type Host struct {
	Env     func() []string
	Addr    func() string                              // where its calls go
	Schema  func(profile, call string) json.RawMessage // of a call's arguments; nil if it is no tool
	Sandbox func() (*agent.Sandbox, error)             // as agent.FindSandbox
	Awake   func() (release func())                    // keeps the computer from idle sleep
	Prepare func(*Active) (stop func())                // begins on what a turn's calls will ask for
}

// AtOnce is how many agents may exist at once, and how many of those may be builds.
type AtOnce struct{ Agents, Builds int }

// Runs holds every run that is going or waiting, and the processes kept for the next.
type Runs struct {
	Config
	ids     store.Sequence
	pool    pool
	recheck *time.Timer

	mu            sync.Mutex
	tickets       []*ticket // in order of their events
	stops         map[inbox.Stop]*stop
	pausedAt      int64
	held          bool               // paused without the file, which a full disk may refuse
	outages       map[string]*outage // by engine
	terminals     map[string]string  // see lookAtTerminals
	conversations map[string]*conversation
}

// Site is where a run's turns are taken, if not in a process of the daemon's own: for a build, in a detached one.
type Site interface {
	// Turn takes a turn that goes on from session, or takes up the one that an earlier daemon began. It ends the turn
	// when ctx ends, unless that is because the daemon is stopping.
	Turn(ctx context.Context, session string, in agent.Input) Result
}

// Request describes one turn. Its callbacks may be nil, and run on the caller's goroutine unless it has a Site.
type Request struct {
	Prompt       string
	Command      bool              // Prompt is one of the agent's own commands
	Invoke       *agent.Invocation // see agent.Input, also for the next
	Servers      bool
	Choice       agent.Choice // of engine
	Profile      agent.Profile
	System       string
	Denial       string // see agent.Input
	GoOn         string // the prompt with which a turn goes on that a restart cut off while it waited for the owner
	CutOff       string // the same for one that an outage cut off
	HandOver     string // is added to the prompt when the conversation has been another engine's
	Dir          string
	Model        string
	Effort       string
	Plan         bool              // this turn and the conversation's next change nothing until the owner has approved a plan
	Screen       bool              // see agent.Input
	Calls        map[string]string // see agent.Spec.Texts. A description of one of our calls makes a tool of it.
	Shown        []string          // see agent.Spec
	Filed        []Filed           // what `bridge poll` shows besides the run's own message
	Steers       bool              // its prompt may join the run ahead of it in its lane
	Trails       bool              // background work may go on after it, because a run that listens follows
	Listen       bool              // it has no prompt, and follows that work until it has led to an answer or another run waits
	Conversation string            // empty for a run that is never resumed
	Borrow       string            // a terminal's session, from a copy of which the conversation begins, except after a reset
	Lane         string            // by default the conversation
	Background   bool              // lets conversations go first
	Resume       Limits
	Warm         time.Duration // how long to keep the process, and a spare one for a new conversation
	Stall        time.Duration
	Timeout      time.Duration

	Reopen string // an earlier session of the conversation to go on with
	Title  string // see Label, also for the next
	About  json.RawMessage

	// Only for a run with a Site.
	Site    Site
	Access  Access
	Build   int64
	Started time.Time     // if an earlier daemon started it
	Session func() string // what it goes on from, once its turn has come

	OnStart   func(ctx context.Context, waited bool) (refusal string)
	OnWaited  func(ctx context.Context, model, effort *string) // may change them, after each wait
	OnDivert  func(agent.Choice)                               // hears that another engine takes its turn
	OnEvent   func(agent.Event)                                // also gets what it waits for, "started", "asking", "answered" and, each second, "tick"
	OnRequest func(context.Context, agent.Request) agent.Decision
	Ask       bool // without OnRequest, its requests go to the owner; otherwise they are denied

	hidden []string // see agent.Spec
	chore  bool     // it only holds the lane
	awaits bool     // a chore that waits for its computer
	hub    *hub     // set if it is taken for one
}

func (req Request) withDefaults() Request {
	req.Lane = cmp.Or(req.Lane, req.Conversation, "script")
	if req.OnEvent == nil {
		req.OnEvent = func(agent.Event) {}
	}
	return req
}

// Result is how a run ended.
type Result struct {
	Text     string      `json:"text" doc:"The answer, or what there was of it."`
	Code     string      `json:"code,omitempty" doc:"Absent on success. Otherwise steered, stopped, paused, interrupted, timeout, too_many, refused, not_shared, no_snapshot, no_engine, unsafe, not_installed, login, usage_limit, too_long, rejected, overloaded, stalled, killed or failed."`
	Detail   string      `json:"detail,omitempty" doc:"The agent's own words about a failure."`
	ResetsAt time.Time   `json:"resets_at,omitempty,omitzero" doc:"When a spent usage limit resets."`
	Overage  bool        `json:"overage,omitempty" doc:"The subscription's limit was spent, so it was paid for as extra usage."`
	Session  string      `json:"session,omitempty" doc:"The agent's session id."`
	Engine   string      `json:"engine,omitempty" doc:"The name of the engine that it was for."`
	Switched bool        `json:"switched,omitempty" doc:"Its conversation had been another engine's, so it began afresh from the end of that."`
	Model    string      `json:"model,omitempty" doc:"The model that answered."`
	Usage    agent.Usage `json:"usage" doc:"The tokens and cost of this turn alone."`
	Seconds  float64     `json:"seconds" doc:"How long it ran."`
	Started  bool        `json:"started" doc:"It got as far as an agent."`
	Waited   bool        `json:"waited" doc:"It had to wait for its lane, or for RESUME."`
	Reset    bool        `json:"reset" doc:"The conversation could not be resumed, so this turn began a new one."`

	Pending bool `json:"pending,omitempty" doc:"Background work goes on, which a turn with listen must follow."`
	Context int  `json:"context,omitempty" doc:"How full the model's context is, in percent."`

	Plan    string            `json:"plan,omitempty" enum:"open,approved" doc:"How the planning stands, if it was a turn of that."`
	Changes *snapshot.Changes `json:"changes,omitempty" doc:"What a turn with the profile work has changed, if anything."`
	Servers []agent.Server    `json:"servers,omitempty" doc:"The MCP servers, after a turn with servers."`

	Limits []agent.Limit `json:"limits,omitempty" doc:"What the agent has reported of its quotas."`
}

// NotStarted is the result of a run whose agent could not be started.
func NotStarted(err error) Result { return Result{Code: fault.Code(err), Detail: err.Error()} }

// ResultOf is the result of a run that took this turn.
func ResultOf(turn agent.Result) Result {
	return Result{
		Text: turn.Text, Code: turn.Code, Detail: turn.Detail, ResetsAt: turn.ResetsAt, Overage: turn.Overage, Started: true,
		Session: turn.SessionID, Model: turn.Model, Usage: turn.Usage, Limits: turn.Limits, Pending: turn.Pending, Context: turn.Context,
		Servers: turn.Servers,
	}
}

// Open ends the records of the runs that a crash left open, and returns an empty queue.
func Open(config Config) (*Runs, error) {
	r := &Runs{Config: config, stops: map[inbox.Stop]*stop{}, conversations: map[string]*conversation{}}
	r.pool = pool{config: &r.Config, idle: map[string]*worker{}}
	r.recheck = time.AfterFunc(time.Hour, r.Schedule)
	r.recheck.Stop()
	return r, errors.Join(r.closeAbandoned(), r.loadOutages(), r.ids.Resume(r.DB, "SELECT coalesce(max(id), 0) FROM runs"))
}

// Close ends the kept processes. Call it once no job is left.
func (r *Runs) Close() {
	r.recheck.Stop()
	r.pool.close()
}
