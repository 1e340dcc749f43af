package builds

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"bridge/host/agent"
	"bridge/host/backoff"
	"bridge/host/config"
	"bridge/host/control"
	"bridge/host/runs"
	"bridge/host/worktree"
)

// Subcommand is how the executable is told to call Work.
const Subcommand = "build-process"

// PokeMethod is the control method by which a build's process says that its status has changed.
const PokeMethod = "builds.poke"

// glance is how often a build's process looks for an answer or the wish to stop.
const glance = 100 * time.Millisecond

// ending is the cause with which a build is cancelled: its result's code.
type ending string

func (e ending) Error() string { return string(e) }

// process is the build as its own process sees it.
type process struct {
	order
	folder folder
	paths  config.Paths
	state  string // the folder of the daemon that it belongs to
	status status
	grants agent.Grants
	asked  int
}

// Work carries out the build whose folder is dir. If ctx ends, the build is interrupted and its work still committed.
func Work(ctx context.Context, paths config.Paths, dir string) error {
	p := &process{folder: folder(dir), paths: paths, state: filepath.Dir(filepath.Dir(dir))}
	if err := p.folder.read(orderFile, &p.order); err != nil {
		return err
	}
	lock := p.folder.lock()
	if held, err := lock.TryLock(); err != nil || !held || p.folder.has(statusFile) {
		return errors.Join(fmt.Errorf("the build in %s has been taken already", dir), err, lock.Close())
	}
	// From here on the build counts as begun, and is never started again.
	if err := p.folder.write(statusFile, p.status); err != nil {
		return errors.Join(err, lock.Close())
	}
	working, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go p.watch(working, cancel)
	run := p.work(working)
	if run.Code == agent.CodeStopped || run.Code != "" && working.Err() != nil {
		run.Code, run.Detail = runs.CodeInterrupted, ""
		if code, ok := errors.AsType[ending](context.Cause(working)); ok {
			run.Code = string(code)
		}
	}
	p.status.Run, p.status.Limits = &run, run.Limits
	_ = p.folder.write(statusFile, p.status) // keeps the summary if the commit is cut short
	p.folder.wrapUp(context.WithoutCancel(ctx), p.Worktree, p.Commit, &p.status)
	err := errors.Join(p.folder.write(statusFile, p.status), lock.Close())
	p.poke()
	return err
}

// watch ends the build when it is told to stop, and when its time is up.
func (p *process) watch(ctx context.Context, cancel context.CancelCauseFunc) {
	if p.Timeout > 0 {
		defer backoff.AfterFunc(p.Timeout, func() { cancel(ending(runs.CodeTimeout)) }).Stop()
	}
	for backoff.Sleep(ctx, glance) {
		switch code := p.folder.stopCode(); {
		case code != "":
			cancel(ending(code))
		case !p.folder.has(orderFile): // nobody is left to report to
			cancel(ending(agent.CodeStopped))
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
	spec := agent.Spec{
		Executable: p.Claude, Profile: agent.Build, Dir: p.Worktree.Dir, SystemPrompt: p.System, Model: p.Model, Resume: p.Resume,
		Env:  append(os.Environ(), control.AddrVar+"="+relay.Addr().String(), control.RunKeyVar+"="+p.RunKey),
		Home: p.paths.Home, Checkout: p.Worktree.Repo, Directives: p.Directives, ReadDirs: []string{p.Files},
		Scratch: p.folder.path("agent"), Registry: p.folder.registry(),
	}
	run := p.turn(ctx, spec)
	if run.Code == agent.CodeStaleResume {
		spec.Resume = ""
		run = p.turn(ctx, spec)
		run.Reset = true
	}
	return run
}

func (p *process) turn(ctx context.Context, spec agent.Spec) runs.Result {
	claude, err := agent.Start(spec)
	if err != nil {
		return runs.NotStarted(err)
	}
	defer claude.Close()
	return runs.ResultOf(claude.Turn(ctx, agent.Input{
		Text: p.Prompt, Denial: p.Denial, Grants: &p.grants, Stall: p.Stall, OnRequest: p.ask,
		OnEvent: func(event agent.Event) {
			if event.Kind == "tool" {
				p.status.Doing = &event
			} else if p.status.Session == claude.SessionID() {
				return
			}
			p.status.Session = claude.SessionID()
			_ = p.folder.write(statusFile, p.status) // the next one may do better
		},
	}))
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
	p.poke()
	for backoff.Sleep(ctx, glance/4) {
		var answer Answer
		if late := passed(p.status.Deadline); p.folder.read(answerFile(p.asked), &answer) == nil {
			if answer.Allow && answer.Shell {
				p.grants.AllowShell()
			}
			return answer.Decision
		} else if late {
			break
		}
	}
	return agent.Decision{Message: p.Unanswered}
}

func passed(deadline time.Time) bool { return !deadline.IsZero() && time.Now().After(deadline) }

// poke spares a running daemon the wait for its next look.
func (p *process) poke() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = control.Call(ctx, p.state, PokeMethod, nil, nil)
}
