package luatest

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/builds"
	"bridge/host/agent/runs"
	"bridge/host/agent/worktree"
	"bridge/host/script"
	"bridge/host/sessions"
	"bridge/host/sys/proc"
)

// engine is a test's agent.Engine, and also its sessions. doubles/agent.lua plays their turns.
type engine struct {
	agent.Engine // no test reaches the rest
	*World
	name string // of one that a test has declared
	spec agent.Spec
}

func (e engine) Start(spec agent.Spec) (agent.Session, error) {
	if e.spec = spec; spec.Resume == "" || spec.Fork {
		e.spec.Resume = strings.TrimSuffix(fmt.Sprint("session-", e.sessions.Add(1)), "-1")
	}
	return e, nil
}

func (e engine) Name() string { return cmp.Or(e.name, "claude") }

func (e engine) About() agent.About {
	if e.name == "" {
		return agent.About{Name: e.Name(), Title: "Claude Code", Installed: true, Login: "claude /login", Variable: "BRIDGE_CLAUDE"}
	}
	return agent.About{Name: e.name, Title: e.name, Installed: true, Lacks: []string{"compact", "capture", "handoff"}}
}

func (e engine) Heard(_, _ string) bool                 { return false }
func (e engine) Extensions() []string                   { return nil }
func (e engine) ResumeCommand(_, session string) string { return "claude --resume " + session }
func (e engine) ID() string                             { return e.spec.Resume }
func (e engine) Responds() bool                         { return true }
func (e engine) Close()                                 {}

func (e engine) Commands(spec agent.Spec) []agent.Command {
	of := func(whose string) []agent.Command {
		list, _ := outside[[]agent.Command](e.World, &caller{ctx: context.Background()}, nil, "world.commands", whose) // its failure fails the test
		return list
	}
	return append(of("owner"), of(filepath.ToSlash(spec.Dir[len(filepath.VolumeName(spec.Dir)):]))...)
}

func (e engine) Terminals() []agent.Terminal {
	open, _ := outside[[]agent.Terminal](e.World, &caller{ctx: e.bubble}, nil, "world.terminals") // as for a turn
	return open
}

func (e engine) Turn(ctx context.Context, in agent.Input) agent.Result {
	r, _ := outside[runs.Result](e.World, &caller{ctx: ctx, turn: in}, nil, "world.turn", in.Text) // its failure fails the test
	return agent.Result{
		Text: r.Text, Code: r.Code, Detail: r.Detail, ResetsAt: r.ResetsAt, Overage: r.Overage, Usage: r.Usage, Pending: r.Pending, Context: r.Context,
		Servers:   r.Servers,
		SessionID: cmp.Or(r.Session, e.ID()), Model: cmp.Or(r.Model, e.spec.Model, "default"),
	}
}

// site is a test's builds.Site. doubles/builds.lua plays its builds.
type site struct{ *World }

func (s site) Plan(ctx context.Context, repo, title, start string) (worktree.Worktree, error) {
	return outside[worktree.Worktree](s.World, &caller{ctx: ctx}, nil, "worktree.plan", filepath.ToSlash(repo[len(filepath.VolumeName(repo)):]), title, start)
}

func (s site) Check(ctx context.Context, w worktree.Worktree) error {
	_, err := outside[none](s.World, &caller{ctx: ctx}, nil, "worktree.check", w.Repo)
	return err
}

func (s site) Turn(ctx context.Context, id int64, o builds.Order, in agent.Input) builds.End {
	end, _ := outside[builds.End](s.World, &caller{ctx: ctx, turn: in}, nil, "world.build", id, o.Worktree) // as above
	return end
}

func (site) Show(*builds.Build) {}
func (site) Forget(int64)       {}

// request makes a request of the agent whose turn is being played.
func (w *World) request(r agent.Request) (decision agent.Decision, _ error) {
	w.aside(func(c *caller) {
		if decision.Allow = r.Unasked; !r.Unasked || c.turn.Screen {
			decision = c.turn.OnRequest(c.ctx, r)
		}
	})
	return decision, nil
}

// rest waits until anything may have changed, or at most so long. It reports whether its caller has been ended.
func (w *World) rest(most script.Duration) (ended bool, _ error) {
	nudge := w.nudge
	w.aside(func(c *caller) {
		if c.job != nil {
			c.job.Yield()
			defer c.job.Shelter()() // as is a transcription, which is stopped in a way of its own
		}
		select {
		case <-nudge:
		case <-time.After(most):
		case <-c.ctx.Done():
		}
		ended = c.ctx.Err() != nil
	})
	return ended, nil
}

// spawn runs two functions beside the test, as a program at the computer and whoever may end it. When one returns,
// the other is ended.
func (w *World) spawn(_ *script.Call, both two[script.Callback, script.Callback]) (none, error) {
	w.core()
	ctx, cancel := context.WithCancel(w.bubble)
	run := func(f script.Callback) {
		defer cancel()
		w.enter(&caller{ctx: ctx}, func() { w.failure = cmp.Or(w.failure, f.Call(nil)) })
	}
	w.tasks.Go(func() { run(both.First) })
	w.tasks.Go(func() { run(both.Second) })
	return none{}, nil
}

// command is one of `bridge notify`, `ask` and `listen`, or a terminal's prompt.
type command struct {
	Session  string             `json:"session,omitempty"`
	Notice   *sessions.Notice   `json:"notice,omitempty"`
	Question *sessions.Question `json:"question,omitempty"`
	Prompt   *agent.Request     `json:"prompt,omitempty"`
}

// command runs one as a program that stays alive would, and returns what it prints or is told.
func (w *World) command(c command) (result any, err error) {
	hub, id := w.core().Sessions, rand.Text()
	from := sessions.Caller{Name: c.Session, Agent: os.Getpid()}
	w.aside(func(at *caller) {
		var reply *sessions.Reply
		switch {
		case c.Notice != nil:
			_, err = hub.Notify(at.ctx, nil, sessions.NotifyRequest{ID: id, Caller: from, Notice: *c.Notice})
		case c.Prompt != nil:
			result, err = hub.Prompt(at.ctx, sessions.Prompt{Prompted: sessions.Prompted{ID: id, Dir: "/work"}, Request: *c.Prompt})
		default:
			reply, err = hub.Wait(at.ctx, sessions.WaitRequest{
				ID: id, Caller: from, Process: proc.Identify(os.Getpid()), Deadline: time.Now().Add(6 * time.Hour), Question: c.Question,
			})
		}
		if reply != nil {
			result, err = reply, hub.Taken(reply.Receipt)
		}
	})
	return result, err
}
