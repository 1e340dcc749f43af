// Package agent says what the bridge asks of any coding agent, with no engine's names in it. An Engine starts a
// Session, which is confined to a Profile and takes turns. Each engine has a package of its own below this one.
package agent

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"bridge/host/agent/usage"
	"bridge/host/control"
	"bridge/host/sys/proc"
)

// Engine is one kind of coding agent.
type Engine interface {
	// Name is the word that picks it.
	Name() string
	// About describes it, and starts no process.
	About() About
	// Start returns at once, so that a session can be started ahead of need. It refuses a profile that the engine
	// cannot keep, and the fault's code is CodeNotInstalled if the program is missing. The caller must Close the session.
	Start(Spec) (Session, error)
	// Rules reads the owner's and the project's own limits for a session in spec's folders.
	Rules(Spec) (Rules, error)
	// Heard reports whether a stored session has had a message from Input.Steering.
	Heard(session, id string) bool
	// Extensions returns the files and folders that hold the owner's own instructions, skills and the like.
	Extensions() []string
	// Commands lists what Input.Invoke can run in a session with spec's profile and folders.
	Commands(Spec) []Command
	// Models lists what Spec.Model can be for the owner, with env as the agent's environment. It asks no model.
	Models(ctx context.Context, env []string) ([]Model, error)
	// Transcripts says where its tokens are written down, and how, unless it is the Counter.
	Transcripts() []usage.Source
	// Resumable lists up to limit of the sessions that were started in dir, latest first.
	Resumable(dir string, limit int) ([]Resumable, error)
	// Terminals lists the live sessions that people have open, and none that a program drives. It starts no process,
	// since /status waits for it. It sets Name only if a person gave one, and no Aliases.
	Terminals() []Terminal
	// LastAnswer returns the latest text that the model wrote in a stored session, or "".
	LastAnswer(session string) string
	// ResumeCommand returns the line that goes on with a session in a terminal.
	ResumeCommand(dir, session string) string
}

// Counter is the engine whose scanner adds up the tokens of its own transcripts, and of any further sources.
type Counter interface {
	Count(context.Context, usage.Options) (*usage.Report, error)
}

// Plain has the methods of an Engine for what an engine need not have.
type Plain struct{}

func (Plain) Rules(Spec) (Rules, error)                  { return func(_, _ string) Leave { return Free }, nil }
func (Plain) Heard(_, _ string) bool                     { return false }
func (Plain) Extensions() []string                       { return nil }
func (Plain) Commands(Spec) []Command                    { return nil }
func (Plain) Transcripts() []usage.Source                { return nil }
func (Plain) Resumable(string, int) ([]Resumable, error) { return nil, nil }
func (Plain) Terminals() []Terminal                      { return nil }
func (Plain) LastAnswer(string) string                   { return "" }
func (Plain) ResumeCommand(_, _ string) string           { return "" }

// Session is one conversation with a running agent. Its methods are safe for concurrent use.
type Session interface {
	// ID names the session, at the latest once a turn has had an event. It can be resumed under that name once a Result has carried it.
	ID() string
	// Turn sends a message and blocks until it is answered, one turn at a time. Cancelling ctx interrupts the turn
	// and ends all that it started.
	Turn(ctx context.Context, in Input) Result
	// Responds reports whether an idle session can take a turn now. One that hangs is ended.
	Responds() bool
	// Close ends the agent with all that it started. A running turn ends as stopped, and Close waits for that.
	Close()
}

// Model is one that an engine offers.
type Model struct {
	Name    string   `json:"name" doc:"What the option model takes."`
	Default bool     `json:"default,omitempty" doc:"It answers unless another is chosen."`
	Efforts []string `json:"efforts,omitempty" doc:"What the option effort takes with it, least first."`
}

// Resumable is a stored session that can be resumed.
type Resumable struct {
	ID           string    `json:"id" doc:"The id to resume it with"`
	LastActivity time.Time `json:"last_activity" doc:"When its transcript was last written"`
	Title        string    `json:"title" doc:"Its name, else its summary, else its first prompt; one line of up to 120 characters"`
	Headless     bool      `json:"headless" doc:"True if a program started it, false if a person did in a terminal or an editor"`
}

