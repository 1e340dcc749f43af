package builds

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/runs"
	"bridge/host/agent/worktree"
	"bridge/host/config"
	"bridge/host/sys/atomicfile"
	"bridge/host/sys/fault"
	"bridge/host/sys/proc"
)

// stopPatience is how long a build's process gets to commit after it was told to stop.
const stopPatience = 2 * time.Minute

// Processes is the Site that gives each build a detached process on this computer.
type Processes struct {
	*config.Config
	Dir     string          // the daemon's state folder
	Closing context.Context // ends when the daemon stops, which leaves the processes running
}

func (p Processes) folder(id int64) folder {
	return folder(filepath.Join(p.Dir, "builds", strconv.FormatInt(id, 10)))
}

// Plan implements Site.
func (p Processes) Plan(ctx context.Context, repo, title, start string) (worktree.Worktree, error) {
	w, err := worktree.Plan(ctx, repo, p.Worktrees(), title)
	if err != nil || start == "" {
		return w, err
	}
	return w.StartingAt(ctx, start)
}

// Check implements Site.
func (Processes) Check(ctx context.Context, w worktree.Worktree) error { return w.Check(ctx) }

// Forget implements Site.
func (p Processes) Forget(id int64) { _ = os.RemoveAll(string(p.folder(id))) } // a file in use stays

// Show implements Site.
func (p Processes) Show(b *Build) {
	s := p.folder(b.ID).status()
	if b.Doing, b.Asking = s.Doing, s.Asking; !s.Finished.IsZero() {
		b.State, b.Finished, b.Run, b.Work, b.Doing = Finished, s.Finished, s.Run, s.Work, nil
		b.Findings, b.Run.Seconds = s.Findings, s.Finished.Sub(b.Started).Seconds()
	}
}

// Orders returns those of the builds that have begun and are not forgotten, by number.
func (p Processes) Orders() map[int64]Order {
	orders := map[int64]Order{}
	entries, _ := os.ReadDir(filepath.Join(p.Dir, "builds")) // there is none before the first
	for _, entry := range entries {
		var o Order
		if id, err := strconv.ParseInt(entry.Name(), 10, 64); err == nil && p.folder(id).read(orderFile, &o) == nil {
			orders[id] = o
		}
	}
	return orders
}

// Stop tells a build's process to stop, also one that has yet to begin. It needs no daemon.
func (p Processes) Stop(id int64, code string) error {
	f := p.folder(id)
	if f.stopCode() != "" {
		return nil
	} else if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	return f.write(stopFile, code)
}

// Turn implements Site.
func (p Processes) Turn(ctx context.Context, id int64, o Order, in agent.Input) End {
	f := p.folder(id)
	if s := f.status(); o.Resume == "" && s.Work != nil && s.Run.Code == agent.CodeStaleResume {
		_ = atomicfile.Remove(f.path(statusFile)) // this is the turn that starts afresh
	}
	var process proc.ID
	if !f.has(statusFile) {
		if code := f.stopCode(); code != "" {
			return End{Run: runs.Result{Code: code}}
		}
		// Should an earlier daemon's process still be on its way, the lock admits only one.
		var err error
		if process, err = p.launch(f, o); err != nil {
			return End{Run: runs.NotStarted(err)}
		}
	}
	s, ok := p.follow(ctx, id, process, o, in)
	if !ok {
		return End{}
	}
	if info, err := os.Stat(f.path(orderFile)); err == nil { // it may have ended long before this daemon began
		s.Run.Seconds = s.Finished.Sub(info.ModTime()).Seconds()
	}
	return End{*s.Run, s.Work, s.Findings}
}

