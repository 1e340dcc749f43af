package rig

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/runs"
	"bridge/host/agent/usage"
	"bridge/host/chat/inbox"
)

// Agent is an engine whose turns last until the test ends them. A turn goes by the first line of its prompt.
type Agent struct {
	agent.Engine
	// Slow is how long it takes to interrupt a turn or to end a process.
	Slow time.Duration

	mu                   sync.Mutex
	turns                map[string]chan step
	alive, most, started int
	open                 []agent.Terminal
}

// step is something that a turn does. A result ends the turn.
type step func(context.Context, agent.Input) *agent.Result

// Processes returns how many there are, the most that there were at once, and how many were started.
func (a *Agent) Processes() [3]int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return [3]int{a.alive, a.most, a.started}
}

// Name implements agent.Engine.
func (*Agent) Name() string { return "scripted" }

// About implements agent.Engine.
func (*Agent) About() agent.About { return agent.About{Installed: true} }

// Extensions implements agent.Engine.
func (*Agent) Extensions() []string { return nil }

// Heard implements agent.Engine.
func (*Agent) Heard(string, string) bool { return false }

// Terminals implements agent.Engine.
func (a *Agent) Terminals() (open []agent.Terminal) {
	a.locked(func() { open = a.open })
	return open
}

// SetTerminals replaces the terminals that are open.
func (a *Agent) SetTerminals(open ...agent.Terminal) { a.locked(func() { a.open = open }) }

// Count implements agent.Engine.
func (*Agent) Count(context.Context, usage.Options) (*usage.Report, error) {
	return nil, context.Canceled
}

// Start implements agent.Engine.
func (a *Agent) Start(spec agent.Spec) (agent.Session, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.alive, a.most, a.started = a.alive+1, max(a.most, a.alive+1), a.started+1; a.turns == nil {
		a.turns = map[string]chan step{}
	}
	return session{a, cmp.Or(spec.Resume, fmt.Sprint("session ", a.started))}, nil
}

type session struct {
	*Agent
	id string
}

func (s session) ID() string   { return s.id }
func (session) Responds() bool { return true }

func (s session) Close() {
	time.Sleep(s.Slow)
	s.locked(func() { s.alive-- })
}

func (a *Agent) locked(f func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	f()
}

func (s session) Turn(ctx context.Context, in agent.Input) agent.Result {
	name, _, _ := strings.Cut(in.Text, "\n")
	steps := make(chan step)
	s.locked(func() { s.turns[name] = steps })
	defer s.locked(func() { delete(s.turns, name) })
	for {
		select {
		case <-ctx.Done():
			time.Sleep(s.Slow)
			return agent.Result{Code: agent.CodeStopped, SessionID: s.id}
		case step := <-steps:
			if result := step(ctx, in); result != nil {
				result.SessionID = s.id
				return *result
			}
		}
	}
}

// Working checks which turns are being taken, in order of name.
func (r *Rig) Working(want ...string) {
	r.t.Helper()
	r.Equal("turns", r.Agent.working(), want)
}

func (r *Rig) step(turn string, do step) {
	r.t.Helper()
	var steps chan step
	if r.Agent.locked(func() { steps = r.Agent.turns[turn] }); steps == nil {
		r.t.Fatalf("%q is not being worked on", turn)
	}
	steps <- do
	r.Settle()
}

// Finish ends a turn well.
func (r *Rig) Finish(turn string) {
	r.t.Helper()
	r.step(turn, func(context.Context, agent.Input) *agent.Result { return &agent.Result{Text: "done"} })
}

// End ends a turn with a result.
func (r *Rig) End(turn string, result agent.Result) {
	r.t.Helper()
	r.step(turn, func(context.Context, agent.Input) *agent.Result { return &result })
}

// Steering has a turn take the messages that may join it.
func (r *Rig) Steering(turn string) (texts []string) {
	r.t.Helper()
	r.step(turn, func(_ context.Context, in agent.Input) *agent.Result {
		for _, m := range in.Steering() {
			texts = append(texts, m.Text)
		}
		return nil
	})
	return texts
}

// Request has a turn ask leave to run a command, and notes the decision unless the turn is ended first.
func (r *Rig) Request(turn, command string) {
	r.t.Helper()
	r.step(turn, func(ctx context.Context, in agent.Input) *agent.Result {
		if decision := in.OnRequest(ctx, agent.Request{Kind: "tool", Tool: "shell", Subject: command}); ctx.Err() == nil {
			r.Note(command, " allowed: ", decision.Allow)
		}
		return nil
	})
}

// Converse handles a message as the shipped scripts do, in the conversation named by its first letter. It says what
// the run waits for, and how it ended.
func (r *Rig) Converse(job *inbox.Job, warm time.Duration) {
	text := job.Message.Text
	request := runs.Request{Prompt: text, Conversation: text[:1], Profile: agent.Chat, Warm: warm, Ask: true, GoOn: "go on", CutOff: "rest of " + text}
	if reason := r.Runs.Queue(job, request, []byte("{}")); reason == "" {
		if result := r.Runs.Run(job, request); result.Code != runs.CodeTaken {
			r.Say(job, text, ": ", cmp.Or(result.Code, result.Text))
		}
	} else if job.Continues == nil {
		r.Say(job, text, ": ", reason)
	}
}

// FinishAny ends the first turn by name, if there is one.
func (r *Rig) FinishAny() {
	if turns := r.Agent.working(); len(turns) > 0 {
		r.Finish(turns[0])
	}
}

func (a *Agent) working() (turns []string) {
	a.locked(func() { turns = slices.Sorted(maps.Keys(a.turns)) })
	return turns
}
