package builds

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/runs"
	"bridge/host/agent/worktree"
	"bridge/host/config"
	"bridge/host/control"
	"bridge/host/sys/awake"
	"bridge/host/sys/backoff"
	"bridge/host/sys/fault"
	"bridge/host/sys/proc"
)

// Subcommand is how the executable is told to call Work.
const Subcommand = "build-process"

// StopMethod is the control method that ends a build, by its number.
const StopMethod = "builds.stop"

// glance is how often the daemon and a build's process look at each other's files.
const glance = 100 * time.Millisecond

// process is the build as its own process sees it.
type process struct {
	Order
	engine  agent.Engine
	folder  folder
	paths   config.Paths
	state   string // the folder of the daemon that it belongs to
	status  status
	spec    agent.Spec
	session agent.Session   // started when it is first needed
	hosts   map[string]bool // those that steps have asked for, with the answers
	grants  agent.Grants
	asked   int
	todo    []agent.Todo
	steered int // how many messages it has taken
}

// Work carries out the build whose folder is dir. If ctx ends, the build is interrupted and its work still committed.
func Work(ctx context.Context, paths config.Paths, dir string, engine func(programs map[string]string) agent.Engine) error {
	p := &process{folder: folder(dir), paths: paths, state: filepath.Dir(filepath.Dir(dir)), hosts: map[string]bool{}}
	if err := p.folder.read(orderFile, &p.Order); err != nil {
		return err
	}
	p.engine, p.status.Process, p.status.Findings = engine(p.Programs), proc.Identify(os.Getpid()), p.inherit()
	lock := p.folder.lock()
	if held, err := lock.TryLock(); err != nil || !held || p.folder.has(statusFile) {
		return errors.Join(fmt.Errorf("the build in %s has been taken already", dir), err, lock.Close())
	}
	// From here on the build counts as begun, and is never started again.
	if err := p.folder.write(statusFile, p.status); err != nil {
		return errors.Join(err, lock.Close())
	}
	defer awake.Keep(context.WithoutCancel(ctx), func(error) {})() // the daemon asks the same, and logs a refusal
	working, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go p.watch(working, cancel)
	run := p.work(working)
	if run.Code == agent.CodeStopped || run.Code != "" && working.Err() != nil {
		run.Code, run.Detail = fault.Code(fault.Or(runs.CodeInterrupted, cmp.Or(context.Cause(working), context.Canceled))), ""
	}
	p.status.Run = &run
	_ = p.folder.write(statusFile, p.status) // keeps the summary if the commit is cut short
	p.folder.wrapUp(context.WithoutCancel(ctx), paths.Home, p.Worktree, p.Commit, &p.status)
	return errors.Join(p.folder.write(statusFile, p.status), lock.Close())
}

// watch ends the build when it is told to stop, and when its time is up.
func (p *process) watch(ctx context.Context, cancel context.CancelCauseFunc) {
	if p.Timeout > 0 {
		defer backoff.AfterFunc(p.Timeout, func() { cancel(fault.New(runs.CodeTimeout, "the build was ended")) }).Stop()
	}
	for backoff.Sleep(ctx, glance) {
		switch code := p.folder.stopCode(); {
		case code != "":
			cancel(fault.New(code, "the build was ended"))
		case !p.folder.has(orderFile): // nobody is left to report to
			cancel(fault.New(agent.CodeStopped, "the build was ended"))
		}
	}
}