// Spec describes a session to start.
type Spec struct {
	Engine       Choice
	Rules        func(Spec) (Rules, error) // reads the limits that the owner has set for any engine. Engines sets it.
	Profile      Profile
	Dir          string // the working directory, outside the protected parts of Home
	Checkout     string // for a build, the checkout that Dir is a worktree of, whose rules apply too
	SystemPrompt string // added to the engine's own in a project, and in its place elsewhere
	Model        string // empty means the owner's usual model
	Effort       string // likewise
	Resume       string // a session id; empty starts a new session
	Fork         bool   // go on from Resume under a new id, because someone else may be writing to it
	Env          []string
	Contact      control.Contact   // where its calls go, with its key
	Calls        []Call            // those that it gets as tools
	Texts        map[string]string // what the tools that an engine adds say to the model, by name
	Sandbox      *Sandbox          // nil where commands have none
	Shown        []string          // secret files that commands read all the same, by their paths from Dir
	Home         string            // the bridge's home, whose private parts are denied
	Notes        string            // readable if the profile says so
	Projects     []string          // likewise
	Hidden       []string          // never read or written, except for Dir and ReadDirs within them
	Directives   string            // the directives file, which is never editable
	ReadDirs     []string          // more folders readable without asking
	Lent         []string          // the folders of skills and plugins, which commands read too, less their secrets
	Granted      []Grant           // what its project remembers, so that what may Start does so ahead of the first turn
	Scratch      string            // a private folder for the sessions' own files, which Close removes
	Registry     *proc.Registry
}

// Environment returns Env with the variables through which `bridge` commands reach the daemon.
func (s Spec) Environment() []string { return slices.Concat(s.Env, s.Contact.Env()) }

// Call is one of our calls as a tool. It is the control method of that name.
type Call struct {
	Name, Description string
	Schema            json.RawMessage // of its arguments
}

// Message is text of the owner's that joins a turn.
type Message struct {
	ID, Text string
	Links    []string // those in the text
}

// Input is one message and the means to follow its turn. Callbacks may be nil. They run on Turn's goroutine.
type Input struct {
	Text    string
	Command bool        // lets Text be a built-in command such as /compact; never set it for a user's text
	Invoke  *Invocation // runs one of Engine.Commands, and Text goes with it
	Servers bool        // sends no Text: the turn has the owner log in to the MCP servers that need it, and lists them all
	Plan    bool        // nothing is changed until the owner has approved a plan
	Denial  string      // what the agent is told when its profile refuses a call, or a Decision gives no reason
	Grants  *Grants
	Screen  bool // OnRequest also gets what needs no asking, so that it can refuse
	// Steering is called after each of the agent's own tools. The turn takes what it returns, and answers that too.
	Steering func() []Message
	// Linger has the turn wait for its background work, until that has been silent for Stall.
	Linger bool
	// Listen, if set, sends no Text. The turn ends once background work has led to an answer or has ended, or else when
	// Listen is closed.
	Listen <-chan struct{}
	// Stall ends a turn that is silent for so long; zero never does. Time in OnRequest does not count, and a
	// running shell command or an announced retry adds its own time.
	Stall   time.Duration
	OnEvent func(Event)
	// OnRequest decides what the profile leaves to the owner; nil denies. Its context ends when the request is
	// withdrawn, the process dies or the turn is cancelled.
	OnRequest func(ctx context.Context, r Request) Decision
	OnTick    func()          // about once a second
	OnSession func(id string) // hears of the session's id, if that was not known at the start
	// OnTool hears when a tool that can change files is about to run, which waits for it, and when it has ended. It may hear
	// either twice, and of the end of any other tool.
	OnTool func(id string, runs bool)
}

// Unasked stands for all that an agent may do without a request, such as its background work and hooks. It counts as
// running until its engine says otherwise.
const Unasked = ""

// Tool calls OnTool, if there is one.
func (in Input) Tool(id string, runs bool) {
	if in.OnTool != nil {
		in.OnTool(id, runs)
	}
}

// Event is a sign of progress.
type Event struct {
	Kind   string `json:"kind" doc:"One of text, tool, tool_done, todo, retry and compact."`
	Text   string `json:"text,omitempty" doc:"The current block of text so far."`
	Tool   string `json:"tool,omitempty" doc:"The name of the tool being called."`
	Action string `json:"action,omitempty" doc:"What that tool does, as in a request."`
	Detail string `json:"detail,omitempty" doc:"The tool's command, path or URL, or the cause of a retry."`
	Todo   []Todo `json:"todo,omitempty" doc:"The agent's whole to-do list."`
}

// Todo is one entry of an agent's to-do list.
type Todo struct {
	Text  string `json:"text" doc:"What is to be done."`
	State string `json:"state" enum:"open,doing,done" doc:"How far it is."`
}

