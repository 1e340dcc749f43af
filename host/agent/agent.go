// Package agent drives one Claude Code process over stream-json, confined to a profile.
//
// Claude Code loads no settings but ours. They deny it the protected files, repeat the deny and ask rules of the owner
// and the project, and make it ask before every shell command and every use of the web; this package then allows,
// refuses or passes on each request.
package agent

import (
	"context"
	"errors"
	"time"

	"bridge/host/proc"
)

// ErrNotInstalled means that the agent's executable was not found.
var ErrNotInstalled = errors.New("cannot find Claude Code: install it, or set BRIDGE_CLAUDE to its path")

// Spec describes a process to start.
type Spec struct {
	Executable   string // a path, or a name on Env's PATH; empty means "claude"
	Profile      Profile
	Dir          string // the working directory, outside the protected parts of Home
	Checkout     string // for a build, the checkout that Dir is a worktree of, whose rules apply too
	SystemPrompt string // added to Claude Code's own
	Model        string // empty means the owner's usual model
	Resume       string // a session id; empty starts a new session
	Fork         bool   // go on from Resume under a new id, because someone else may be writing to it
	Env          []string
	Home         string   // the bridge's home, whose private parts are denied
	Notes        string   // readable if the profile says so
	Hidden       []string // never read or written, except for Dir and ReadDirs within them
	Directives   string   // the directives file, which is never editable
	ReadDirs     []string // more folders readable without asking
	Scratch      string   // a private folder for the process's own files, which Close removes
	Registry     *proc.Registry
}

// Input is one message and the means to follow its turn. Callbacks may be nil. They run on Turn's goroutine.
type Input struct {
	Text    string
	Command bool   // lets Text be a built-in command such as /compact; never set it for a user's text
	Denial  string // what the agent is told when its profile refuses a call, or a Decision gives no reason
	Grants  *Grants
	// Stall ends a turn that is silent for so long; zero never does. Time in OnRequest does not count, and a
	// running shell command or an announced retry adds its own time.
	Stall   time.Duration
	OnEvent func(Event)
	// OnRequest decides what the profile leaves to the owner; nil denies. Its context ends when the request is
	// withdrawn, the process dies or the turn is cancelled.
	OnRequest func(ctx context.Context, r Request) Decision
	OnTick    func() // about once a second
}

// Event is a sign of progress.
type Event struct {
	Kind   string `json:"kind" doc:"One of text, tool, retry and compact."`
	Text   string `json:"text,omitempty" doc:"The current block of text so far."`
	Tool   string `json:"tool,omitempty" doc:"The name of the tool being called."`
	Detail string `json:"detail,omitempty" doc:"The tool's command, path or URL, or the cause of a retry."`
}

// Request is something that the agent asks of the owner.
type Request struct {
	Kind        string     `json:"kind" doc:"One of tool, question and plan."`
	Tool        string     `json:"tool" doc:"The name of the tool."`
	Subject     string     `json:"subject" doc:"The exact command, path, URL, query or plan."`
	Detail      string     `json:"detail,omitempty" doc:"Every other input, such as the content to write."`
	Description string     `json:"description,omitempty" doc:"The agent's own account of the purpose. It may be untrue."`
	Grant       string     `json:"grant,omitempty" doc:"The command or host that a standing grant would cover, if one is offered."`
	Questions   []Question `json:"questions,omitempty" doc:"What the agent asks."`
}

// Question is a multiple-choice question. Any text is a valid answer.
type Question struct {
	Question    string   `json:"question" doc:"The question, which is also the key of its answer."`
	Header      string   `json:"header,omitempty" doc:"A short title."`
	MultiSelect bool     `json:"multi_select,omitempty" doc:"Whether several options may be chosen, joined by commas."`
	Options     []Option `json:"options" doc:"The choices."`
}

// Option is one choice of a Question.
type Option struct {
	Label       string `json:"label" doc:"The answer."`
	Description string `json:"description,omitempty" doc:"What choosing it means."`
}

// Decision answers a Request. The zero value denies.
type Decision struct {
	Allow   bool              `json:"allow,omitempty" doc:"Whether the agent may go ahead."`
	Always  bool              `json:"always,omitempty" doc:"With allow, also gives the standing grant that was offered."`
	Message string            `json:"message,omitempty" doc:"What the agent is told about a denial."`
	Answers map[string]string `json:"answers,omitempty" doc:"With allow, the answers by question."`

	Unanswered bool `json:"unanswered,omitempty" doc:"It is a denial only because nobody answered."`
}

// The codes of a turn that did not succeed.
const (
	CodeStopped     = "stopped"
	CodeStaleResume = "stale_resume"
	CodeLogin       = "login"
	CodeUsageLimit  = "usage_limit"
	CodeTooLong     = "too_long"
	CodeRejected    = "rejected" // the API refused the request, which holds the whole conversation
	CodeOverloaded  = "overloaded"
	CodeStalled     = "stalled"
	CodeKilled      = "killed"
	CodeFailed      = "failed"
)

// Result is how a turn ended.
type Result struct {
	Text      string // all that the model wrote, less one-line lead-ins to tool calls; after a failure, what there was
	SessionID string // empty while there is no session to resume
	Model     string
	Code      string    // empty on success
	Detail    string    // the agent's own readable error, or the end of its stderr
	ResetsAt  time.Time // when a spent limit resets, also under Overage
	Overage   bool      // the subscription's limit is spent, and the turn was paid for as extra usage
	Usage     Usage
	Limits    []Limit
}

// Usage is what one turn cost.
type Usage struct {
	Input      int64   `json:"input" doc:"Input tokens that were not cached."`
	Output     int64   `json:"output" doc:"Output tokens."`
	CacheRead  int64   `json:"cache_read" doc:"Tokens read from the cache."`
	CacheWrite int64   `json:"cache_write" doc:"Tokens written to the cache."`
	CostUSD    float64 `json:"cost_usd" doc:"The cost at list prices, in US dollars."`
	Estimated  bool    `json:"estimated,omitempty" doc:"The run was cut off, so its cost is an estimate from the finished runs of its model."`
}

// Limit is the state of one of a subscription's usage windows.
type Limit struct {
	Window      string  // such as "five_hour" or "seven_day"
	Utilization float64 // from 0 to 1
	ResetsAt    time.Time
}
