package builds

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"bridge/host/agent"
	"bridge/host/agent/runs"
	"bridge/host/agent/worktree"
	"bridge/host/store"
	"bridge/host/sys/atomicfile"
	"bridge/host/sys/fault"
	"bridge/host/sys/proc"
	"bridge/host/sys/sandbox"
)

// ErrNotOpen means that no such build is running or waiting.
var ErrNotOpen = fault.New("gone", "no such build is running or waiting")

const (
	orderFile  = "order.json"
	statusFile = "status.json"
	stopFile   = "stop.json"
	errorFile  = "stderr.txt"
	steerFile  = "steering.json"
)

// Order is all that a build's process needs. It never reads the bridge's settings, which hold the token.
type Order struct {
	Brief
	Worktree   worktree.Worktree
	Reopen     bool              // the branch is there already
	Resume     string            // the session that made it
	Programs   map[string]string // of the engines
	Directives string
	RunKey     string
	Files      string // for its attachments
	Tools      []agent.Call
	Sandbox    *agent.Sandbox
	Granted    []agent.Grant
	Links      []string // those that the owner sent
	Earlier    Findings // of the build before it on the branch
	Outages    int      // how often a usage limit or an expired login has cut it off
}

// status is how far a build's process has come.
type status struct {
	Findings
	Process  proc.ID
	Session  string
	Said     string // the agent's latest report
	Message  string // and its latest message for the commit
	Doing    *agent.Event
	Asking   int // the number of the open request, or 0
	Request  agent.Request
	Deadline time.Time
	Run      *runs.Result
	Work     *worktree.Result
	Finished time.Time
}

// folder holds the files through which the daemon and a build's process talk, so that either may be down at any time.
// The daemon writes the order, answers, steering and the wish to stop; the process writes its status.
type folder string

func answerFile(number int) string { return fmt.Sprintf("answer-%d.json", number) }

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

// lock is held by whoever works on the build's worktree.
func (f folder) lock() *flock.Flock { return flock.New(f.path("lock")) }

func (f folder) registry() *proc.Registry { return proc.NewRegistry(f.path("processes")) }

// scratch returns the folder for the agent's own files. All builds of a branch have the same, since an agent that is resumed
// with other paths is told about its sandbox anew.
func (f folder) scratch(w worktree.Worktree) string {
	return filepath.Join(filepath.Dir(string(f))+"-agents", filepath.Base(w.Dir))
}

func (f folder) has(name string) bool {
	_, err := os.Stat(f.path(name))
	return !errors.Is(err, fs.ErrNotExist)
}

func (f folder) read(name string, value any) error { return atomicfile.ReadJSON(f.path(name), value) }

func (f folder) write(name string, value any) error {
	return atomicfile.Write(f.path(name), store.Encode(value))
}

func (f folder) status() (s status) {
	_ = f.read(statusFile, &s) // there is none at first
	return s
}

// stopCode returns why the build is to stop, or "".
func (f folder) stopCode() (code string) {
	_ = f.read(stopFile, &code)
	return code
}

// steering returns all that the owner has said to the build since it began.
func (f folder) steering() (all []agent.Message) {
	_ = f.read(steerFile, &all) // most builds have none
	return all
}

// steer adds to that. An earlier daemon may have added the same.
func (f folder) steer(messages []agent.Message) {
	for _, m := range messages {
		if all := f.steering(); !slices.ContainsFunc(all, func(known agent.Message) bool { return known.ID == m.ID }) {
			_ = f.write(steerFile, append(all, m)) // or else it gets a turn of its own
		}
	}
}

// wrapUp ends what is left of the build's processes, commits its work and removes its worktree.
func (f folder) wrapUp(ctx context.Context, home string, w worktree.Worktree, message string, s *status) {
	f.registry().Sweep()
	sandbox.Sweep(agent.LitterNotes(home)) // or its placeholders would be committed
	_ = os.RemoveAll(f.scratch(w))         // a process that was killed has left it
	work, err := w.Finish(ctx, cmp.Or(s.Message, message))
	if err != nil {
		work.Code, work.Problem = worktree.Code(err), err.Error()
	}
	s.settle(ctx, w, work)
	s.Run.Session = cmp.Or(s.Run.Session, s.Session)
	s.Work, s.Finished, s.Asking = &work, time.Now(), 0
}
