package builds

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"bridge/host/agent"
	"bridge/host/inbox"
	"bridge/host/proc"
	"bridge/host/quota"
	"bridge/host/runs"
	"bridge/host/store"
)

const (
	// lookEvery finds a process that died without a word, and the end of a pause.
	lookEvery     = time.Second
	progressEvery = 20 * time.Second
	// stopPatience is how long a build's process gets to commit after it was told to stop.
	stopPatience = 2 * time.Minute
	errorFile    = "stderr.txt"
)

// Poke makes Run look at the builds now.
func (b *Builds) Poke() {
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

// Run starts and follows builds until ctx ends, and leaves them running. With none open it sleeps.
func (b *Builds) Run(ctx context.Context) {
	defer b.tasks.Wait()
	for {
		var again <-chan time.Time
		if b.look(ctx) {
			again = time.After(lookEvery)
		}
		select {
		case <-again:
		case <-b.wake:
		case <-ctx.Done():
			return
		}
	}
}

// look brings every build up to date, and reports whether any is open.
func (b *Builds) look(ctx context.Context) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, e := range b.open {
		if !e.ending && e.State == Running {
			b.follow(ctx, e) // which may put it back in line
		}
		if !e.ending && e.State == Waiting && b.folder(e.ID).has(stopFile) {
			b.giveUp(e, runs.Result{Code: cmp.Or(b.folder(e.ID).stopCode(), agent.CodeStopped)})
		}
	}
	for _, e := range b.due() {
		if e.Brief.MaxWait > 0 && time.Now().Round(0).Sub(e.Queued) > e.Brief.MaxWait {
			b.giveUp(e, runs.Result{Code: codeStale})
		} else if err := b.launch(e); err != nil {
			b.giveUp(e, runs.NotStarted(err))
		}
	}
	return len(b.open) > 0
}

// due returns the waiting builds that may start: in order, within the limit, and one to a branch.
func (b *Builds) due() (due []*entry) {
	if len(b.open) == 0 || runs.Paused(b.Paths) {
		return nil
	}
	free, taken := b.Limit(), map[string]bool{}
	for _, e := range b.open {
		if e.State == Running {
			free--
		}
	}
	for _, e := range b.open {
		if e.State == Waiting && !e.ending && !taken[e.Worktree.Branch] && len(due) < free {
			due = append(due, e)
		}
		taken[e.Worktree.Branch] = true
	}
	return due
}

// launch marks the build as running before it starts the process, so that no crash can leave one unwatched.
func (b *Builds) launch(e *entry) error {
	f := b.folder(e.ID)
	o := order{
		Brief: e.Brief, Worktree: e.Worktree, Claude: b.Claude, Directives: b.Directives, RunKey: e.RunKey, Files: b.files(e.record),
	}
	earlier, err := load(b.DB, "branch = ? AND finished IS NOT NULL ORDER BY id", e.Worktree.Branch)
	for _, r := range earlier {
		if r.Work != nil {
			o.Reopen, o.Resume = !r.Work.Removed, cmp.Or(r.Run.Session, o.Resume)
		}
	}
	self, selfErr := os.Executable()
	if err := errors.Join(err, selfErr, f.write(orderFile, o)); err != nil {
		return err
	}
	stderr, err := os.Create(f.path(errorFile))
	if err != nil {
		return err
	}
	defer func() { _ = stderr.Close() }()
	e.State, e.Started = Running, time.Now()
	if err := b.DB.Do(e.save()); err != nil {
		return err
	}
	cmd := exec.Command(self, Subcommand, string(f))
	cmd.Dir, cmd.Env, cmd.Stderr = b.Home, b.ChildEnv(), stderr
	if e.Process, err = proc.Detach(cmd); err != nil {
		return err
	}
	b.Log.Info("build started", "build", e.ID, "branch", e.Worktree.Branch, "pid", e.Process.PID)
	b.DB.Queue(e.save(), nil)
	return nil
}

// follow posts what is new in a running build, and ends it if its process has.
func (b *Builds) follow(ctx context.Context, e *entry) {
	f := b.folder(e.ID)
	alive := e.Process.Alive() // before the status, which is then the last word of a dead process
	s := f.status()
	switch {
	case !s.Finished.IsZero():
		b.end(e, func() (status, bool) { return s, true })
		return
	case !alive:
		// The lock also covers a process that a crash kept us from recording.
		lock := f.lock()
		held, err := lock.TryLock()
		if held && e.Process.PID == 0 && !f.has(statusFile) {
			// That crash came before the process began. Should it still be on its way, the lock admits only one.
			_ = lock.Close()
			e.State, e.Started = Waiting, time.Time{}
			b.DB.Queue(e.save(), b.Poke)
			return
		}
		if held || err != nil {
			r := *e.record
			b.end(e, func() (status, bool) {
				defer func() { _ = lock.Close() }()
				return b.salvage(ctx, &r), ctx.Err() == nil
			})
			return
		}
	}
	if f.has(stopFile) {
		if e.stopSeen = cmp.Or(e.stopSeen, time.Now()); time.Since(e.stopSeen) > stopPatience {
			e.Process.Kill()
		}
	}
	b.noteRequest(e, s)
	if s.Doing != nil && (e.Doing == nil || *s.Doing != *e.Doing) && time.Since(e.shown) >= progressEvery {
		e.Doing, e.shown = s.Doing, time.Now()
		b.Inbox.Post(inbox.Event{Name: ProgressEvent, From: inbox.Owner, Place: e.Place, Data: e.Build})
	}
}