// Request is something that the agent asks of the owner.
type Request struct {
	// ID is set if the request can outlive the daemon, and is then the same for the next one.
	ID          string     `json:"-"`
	Kind        string     `json:"kind" doc:"One of tool, question and plan; start, for hooks and MCP servers; or an MCP server's form or login."`
	Action      string     `json:"action,omitempty" enum:"shell,read,edit,fetch,tool,start" doc:"What a tool would do, whichever engine asks. fetch includes a web search."`
	Tool        string     `json:"tool" doc:"The engine's name for the tool."`
	Subject     string     `json:"subject" doc:"The exact command, path, URL, query or plan."`
	Detail      string     `json:"detail,omitempty" doc:"Every other input, such as the content to write."`
	Description string     `json:"description,omitempty" doc:"The agent's own account of the purpose. It may be untrue."`
	Diff        string     `json:"diff,omitempty" doc:"For an edit, what it would change, as a unified diff."`
	Sandbox     string     `json:"sandbox,omitempty" enum:"inside,leaves" doc:"Whether a command stays in the sandbox, where there is one. A fetch that leaves it is a command's connection to a host."`
	Unasked     bool       `json:"unasked,omitempty" doc:"The profile or a grant allows it, so it goes ahead unless a filter refuses."`
	Ruled       bool       `json:"ruled,omitempty" doc:"An ask rule names it, so no grant would cover it."`
	Grant       string     `json:"grant,omitempty" doc:"The host, tool or commands, one a line, that a standing grant would cover, if one is offered."`
	Commands    [][]string `json:"-"` // the words of each command, if a shell line is no more than those
	Scope       string     `json:"-"` // the host or tool that a grant must name
	Questions   []Question `json:"questions,omitempty" doc:"What the agent asks."`
}

// Same reports whether two requests ask for exactly the same thing, whatever purpose they give.
func (r Request) Same(other Request) bool {
	return r.Tool == other.Tool && r.Subject == other.Subject && r.Detail == other.Detail && r.Sandbox == other.Sandbox &&
		reflect.DeepEqual(r.Questions, other.Questions)
}

// The actions of a Request.
const (
	Shell = "shell"
	Read  = "read"
	Edit  = "edit"
	Fetch = "fetch"
	Tool  = "tool" // any other
)

// How a Request stands to the sandbox.
const (
	Inside = "inside"
	Leaves = "leaves"
)

// Question is a multiple-choice question. Any text is a valid answer.
type Question struct {
	Question    string   `json:"question" doc:"The question, which is also the key of its answer."`
	Header      string   `json:"header,omitempty" doc:"A short title."`
	MultiSelect bool     `json:"multi_select,omitempty" doc:"Whether several options may be chosen, joined by commas."`
	Options     []Option `json:"options" doc:"The choices."`
	Type        string   `json:"type,omitempty" enum:"text,number,integer,boolean,choice" doc:"In a form, what the answer must be. A boolean is true or false, and several choices are one a line."`
	Optional    bool     `json:"optional,omitempty" doc:"In a form, whether it may stay unanswered."`
}

// Option is one choice of a Question.
type Option struct {
	Label       string `json:"label" doc:"The answer."`
	Description string `json:"description,omitempty" doc:"What choosing it means."`
}

// Decision answers a Request. The zero value denies.
type Decision struct {
	Allow   bool              `json:"allow,omitempty" doc:"Whether the agent may go ahead."`
	Always  bool              `json:"always,omitempty" doc:"With allow, also gives the standing grant that was offered, which its project remembers. Without, a refusal to start is remembered."`
	Shell   bool              `json:"shell,omitempty" doc:"With allow, lets every command of this turn run unasked, unless it leaves a sandbox."`
	Message string            `json:"message,omitempty" doc:"What the agent is told about a denial."`
	Answers map[string]string `json:"answers,omitempty" doc:"With allow, the answers by question."`

	Unanswered bool `json:"unanswered,omitempty" doc:"It is a denial only because nobody answered."`
}

// The codes of a turn that did not succeed.
const (
	CodeStopped      = "stopped"
	CodeNotInstalled = "not_installed"
	CodeStaleResume  = "stale_resume"
	CodeLogin        = "login"
	CodeUsageLimit   = "usage_limit"
	CodeTooLong      = "too_long"
	CodeRejected     = "rejected" // the API refused the request, which holds the whole conversation
	CodeOverloaded   = "overloaded"
	CodeStalled      = "stalled"
	CodeKilled       = "killed"
	CodeFailed       = "failed"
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
	Servers   []Server // see Input.Servers
	Context   int      // how full the model's context is, in percent; 0 if unknown
	Unheard   bool     // a message from Input.Steering may not have reached the agent, so only Engine.Heard can tell
	Pending   bool     // background work goes on, which a turn with Listen can follow
}

// Usage is what one turn cost.
type Usage struct {
	Input      int64   `json:"input" doc:"Input tokens that were not cached."`
	Output     int64   `json:"output" doc:"Output tokens."`
	CacheRead  int64   `json:"cache_read" doc:"Tokens read from the cache."`
	CacheWrite int64   `json:"cache_write" doc:"Tokens written to the cache."`
	CostUSD    float64 `json:"cost_usd" doc:"The cost at list prices, in US dollars."`
	Estimated  bool    `json:"estimated,omitempty" doc:"The run was cut off or its model has no price, so its cost is an estimate."`
}

// Limit is the state of one of a subscription's usage windows.
type Limit struct {
	Window      string    `json:"window" doc:"The quota, such as five_hour or seven_day."`
	Utilization float64   `json:"utilization" doc:"How much of it is spent, from 0 to 1."`
	ResetsAt    time.Time `json:"resets_at,omitempty,omitzero" doc:"When it starts afresh."`
}
