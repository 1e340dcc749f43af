package builds

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"bridge/host/agent"
	"bridge/host/chat"
	"bridge/host/config"
	"bridge/host/inbox"
	"bridge/host/runs"
	"bridge/host/store"
	"bridge/host/worktree"
)

// maxOpen is how many builds may be running or waiting.
const maxOpen = 50

// The ways in which a build is refused, besides those of worktree.
var (
	ErrUnknown = errors.New("that build is no longer stored: start a new one")
	ErrTooMany = fmt.Errorf("%d builds are running or waiting already: let some finish, or stop them", maxOpen)
)

// Config is what Builds works with.
type Config struct {
	*config.Config
	Dir   string // the daemon's state folder
	DB    *store.DB
	Inbox *inbox.Inbox
	Runs  *runs.Runs
	Log   *slog.Logger
	Limit func() int // how many may run at once
}

// Builds starts builds in order, follows them and reports each once.
type Builds struct {
	Config
	wake  chan struct{}
	tasks sync.WaitGroup

	mu     sync.Mutex
	open   []*entry // oldest first
	lastID int64
}

// entry is an open build. It is guarded by Builds.mu.
type entry struct {
	*record
	shown    time.Time // when its progress was last posted
	stopSeen time.Time
	ending   bool
	job      *inbox.Job // what its agent's commands act for, once there was one
	endJob   func()
}

// Task asks for a build.
type Task struct {
	Brief
	Project, Repo, Title string // for a new branch
	After                int64  // or else the build to go on from
	Replaces             int64  // an open build to end, whose message this one gets too
	Text                 string
}

// Open takes over the builds that an earlier daemon left open. Nothing starts before Run.
func Open(config Config) (*Builds, error) {
	b := &Builds{Config: config, wake: make(chan struct{}, 1)}
	records, err := load(b.DB, "finished IS NULL ORDER BY id")
	if err != nil {
		return nil, err
	}
	for _, r := range records {
		b.open = append(b.open, &entry{record: r, shown: time.Now()})
		err = errors.Join(err, os.MkdirAll(string(b.folder(r.ID)), 0o700))
	}
	b.removeLeftovers()
	_, readErr := b.DB.Get("SELECT coalesce(max(id), 0) FROM builds", nil, &b.lastID)
	return b, errors.Join(err, readErr)
}

// removeLeftovers removes the folders of builds that have ended. A crash leaves one, and so does a file in use.
func (b *Builds) removeLeftovers() {
	b.mu.Lock()
	defer b.mu.Unlock()
	found, _ := os.ReadDir(foldersIn(b.Dir)) // no folder, no leftovers
	for _, one := range found {
		path := filepath.Join(foldersIn(b.Dir), one.Name())
		if !slices.ContainsFunc(b.open, func(e *entry) bool { return b.folder(e.ID) == folder(path) }) {
			_ = os.RemoveAll(path) // tried again next time
		}
	}
}

func (b *Builds) folder(id int64) folder { return folderOf(b.Dir, id) }

// files is the folder for a build's attachments. Its number would not do as the name: a console's builds have the same.
func (b *Builds) files(r *record) string {
	return filepath.Join(b.Media, "build-"+filepath.Base(r.Worktree.Dir))
}

// Worktrees is the folder that holds the worktrees. Agents are denied the state folder, so it lies beside that.
func Worktrees(paths config.Paths) string { return filepath.Join(paths.Home, "worktrees") }

// Start stores a build and returns it, as running if nothing holds it back. A job that is handled again after a
// crash gets the same build. So does the retry of a job that failed, unless that build has broken off.
func (b *Builds) Start(job *inbox.Job, task Task) (Build, error) {
	build, err := b.add(job, task)
	if err == nil && task.Replaces != 0 {
		_ = b.folder(task.Replaces).stop(codeReplaced) // it may have ended meanwhile
		b.Poke()
	}
	return build, err
}

func (b *Builds) add(job *inbox.Job, task Task) (Build, error) {
	try := job.RowKey("build try")
	known, key, err := b.find(job.Key("build"), try)
	if err != nil {
		return Build{}, err
	} else if known != nil {
		return known.Build, nil
	}
	r := &record{Brief: task.Brief, Message: job.Message, Try: try, RunKey: rand.Text(), Build: Build{
		Place: job.Place, Event: job.ID, Project: task.Project, Task: task.Text, After: task.After, State: Waiting, Queued: time.Now(),
	}}
	if err := b.plan(job.Context(), r, task); err != nil {
		return Build{}, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.open) >= maxOpen {
		return Build{}, ErrTooMany
	}
	if task.Replaces != 0 {
		i := slices.IndexFunc(b.open, func(e *entry) bool { return e.ID == task.Replaces && !e.ending })
		if i < 0 || b.folder(task.Replaces).has(stopFile) {
			return Build{}, ErrNotOpen
		}
		r.Message = joined(b.open[i].Message, r.Message)
	}
	b.lastID++
	r.ID = b.lastID
	if err := os.MkdirAll(string(b.folder(r.ID)), 0o700); err != nil {
		return Build{}, err
	}
	insert := store.Exec("INSERT INTO builds (id, key, branch, data) VALUES (?, ?, ?, '')", r.ID, key, r.Worktree.Branch)
	onDisk, err := b.DB.Start(store.All(insert, r.save()))
	if err != nil {
		return Build{}, err
	}
	_ = onDisk() // a failed sync leaves the row, so the build stands; launch needs a good one
	b.open = append(b.open, &entry{record: r})
	b.Poke()
	started := r.Build
	if slices.Contains(b.due(), b.open[len(b.open)-1]) {
		started.State = Running
	}
	return started, nil
}

