package builds

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/runs"
	"bridge/host/agent/worktree"
	"bridge/host/chat"
	"bridge/host/chat/inbox"
	"bridge/host/chat/questions"
	"bridge/host/config"
	"bridge/host/store"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
)

// maxOpen is how many builds may be running or waiting.
const maxOpen = 50

// Config is what Builds works with.
type Config struct {
	Paths     config.Paths
	DB        *store.DB
	Inbox     *inbox.Inbox
	Runs      *runs.Runs
	Questions *questions.Board
	Site      Site
}

// Site is where builds are carried out. Processes is the real one.
type Site interface {
	// Plan and Check are worktree.Plan and Worktree.Check. start, if set, is the branch to start at.
	Plan(ctx context.Context, repo, title, start string) (worktree.Worktree, error)
	Check(context.Context, worktree.Worktree) error
	// Turn carries out an order as runs.Site says.
	Turn(ctx context.Context, id int64, o Order, in agent.Input) End
	// Show adds what a running build has said of itself.
	Show(*Build)
	// Forget removes what is left of a build whose end is stored.
	Forget(id int64)
}

// End is how an order went.
type End struct {
	Run      runs.Result      `json:"run"`
	Work     *worktree.Result `json:"work,omitempty"` // nil if it never had a worktree
	Findings Findings         `json:"findings,omitempty"`
}

// Builds gives each build a branch and a run, and reports its end once.
type Builds struct {
	Config
	tasks sync.WaitGroup

	mu     sync.Mutex
	open   map[int64]*record
	lastID int64
}

// Task asks for a build.
type Task struct {
	Brief
	Project, Repo, Title string // for a new branch
	From                 string // the branch that it starts at, if not the checkout's HEAD
	Context              int64  // an event whose conversation `bridge poll` shows too
	After                int64  // or else the build to go on from
	Replaces             int64  // an open build to end, whose message this one gets too
	Text                 string
	Data                 string // if set, what `bridge poll` quotes in place of the job's message
}

// New returns builds that must be resumed before any is started.
func New(config Config) *Builds { return &Builds{Config: config, open: map[int64]*record{}} }

// Resume takes up the builds that an earlier daemon left open.
func (b *Builds) Resume() error {
	_, err := b.DB.Get("SELECT coalesce(max(id), 0) FROM builds", nil, &b.lastID)
	// Those that are running come first, since they count against the limits whatever their place in line.
	records, again := load(b.DB, "finished IS NULL ORDER BY CAST(data AS TEXT) ->> 'state', id")
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, r := range records {
		b.run(r, true)
	}
	return errors.Join(err, again)
}

// Close waits until no build is being followed. Call it once the inbox has closed; the builds themselves go on.
func (b *Builds) Close() { b.tasks.Wait() }

// Start stores a build and returns it, as running if nothing holds it back. A job that is handled again after a
// crash gets the same build. So does the retry of a job that failed, unless that build has broken off.
func (b *Builds) Start(job *inbox.Job, task Task) (Build, error) {
	try := job.RowKey("build try")
	known, key, err := b.find(job.Key("build"), try)
	if err != nil || known != nil {
		return cmp.Or(known, &record{}).Build, err
	}
	r := &record{Brief: task.Brief, Message: job.Message, Try: try, RunKey: rand.Text(), Build: Build{
		Place: job.Place, Event: job.ID, Project: task.Project, Task: task.Text, After: task.After, State: Waiting, Queued: time.Now(),
	}}
	if task.Data != "" {
		r.Message = &chat.Message{Place: job.Place, Content: chat.Content{Time: r.Queued, Kind: "text", Text: task.Text, Quote: &chat.Quote{Text: task.Data}}}
	}
	if plan := func() { err = b.plan(job.Context(), r, task) }; r.After != 0 || files.Computer(task.Repo) != "" {
		job.Await(plan) // the branch may be on another computer
	} else {
		plan()
	}
	if err != nil {
		return Build{}, fault.Or(worktree.CodeGitFailed, err)
	}
	exchanges, err := b.Runs.Exchanges(task.Context)
	if err != nil {
		return Build{}, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.open) >= maxOpen {
		return Build{}, fault.New(runs.CodeTooMany, "%d builds are running or waiting already: let some finish, or stop them", maxOpen)
	}
	if replaced := b.open[task.Replaces]; replaced != nil && b.End(task.Replaces, codeReplaced) == nil {
		r.Message = joined(replaced.Message, r.Message)
	} else if task.Replaces != 0 {
		return Build{}, ErrNotOpen
	}
	if len(exchanges) > 0 {
		r.Message = joined(r.Message, &chat.Message{Place: job.Place, Parts: exchanges})
	}
	b.lastID++
	r.ID = b.lastID
	insert := store.Exec("INSERT INTO builds (id, key, branch, data) VALUES (?, ?, ?, ?)", r.ID, key, r.Worktree.Branch, store.Encode(r))
	if err := b.DB.Do(insert); err != nil {
		return Build{}, err
	}
	started := r.Build
	if b.run(r, false) == "" {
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
		r.Worktree, err = b.Site.Plan(ctx, task.Repo, task.Title, task.From)
		if err == nil && files.Computer(task.Repo) != "" {
			return b.checkNew(r.Worktree.Branch)
		}
		return err
	}
	found, err := load(b.DB, "branch = (SELECT branch FROM builds WHERE id = ?) ORDER BY id DESC LIMIT 1", r.After)
	if err != nil || len(found) == 0 {
		return cmp.Or(err, fault.New("gone", "that build is no longer stored: start a new one"))
	}
	latest := found[0]
	r.Project, r.Worktree = latest.Project, latest.Worktree
	if err := b.Site.Check(ctx, r.Worktree); err != nil {
		return err
	}
	if latest.Work != nil && latest.Work.Removed {
		// The branch is made anew, under its old name so that the agent's paths still hold.
		now, err := b.Site.Plan(ctx, r.Worktree.Repo, "", r.Worktree.Start)
		r.Worktree.Base, r.Worktree.From = now.Base, now.From
		return err
	}
	return nil
}

// checkNew refuses a branch with which another computer would get a lane, or the follow-ups, that are not its own.
func (b *Builds) checkNew(branch string) error {
	known, err := load(b.DB, "branch = ? LIMIT 1", branch)
	if len(known) > 0 || !strings.HasPrefix(branch, "bridge") {
		return fault.New("branch_exists", "the other computer chose the branch %q, which is not a new one of the bridge's", branch)
	}
	return err
}

// List returns the open builds and the latest finished ones, oldest first.
func (b *Builds) List(finished int) ([]Build, error) { return List(b.DB, b.Site, finished) }

// End ends a build's run, with code as its result's. Its report follows.
func (b *Builds) End(id int64, code string) error {
	if b.Runs.End(code, func(run runs.Info) bool { return run.Build == id }) == 0 {
		return ErrNotOpen
	}
	return nil
}

// Needs returns the events that asked for the open builds, whose messages carry their buttons.
func (b *Builds) Needs() (events []int64, _ error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, r := range b.open {
		events = append(events, r.Event)
	}
	return events, nil
}

// Prune forgets the builds that finished before a time, and leaves their branches. The latest stays, so that no
// number is used twice. It also removes the git-ignored files that builds left, once those have expired.
func (b *Builds) Prune(before time.Time) error {
	return errors.Join(worktree.ExpireIgnored(b.Paths.Worktrees()),
		b.DB.Do(store.Exec("DELETE FROM builds WHERE finished < ? AND id < (SELECT max(id) FROM builds)", before.UnixMilli())))
}
