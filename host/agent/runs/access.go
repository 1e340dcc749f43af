package runs

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"

	"bridge/host/agent"
	"bridge/host/chat"
	"bridge/host/chat/inbox"
	"bridge/host/sys/fault"
)

// Access is what a run's own calls may reach.
type Access struct {
	Key       string // the secret that its calls present to the daemon
	Allowed   agent.Profile
	Dir       string // its working directory
	Checkout  string // for a build, what Dir is a worktree of
	Files     string // the folder for its attachments, which it may read
	Sandboxed bool   // its commands have a sandbox
}

// Active is a run as its agent's own calls see it.
type Active struct {
	Info
	Access
	Job     *inbox.Job
	Grants  *agent.Grants
	Filed   []Filed
	Earlier []chat.Content // the end of its conversation, if that has been another engine's
	run     *run
}

// Filed is an earlier message that went to the notes, and that a run may be asked about.
type Filed struct {
	IDs  []int64 `json:"ids" doc:"The id of each of its parts."`
	Path string  `json:"path,omitempty" doc:"Its note, relative to the notes folder."`
}

func (u *run) attach(access Access, grants *agent.Grants) *Active {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.t.active = &Active{Info: u.t.Info, Access: access, Job: u.t.job, Grants: grants, Filed: u.t.filed, Earlier: u.earlierTalk, run: u}
	return u.t.active
}

// Reply gives the run's answer, in place of whatever its agent writes.
func (a *Active) Reply(text string) { a.run.locked(func() { a.run.reply = text }) }

// Ask has the owner decide what a call is about to do. A refusal is an error.
func (a *Active) Ask(ctx context.Context, request agent.Request) error {
	var decision agent.Decision
	if a.run.Ask {
		// The key does not name the run, so a restart will not resume the turn from this answer: the call is gone by then.
		decision, _ = a.run.put(ctx, requestKey("call", rand.Text()), request)
	}
	if !decision.Allow {
		return fault.New(CodeRefused, "%s", cmp.Or(decision.Message, "the owner has not allowed this"))
	}
	return nil
}

// ByKey returns the run whose agent holds key, or nil. A key is worth nothing between turns.
func (r *Runs) ByKey(key string) *Active {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, t := range r.tickets {
		if t.active != nil && key != "" && subtle.ConstantTimeCompare([]byte(t.active.Key), []byte(key)) == 1 {
			return t.active
		}
	}
	return nil
}

// Bare returns a Host for a scripted engine, which starts no process.
func Bare() Host {
	return Host{
		Env: func() []string { return nil }, Addr: func() string { return "" }, Schema: func(_, _ string) json.RawMessage { return nil },
		Sandbox: func() (*agent.Sandbox, error) { return &agent.Sandbox{}, nil }, Awake: func() func() { return func() {} },
		Prepare: func(*Active) func() { return func() {} },
	}
}

// Tools returns those of a profile's calls that have a description, as tools. A run that files has all of its own, since it
// has no shell to make them with.
func (h Host) Tools(profile agent.Profile, descriptions map[string]string) (tools []agent.Call) {
	for _, name := range profile.Calls {
		if schema := h.Schema(profile.Name, name); schema != nil && (descriptions[name] != "" || profile.Files) {
			tools = append(tools, agent.Call{Name: name, Description: descriptions[name], Schema: schema})
		}
	}
	return tools
}
