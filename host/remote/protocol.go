// Package remote is the hub's side of the owner's other computers, which it reaches through ssh. Package member is theirs.
//
// The hub trusts none of them. It believes a computer only about the runs that it has sent there, and puts the
// computer's name before every folder, session and terminal that it hears of.
package remote

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"strconv"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/builds"
	"bridge/host/agent/project"
	"bridge/host/agent/runs"
	"bridge/host/agent/usage"
	"bridge/host/sessions"
)

// Protocol grows with each change that the other side would misread, also in the types of other packages that travel.
const Protocol = 2

// Greeting is the line with which a computer's daemon begins: its Protocol, and its version.
const Greeting = "bridge computer %d %s\n"

// What the hub calls on a computer.
const (
	AboutMethod    = "about"    // gives About
	AttachMethod   = "attach"   // takes Attach, and gives the ids of the errands that are there
	KeyboardMethod = "keyboard" // gives Keyboard
	PauseMethod    = "pause"    // takes Pause
	FollowMethod   = "follow"   // takes an Errand and then Wishes, and gives a Status at each change
	ForgetMethod   = "forget"   // takes an errand's id, which it stops if need be
	LeaveMethod    = "leave"    // stops every errand, since the computer has been removed
	PlanMethod     = "plan"     // takes Plan, and gives a worktree
	CheckMethod    = "check"    // takes a worktree
	HeardMethod    = "heard"    // takes a session's id and a message's
	ResumeMethod   = "resume"   // takes a folder and a session's id, and gives a command line
	CountMethod    = "count"    // takes Count, and gives Counted
	DiffMethod     = "diff"     // takes a diff.Range, and gives a diff.Shown
	FunctionMethod = "function" // takes a Function and its arguments
)

// What a computer calls on the hub, besides the methods of package sessions.
const (
	CallMethod = "call" // takes a Call and its arguments
	TurnMethod = "turn" // takes a Turn
)

// CodeNotYet is the code of a Call from a run that the hub has yet to take up again.
const CodeNotYet = "not_yet"

// About is what a computer says of itself.
type About struct {
	Claim    string // see Attach
	Version  string
	Sandbox  bool
	Engines  []string // those that are installed
	Projects []project.Project
	Missing  []string // each with what to do about it
}

// Attach makes a link the one over which a computer serves its hub.
type Attach struct {
	// Claim is made up when the computer is added. It tells one hub, and one name, from another.
	Claim string
	New   bool // it replaces any earlier claim
	Pause Pause
}

// Pause says whether the hub is paused. Of two that cross, the one with the higher Seq counts.
type Pause struct {
	On  bool
	Seq int64
}

// Keyboard is what a person is doing at a computer.
type Keyboard struct {
	Terminals   []agent.Terminal
	IdleSeconds *int64
}

// Errand is a turn or a build. Sending it again takes up the one that is going, or fetches its end.
type Errand struct {
	ID    int64
	Turn  *runs.Order   `json:",omitempty"`
	Build *builds.Order `json:",omitempty"`
	Stale bool          // it has waited too long to begin unasked
	Pause Pause
	Wishes
}

// Wishes are all that the hub has to say to an errand. Hearing them twice does no harm.
type Wishes struct {
	Stop      string // the code to end with
	Yield     bool   // see agent.Input.Listen
	Steering  []agent.Message
	Decisions map[string]agent.Decision // by the request's id
}

// Status is how an errand stands.
type Status struct {
	Session   string
	Events    []agent.Event // since the last status
	Asking    []Asked
	Withdrawn map[string]string // the code for each request that was, by its id
	End       *builds.End
}

// Asked is a request, under an id that outlasts a restart.
type Asked struct {
	ID      string
	Request agent.Request
}

// Plan holds the arguments of builds.Site.Plan.
type Plan struct {
	Repo         string `at:"folder"`
	Title, Start string
}

// Count holds those of usage.Options that are the hub's to choose.
type Count struct {
	Since     time.Time
	Zone      string
	Labels    map[string][]usage.Label // by LabelKey
	Checkouts map[string]string
	Skip      Replies // those of its own that have been counted elsewhere
}

// Counted is a computer's use, with the replies that make it up.
type Counted struct {
	Report  usage.Report
	Replies Replies
}

// Replies are usage.Report.Replies, which travel as eight bytes each.
type Replies []uint64

// MarshalText implements encoding.TextMarshaler.
func (r Replies) MarshalText() ([]byte, error) {
	data, err := binary.Append(nil, binary.BigEndian, []uint64(r))
	return base64.StdEncoding.AppendEncode(nil, data), err
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Replies) UnmarshalText(text []byte) error {
	data, err := base64.StdEncoding.AppendDecode(nil, text)
	if *r = make(Replies, len(data)/8); err == nil {
		_, err = binary.Decode(data, binary.BigEndian, []uint64(*r))
	}
	return err
}

// Function names a host function. Key is the same when the call is repeated after a crash.
type Function struct {
	Name string
	Key  int64
}

// Call names one of our calls, and the errand whose agent makes it.
type Call struct {
	Errand int64
	Name   string
}

// Wait is an ask or a listen. The two computers' clocks may differ, so it says how long is left.
type Wait struct {
	sessions.WaitRequest
	Left time.Duration
}

// Replied ends a Wait. Files are the attachments that the text names, by the paths in Named.
type Replied struct {
	Reply *sessions.Reply
	Named []string
	Files []string `at:"file"`
}

// Turn is one that has ended in a terminal. Repeating its ID sends nothing twice.
type Turn struct {
	sessions.Turned
	ID string
}

// LabelKey stands for a session, and tells its id to no computer that does not have it.
func LabelKey(session string) string { return strconv.FormatInt(ID(session), 36) }

// ID makes a positive number of a key, which tells nothing of it.
func ID(key string) int64 {
	sum := sha256.Sum256([]byte(key))
	return int64(binary.BigEndian.Uint64(sum[:])>>12) + 1
}
