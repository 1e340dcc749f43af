package builds

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"bridge/host/agent"
	"bridge/host/atomicfile"
	"bridge/host/proc"
	"bridge/host/runs"
	"bridge/host/worktree"
)

// ErrNotOpen means that no such build is running or waiting.
var ErrNotOpen = errors.New("no such build is running or waiting")

const (
	orderFile  = "order.json"
	statusFile = "status.json"
	stopFile   = "stop.json"
)

// order is all that a build's process needs. It never reads the bridge's settings, which hold the token.
type order struct {
	Brief
	Worktree   worktree.Worktree
	Reopen     bool   // the branch is there already
	Resume     string // the session that made it
	Claude     string
	Directives string
	RunKey     string
	Files      string // for its attachments
}

// status is how far a build's process has come.
type status struct {
	Session  string
	Doing    *agent.Event
	Asking   int // the number of the open request, or 0
	Request  agent.Request
	Deadline time.Time
	Run      *runs.Result
	Limits   []agent.Limit
	Work     *worktree.Result
	Finished time.Time
}

// folder holds the files of an open build.
type folder string

func foldersIn(state string) string { return filepath.Join(state, "builds") }

func folderOf(state string, id int64) folder {
	return folder(filepath.Join(foldersIn(state), strconv.FormatInt(id, 10)))
}

func answerFile(number int) string { return fmt.Sprintf("answer-%d.json", number) }

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

// lock is held by whoever works on the build's worktree.
func (f folder) lock() *flock.Flock { return flock.New(f.path("lock")) }

func (f folder) registry() *proc.Registry { return proc.NewRegistry(f.path("processes")) }

func (f folder) has(name string) bool {
	_, err := os.Stat(f.path(name))
	return !errors.Is(err, fs.ErrNotExist)
}

func (f folder) read(name string, value any) error {
	data, err := os.ReadFile(f.path(name))
	if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}

func (f folder) write(name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return atomicfile.Write(f.path(name), data)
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

func (f folder) stop(code string) error {
	switch {
	case !f.has(".") || !f.status().Finished.IsZero():
		return ErrNotOpen
	case f.has(stopFile):
		return nil
	}
	return f.write(stopFile, code)
}

// Cancel asks a build to stop, and does not wait for it. It needs no daemon.
func Cancel(state string, id int64) error { return folderOf(state, id).stop(agent.CodeStopped) }

// wrapUp ends what is left of the build's processes, commits its work and removes its worktree.
func (f folder) wrapUp(ctx context.Context, w worktree.Worktree, message string, s *status) {
	f.registry().Sweep()
	work, err := w.Finish(ctx, message)
	if err != nil {
		work.Code, work.Problem = worktree.Code(err), err.Error()
	}
	s.Run.Session = cmp.Or(s.Run.Session, s.Session)
	s.Work, s.Finished, s.Asking = &work, time.Now(), 0
}