// noteRequest posts the end of the request that was open, and the one that is open now.
func (b *Builds) noteRequest(e *entry, s status) {
	if s.Asking == e.Asking {
		return
	}
	post := func(name string, number int, data any) {
		b.Inbox.Post(inbox.Event{Name: name, From: inbox.Owner, Place: e.Place, Key: fmt.Sprint(name, ":", e.ID, ":", number), Data: data, With: e.save()})
	}
	if closed := (Closed{Build: e.ID, Number: e.Asking, Expired: passed(e.Deadline)}); closed.Number != 0 {
		e.Asking = 0
		post(ClosedEvent, closed.Number, closed)
	}
	if s.Asking != 0 {
		e.Asking, e.Deadline = s.Asking, s.Deadline
		post(RequestEvent, s.Asking, Request{Build: e.Build, Number: s.Asking, Request: s.Request})
	}
}

// salvage does what a build's process did not live to do. The caller holds the lock.
func (b *Builds) salvage(ctx context.Context, r *record) status {
	f := b.folder(r.ID)
	s := f.status()
	if !s.Finished.IsZero() {
		return s
	}
	if s.Run == nil {
		code := agent.CodeKilled
		if r.Process.Boot != proc.BootID() {
			code = runs.CodeInterrupted
		}
		stderr, _ := os.ReadFile(f.path(errorFile)) // it has words only after a crash
		s.Run = &runs.Result{Code: cmp.Or(f.stopCode(), code), Detail: strings.TrimSpace(string(stderr)), Started: s.Session != ""}
	}
	_ = f.write(statusFile, s) // turns away a process that was slow to start
	f.wrapUp(ctx, r.Worktree, r.Brief.Commit, &s)
	_ = os.RemoveAll(b.files(r)) // whatever is left goes with retention
	return s
}

// giveUp ends a build that never had a worktree.
func (b *Builds) giveUp(e *entry, run runs.Result) {
	e.Started = time.Now()
	b.end(e, func() (status, bool) { return status{Run: &run, Finished: time.Now()}, true })
}

// end reports a build once its last status is known. The build keeps its place and its branch until that is on disk.
func (b *Builds) end(e *entry, last func() (s status, ok bool)) {
	e.ending = true
	b.noteRequest(e, status{})
	r := *e.record
	b.tasks.Go(func() {
		s, ok := last()
		if !ok {
			return // the next daemon goes on with it
		}
		b.report(&r, s)
		b.mu.Lock()
		defer b.mu.Unlock()
		if e.job != nil {
			e.endJob()
		}
		b.open = slices.DeleteFunc(b.open, func(other *entry) bool { return other == e })
		b.Poke()
	})
}

func (b *Builds) report(r *record, s status) {
	r.show(s)
	r.Run.Detail, r.Run.Limits = b.Redact(r.Run.Detail), s.Limits
	r.Brief, r.Message, r.RunKey = Brief{}, nil, ""
	var writes []store.Write
	if run := r.Run; run.Started {
		writes = append(writes, b.Runs.Record(r.info(b.Inbox.Access.Owner()), r.Finished, run))
		run.Usage.CostUSD, run.Usage.Estimated = quota.Price(b.DB, run.Model, run.Code, run.Usage)
	}
	writes = append(writes, r.save())
	b.Inbox.Post(inbox.Event{
		Name: FinishedEvent, From: inbox.Owner, Place: r.Place, Key: fmt.Sprint(FinishedEvent, ":", r.ID), Data: r.Build, With: store.All(writes...),
	})
	if err := b.DB.CatchUp(); err != nil {
		b.Log.Error("cannot store the end of a build", "build", r.ID, "error", err)
		return
	}
	_ = os.RemoveAll(string(b.folder(r.ID))) // or else removeLeftovers does
	if r.Run.Started {
		b.Runs.Measured(r.info(b.Inbox.Access.Owner()), *r.Run)
		b.Runs.Finished(r.info(b.Inbox.Access.Owner()), *r.Run)
	}
}
