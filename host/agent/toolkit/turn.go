// Package toolkit is what engines share: our calls as tools, and the running of a shell line in a box. For an engine whose
// own tools cannot be held to a profile it also has a shell, a reader and plans, and the turn that decides their requests.
package toolkit

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"bridge/host/agent"
	"bridge/host/sys/backoff"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
	"bridge/host/sys/sandbox"
	"bridge/host/sys/secret"
	"bridge/host/sys/wake"
)

// Turn is a turn as its engine's goroutines see it. It runs the callbacks of its Input in order, where Run was called.
type Turn struct {
	context.Context // ends with the turn, or when that is stopped or has stalled
	Spec            agent.Spec
	Input           agent.Input
	Rules           agent.Rules
	Temp            string      // goes with the turn
	Planning        atomic.Bool // no plan has been approved yet

	mu      sync.Mutex
	queue   []func()
	ready   wake.Signal
	working int // how many tools are under way
	idle    sync.Cond
	boxes   map[bool]*sandbox.Box // by whether they are read-only
	hosts   map[string]bool
}

// Run takes a turn. drive talks to the agent on a goroutine of its own, and returns soon once the turn's context has ended.
func Run(ctx context.Context, spec agent.Spec, in agent.Input, drive func(*Turn) agent.Result) (result agent.Result) {
	t := &Turn{Spec: spec, Input: in, ready: wake.New(), boxes: map[bool]*sandbox.Box{}, hosts: map[string]bool{}}
	t.idle.L = &t.mu
	t.Planning.Store(in.Plan)
	release, err := t.prepare()
	if err != nil {
		return Failure(err)
	}
	defer release()
	var end context.CancelCauseFunc
	t.Context, end = context.WithCancelCause(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		result = drive(t)
	}()
	t.follow(done, end)
	if t.Err() != nil && result.Code != "" {
		result.Code, result.Detail = map[bool]string{true: agent.CodeStopped, false: agent.CodeStalled}[ctx.Err() != nil], ""
	}
	end(nil)
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.working > 0 { // their commands are being ended
		t.idle.Wait()
	}
	return result
}

// Failure is the result of a turn that ended with an error.
func Failure(err error) agent.Result { return agent.Result{Code: fault.Code(err), Detail: err.Error()} }

func (t *Turn) prepare() (release func(), err error) {
	if t.Rules, err = t.Spec.Rules(t.Spec); err != nil {
		return nil, err
	} else if t.Temp, err = os.MkdirTemp(files.RealPath(os.TempDir()), "bridge-"); err != nil {
		return nil, err
	}
	notes := agent.LitterNotes(t.Spec.Home)
	done, err := sandbox.Litter{Temp: t.Temp}.Note(notes)
	return func() { done(); sandbox.Sweep(notes) }, err
}

func (t *Turn) follow(done <-chan struct{}, end context.CancelCauseFunc) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	silence := backoff.NewTimer(time.Hour)
	defer silence.Stop()
	rearm := func() {
		if silence.Stop(); t.Input.Stall > 0 {
			silence.Reset(t.Input.Stall)
		}
	}
	for rearm(); ; {
		select {
		case <-t.ready:
			t.flush()
			rearm()
		case <-ticker.C:
			if t.Input.OnTick != nil {
				t.Input.OnTick()
			}
		case <-silence.C:
			t.mu.Lock()
			if t.working == 0 && len(t.queue) == 0 {
				end(errors.New("the agent is silent"))
			}
			t.mu.Unlock()
			rearm()
		case <-done:
			t.flush()
			return
		}
	}
}

func (t *Turn) flush() {
	t.mu.Lock()
	queue := t.queue
	t.queue = nil
	t.mu.Unlock()
	for _, f := range queue {
		f()
	}
}

// Post has f run on the turn's own goroutine, and does not wait. It counts as a sign of life.
func (t *Turn) Post(f func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.queue = append(t.queue, f)
	t.ready.Send()
}

// Emit passes on a sign of progress.
func (t *Turn) Emit(event agent.Event) {
	t.Post(func() {
		if t.Input.OnEvent != nil && t.Err() == nil {
			t.Input.OnEvent(event)
		}
	})
}

// Began tells of the session's id.
func (t *Turn) Began(id string) {
	if t.Input.OnSession != nil {
		t.Post(func() { t.Input.OnSession(id) })
	}
}

// await is Post for a function with a result. That is the zero value if ctx ends first.
func await[T any](ctx context.Context, t *Turn, f func() T) (result T) {
	got := make(chan T, 1)
	t.Post(func() {
		if ctx.Err() == nil {
			got <- f()
		}
	})
	select {
	case result = <-got:
	case <-ctx.Done():
	}
	return result
}

// Steering returns what the owner has said meanwhile. The engine must give it to the agent.
func (t *Turn) Steering() []agent.Message {
	if t.Input.Steering == nil {
		return nil
	}
	return await(t, t, t.Input.Steering)
}