func (p Processes) launch(f folder, o Order) (proc.ID, error) {
	o.Programs, o.Directives = p.Programs(), p.Directives
	self, err := os.Executable()
	if err := errors.Join(err, os.MkdirAll(string(f), 0o700), f.write(orderFile, o)); err != nil {
		return proc.ID{}, err
	}
	stderr, err := os.Create(f.path(errorFile))
	if err != nil {
		return proc.ID{}, err
	}
	defer func() { _ = stderr.Close() }()
	cmd := exec.Command(self, Subcommand, string(f))
	cmd.Dir, cmd.Env, cmd.Stderr = p.Home, p.ChildEnv(), stderr
	return proc.Detach(cmd)
}

// follow passes on what is new in a build until it has ended, and reports false if the daemon stops first.
func (p Processes) follow(ctx context.Context, id int64, process proc.ID, o Order, in agent.Input) (status, bool) {
	var (
		f        = p.folder(id)
		seen     status
		stopped  time.Time
		asking   sync.WaitGroup
		withdraw = func(error) {}
	)
	defer asking.Wait()
	defer func() { withdraw(nil) }()
	for done := ctx.Done(); ; {
		select {
		case <-time.After(glance):
		case <-done:
			done = nil
		}
		if p.Closing.Err() != nil {
			return seen, false
		}
		alive := process.Alive() // before the status, which is then the last word of a dead process
		s := f.status()
		if s.Finished.IsZero() && !alive && !s.Process.Alive() {
			s = f.salvage(p.Closing, p.Home, o)
		}
		if s.Session != seen.Session && in.OnSession != nil {
			in.OnSession(s.Session)
		}
		if s.Asking != seen.Asking {
			if passed(seen.Deadline) {
				withdraw(fault.New(runs.CodeTimeout, "nobody answered in time"))
			}
			withdraw(nil)
			if s.Asking != 0 {
				open, cancel := context.WithCancelCause(ctx)
				withdraw = cancel
				asking.Go(func() { f.answer(open, s, in) })
			}
		}
		switch {
		case !s.Finished.IsZero():
			return s, p.Closing.Err() == nil
		case ctx.Err() != nil && stopped.IsZero():
			if stopped = time.Now(); p.Stop(id, fault.Code(context.Cause(ctx))) != nil {
				go cmp.Or(s.Process, process).Stop(stopPatience) // a full disk must not keep it running
			}
		case !stopped.IsZero() && time.Since(stopped) > stopPatience:
			cmp.Or(s.Process, process).Kill()
		case s.Doing != nil && !reflect.DeepEqual(s.Doing, seen.Doing):
			in.OnEvent(*s.Doing)
		}
		seen = s
		f.steer(in.Steering())
		in.OnTick()
	}
}

// answer has the request in a status decided, unless an earlier daemon has.
func (f folder) answer(ctx context.Context, s status, in agent.Input) {
	if s.Request.ID = strconv.Itoa(s.Asking); f.has(answerFile(s.Asking)) {
		return
	}
	if decision := in.OnRequest(ctx, s.Request); ctx.Err() == nil {
		_ = f.write(answerFile(s.Asking), decision) // or else the request expires
	}
}

// salvage does what a build's process did not live to do, and returns its status.
func (f folder) salvage(ctx context.Context, home string, o Order) status {
	lock := f.lock()
	defer func() { _ = lock.Close() }()
	held, err := lock.TryLock()
	s := f.status()
	if !held && err == nil || !s.Finished.IsZero() {
		return s
	}
	if s.Run == nil {
		code := agent.CodeKilled
		if s.Process.PID != 0 && s.Process.Boot != proc.BootID() {
			code = runs.CodeInterrupted
		}
		stderr, _ := os.ReadFile(f.path(errorFile)) // it has words only after a crash
		s.Run = &runs.Result{Text: s.Said, Code: cmp.Or(f.stopCode(), code), Detail: strings.TrimSpace(string(stderr)), Started: s.Session != ""}
	}
	_ = f.write(statusFile, s) // turns away a process that was slow to start
	if f.wrapUp(ctx, home, o.Worktree, o.Commit, &s); ctx.Err() == nil {
		_ = f.write(statusFile, s)
	}
	_ = os.RemoveAll(o.Files) // whatever is left goes with retention
	return s
}