func (p *process) work(ctx context.Context) runs.Result {
	open := p.Worktree.Create
	if p.Reopen {
		open = p.Worktree.Reopen
	}
	if err := open(ctx); err != nil {
		return runs.Result{Code: worktree.Code(err), Detail: err.Error()}
	}
	relay, err := openRelay(ctx, p.state)
	if err != nil {
		return runs.NotStarted(err)
	}
	defer func() { _ = relay.Close() }()
	if err := os.MkdirAll(p.Files, 0o700); err != nil {
		return runs.NotStarted(err)
	}
	defer func() { _ = os.RemoveAll(p.Files) }() // whatever is left goes with retention
	p.spec = agent.Spec{
		Engine: p.Choice, Profile: agent.Build, Dir: p.Worktree.Dir, SystemPrompt: p.System, Model: p.Model, Resume: p.Resume,
		Effort: p.Effort, Calls: p.Tools, Texts: p.Calls, Sandbox: p.Sandbox, Granted: p.Granted,
		Env: os.Environ(), Contact: control.Contact{Addr: relay.Addr().String(), Key: p.RunKey},
		Home: p.paths.Home, Checkout: p.Worktree.Repo, Directives: p.Directives, ReadDirs: []string{p.Files},
		Scratch: p.folder.scratch(p.Worktree), Registry: p.folder.registry(),
	}
	defer func() {
		if p.session != nil {
			p.session.Close()
		}
	}()
	p.grants.Begin(p.Granted)
	p.grants.AddLinks(p.Links...)
	p.grants.Add(agent.Request{}, agent.Decision{Allow: true, Shell: p.status.AnyShell})
	var run runs.Result
	if note := p.prepare(ctx); ctx.Err() != nil {
		run.Code = agent.CodeStopped
	} else if p.Prompt != "" {
		run = p.turn(ctx, p.Prompt+note, p.Plan)
	}
	return p.verify(ctx, run)
}

func (p *process) turn(ctx context.Context, text string, plan bool) runs.Result {
	if p.session == nil {
		session, err := p.engine.Start(p.spec)
		if err != nil {
			return runs.NotStarted(err)
		}
		p.session = session
	}
	run := runs.ResultOf(p.session.Turn(ctx, agent.Input{
		Text: text, Denial: p.Denial, Grants: &p.grants, Stall: p.Stall, OnRequest: p.ask, OnEvent: p.note,
		Plan: plan, Screen: p.Screen, Linger: true, Steering: p.steering,
	}))
	var message string
	run.Text, message = cutMessage(run.Text)
	p.status.Said, p.status.Message = cmp.Or(run.Text, p.status.Said), cmp.Or(message, p.status.Message)
	return run
}

// note puts a sign of progress in the status.
func (p *process) note(event agent.Event) {
	if event.Kind == "todo" {
		p.todo = event.Todo
	} else if event.Action == agent.Shell {
		p.status.noteCommands(event.Detail, p.Worktree.Dir)
	}
	if event.Kind == "tool" {
		event.Todo = p.todo
		p.status.Doing = &event
	} else if p.status.Session == p.session.ID() {
		return
	}
	p.status.Session = p.session.ID()
	_ = p.folder.write(statusFile, p.status) // the next one may do better
}

func (p *process) steering() []agent.Message {
	all := p.folder.steering()
	fresh := all[min(p.steered, len(all)):]
	p.steered += len(fresh)
	return fresh
}

// ask waits for the answer to a request, through any number of daemons. No answer in time is a denial.
func (p *process) ask(ctx context.Context, request agent.Request) agent.Decision {
	p.asked++
	p.status.Asking, p.status.Request, p.status.Deadline = p.asked, request, time.Time{}
	if p.AskTimeout > 0 {
		p.status.Deadline = time.Now().Add(p.AskTimeout).Round(0)
	}
	defer func() {
		p.status.Asking, p.status.Request = 0, agent.Request{}
		_ = p.folder.write(statusFile, p.status)
	}()
	if err := p.folder.write(statusFile, p.status); err != nil {
		return agent.Decision{Message: err.Error()}
	}
	for backoff.Sleep(ctx, glance/4) {
		var decision agent.Decision
		if late := passed(p.status.Deadline); p.folder.read(answerFile(p.asked), &decision) == nil {
			p.status.AnyShell = p.status.AnyShell || decision.Allow && decision.Shell
			return decision
		} else if late {
			break
		}
	}
	return agent.Decision{Message: p.Unanswered}
}

func passed(deadline time.Time) bool { return !deadline.IsZero() && time.Now().After(deadline) }