// Decide settles a request to which the profile gives a leave, and the owner's rules another. A refusal is an error.
func (t *Turn) Decide(ctx context.Context, r agent.Request, leave, rule agent.Leave) (agent.Decision, error) {
	if rule != agent.Free {
		r.Grant, r.Ruled = "", true
	}
	if !t.Spec.Profile.Asks && min(leave, rule) == agent.Asked {
		leave = agent.Never
	}
	d := await(ctx, t, func() agent.Decision { return t.Input.Decide(ctx, r, min(leave, rule), nil) })
	if !d.Allow {
		return d, errors.New(cmp.Or(d.Message, "denied"))
	}
	return d, nil
}

// Announce tells of a tool, and returns once the run has recorded that it uses one.
func (t *Turn) Announce(action, tool, detail string) {
	t.Emit(agent.Event{Kind: "tool", Action: action, Tool: tool, Detail: detail})
	await(t, t, func() bool { return true })
}

// Runs tells of a tool that can change files, and returns once it may start: see agent.Input.OnTool.
func (t *Turn) Runs(id string) {
	await(t, t, func() bool { t.Input.Tool(id, true); return true })
}

// Ended tells of a tool's end.
func (t *Turn) Ended(id string) { t.Post(func() { t.Input.Tool(id, false) }) }

// ruling says what the secrets' names, the bridge's private parts and the owner's rules leave of an action on a file.
func (t *Turn) ruling(action, file string) agent.Leave {
	s, real := t.Spec, files.RealPath(file)
	in := func(dirs ...string) bool {
		return slices.ContainsFunc(dirs, func(dir string) bool { return dir != "" && files.Within(files.RealPath(dir), real) })
	}
	var private []string
	for name := range strings.FieldsSeq(agent.PrivateParts) {
		private = append(private, filepath.Join(s.Home, name))
	}
	if secret.Is(file) || secret.Is(real) || in(private...) || in(s.Hidden...) && !in(append(s.Readable(), s.Dir)...) ||
		action == agent.Edit && in(s.Directives, filepath.Join(s.Home, "directives.md")) {
		return agent.Never
	}
	rules := t.Rules
	for _, root := range s.Projects { // another project's own rules hold too
		for dir := real; files.Within(files.RealPath(root), dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if theirs, err := s.Rules(agent.Spec{Dir: dir}); err != nil {
				return agent.Never
			} else if leave := theirs(action, real); leave != agent.Free {
				return leave
			}
		}
	}
	return min(rules(action, file), rules(action, real))
}

// Read decides the reading of a file or folder.
func (t *Turn) Read(tool, file string) error {
	file, leave, dirs := files.Resolve(t.Spec.Dir, file), agent.Asked, t.Spec.Readable()
	if t.Spec.Profile.Reads {
		dirs = append(dirs, t.Spec.Dir)
	}
	rule := t.ruling(agent.Read, file)
	if slices.ContainsFunc(dirs, func(dir string) bool { return files.Within(files.RealPath(dir), files.RealPath(file)) }) {
		if leave = agent.Free; rule == agent.Free {
			return nil
		}
	}
	_, err := t.Decide(t, agent.Request{Kind: "tool", Action: agent.Read, Tool: tool, Subject: file}, leave, rule)
	return err
}

// Edit decides one change to some files. configDir holds the owner's settings for the engine.
func (t *Turn) Edit(tool string, paths []string, diff, configDir string) error {
	leave, rule := agent.Free, agent.Free
	for i, path := range paths {
		paths[i] = files.Resolve(t.Spec.Dir, path)
		leave, rule = min(leave, t.Spec.Editing(paths[i], configDir)), min(rule, t.ruling(agent.Edit, paths[i]))
	}
	if t.Planning.Load() {
		return errors.New(t.Spec.Texts["planning"])
	} else if len(paths) == 0 {
		leave = agent.Never
	}
	t.Announce(agent.Edit, tool, strings.Join(paths, ", "))
	if min(leave, rule) == agent.Free && t.Spec.Profile.EditsOther == agent.Never {
		return nil // a build's own edits need no daemon
	}
	_, err := t.Decide(t, agent.Request{Kind: "tool", Action: agent.Edit, Tool: tool, Subject: strings.Join(paths, "\n"), Diff: diff}, leave, rule)
	return err
}

// Reach decides a connection from a box to a host.
func (t *Turn) Reach(ctx context.Context, tool, host string) bool {
	t.mu.Lock()
	allowed := t.hosts[host] || host == t.Spec.Contact.Addr
	t.mu.Unlock()
	if !allowed {
		_, refused := t.Decide(ctx, HostRequest(tool, host), agent.Asked, t.Rules(agent.Fetch, "https://"+host))
		t.mu.Lock()
		defer t.mu.Unlock()
		allowed, t.hosts[host] = refused == nil, refused == nil
	}
	return allowed
}