// find returns the build that a job has asked for already, or else the key to store it under.
func (b *Builds) find(key, try string) (known *record, free string, err error) {
	for ; ; key += "+" {
		found, err := load(b.DB, "key = ?", key)
		if err != nil || len(found) == 0 {
			return nil, key, err
		}
		if r := found[0]; r.Try == try || !r.brokeOff() {
			return r, "", nil
		}
	}
}

// joined makes one message of two, for `bridge poll` and `bridge media`.
func joined(first, second *chat.Message) *chat.Message {
	if first == nil || second == nil {
		return cmp.Or(first, second)
	}
	both := *first
	both.Parts = slices.Concat(first.Contents(), second.Contents())
	both.URLs, both.Attachments = slices.Concat(first.URLs, second.URLs), slices.Concat(first.Attachments, second.Attachments)
	return &both
}

// plan chooses the build's branch and folder.
func (b *Builds) plan(ctx context.Context, r *record, task Task) (err error) {
	if r.After == 0 {
		r.Worktree, err = worktree.Plan(ctx, task.Repo, Worktrees(b.Paths), task.Title)
		return err
	}
	found, err := load(b.DB, "branch = (SELECT branch FROM builds WHERE id = ?) ORDER BY id DESC LIMIT 1", r.After)
	if err != nil || len(found) == 0 {
		return cmp.Or(err, ErrUnknown)
	}
	latest := found[0]
	r.Project, r.Worktree = latest.Project, latest.Worktree
	if err := r.Worktree.Check(ctx); err != nil {
		return err
	}
	if latest.Work != nil && latest.Work.Removed {
		// The branch is made anew, under its old name so that the agent's paths still hold.
		now, err := worktree.Plan(ctx, r.Worktree.Repo, Worktrees(b.Paths), "")
		r.Worktree.Base, r.Worktree.From = now.Base, now.From
		return err
	}
	return nil
}

// List returns the open builds and the latest finished ones, oldest first.
func (b *Builds) List(finished int) ([]Build, error) { return List(b.DB, b.Dir, finished) }

// Busy reports whether a build is running or waiting.
func (b *Builds) Busy() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.open) > 0
}

// Stop asks a build to stop. Its report follows.
func (b *Builds) Stop(id int64) error {
	defer b.Poke()
	return Cancel(b.Dir, id)
}

// Pause interrupts the running builds, and returns how many there were.
func (b *Builds) Pause() (interrupted int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, e := range b.open {
		if e.State != Running {
			continue
		}
		if err := b.folder(e.ID).stop(runs.CodePaused); errors.Is(err, ErrNotOpen) {
			continue
		} else if err != nil { // a full disk must not keep it running
			go e.Process.Stop(stopPatience)
		}
		interrupted++
	}
	return interrupted
}

// Waits reports whether a build's request still waits for its answer.
func (b *Builds) Waits(id int64, number int) bool {
	f := b.folder(id)
	s := f.status()
	return number > 0 && s.Asking == number && !passed(s.Deadline) && !f.has(answerFile(number)) && !f.has(stopFile)
}

// Answer decides a build's request, and reports whether it was still waiting.
func (b *Builds) Answer(id int64, number int, answer Answer) (bool, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.Waits(id, number) {
		return false, nil
	}
	return true, b.folder(id).write(answerFile(number), answer)
}

// ByKey returns the running build whose agent holds key, or nil.
func (b *Builds) ByKey(key string) *runs.Active {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, e := range b.open {
		if e.State == Running && subtle.ConstantTimeCompare([]byte(e.RunKey), []byte(key)) == 1 {
			if e.job == nil {
				e.job, e.endJob = b.Inbox.Past(e.Event, e.Place, e.Message)
			}
			return &runs.Active{Info: e.info(b.Inbox.Access.Owner()), Job: e.job, Allowed: agent.Build, Dir: e.Worktree.Dir, Checkout: e.Worktree.Repo, Files: b.files(e.record)}
		}
	}
	return nil
}

// Prune forgets the builds that finished before a time, and leaves their branches. The latest stays, so that no
// number is used twice. Ignored files have a term of their own.
func (b *Builds) Prune(before time.Time) error {
	b.removeLeftovers()
	return errors.Join(worktree.ExpireIgnored(Worktrees(b.Paths)),
		b.DB.Do(store.Exec("DELETE FROM builds WHERE finished < ? AND id < (SELECT max(id) FROM builds)", before.UnixMilli())))
}
