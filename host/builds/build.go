// Package builds runs an agent in a git worktree, in a process of its own that outlives the daemon.
//
// The daemon and a build's process talk through files in the build's folder, so either may be down at any time.
// The daemon writes the order, answers and the wish to stop; the process writes its status.
package builds

import (
	"encoding/json"
	"slices"
	"time"

	"bridge/host/agent"
	"bridge/host/chat"
	"bridge/host/proc"
	"bridge/host/runs"
	"bridge/host/store"
	"bridge/host/worktree"
)

// The states of a build.
const (
	Waiting  = "waiting"
	Running  = "running"
	Finished = "finished"
)

// The events that a build causes.
const (
	ProgressEvent = "build_progress"
	RequestEvent  = "build_request"
	ClosedEvent   = "build_request_closed"
	FinishedEvent = "build_finished"
)

const (
	codeStale    = "stale"    // it waited too long to be started unasked
	codeReplaced = "replaced" // it was started again with more to go on
)

// Build is one task for an agent on one branch.
type Build struct {
	chat.Place
	ID       int64             `json:"id" doc:"Its number."`
	Event    int64             `json:"event" doc:"The id of the message or event that asked for it."`
	Project  string            `json:"project" doc:"The project's name."`
	Task     string            `json:"task" doc:"What it was asked to do."`
	After    int64             `json:"after,omitempty" doc:"The build whose branch it continues."`
	State    string            `json:"state" enum:"waiting,running,finished" doc:"How far it is."`
	Worktree worktree.Worktree `json:"worktree" doc:"Its branch and folder."`
	Queued   time.Time         `json:"queued" doc:"When it was asked for."`
	Started  time.Time         `json:"started,omitempty,omitzero" doc:"When it started."`
	Finished time.Time         `json:"finished,omitempty,omitzero" doc:"When it ended."`
	Doing    *agent.Event      `json:"doing,omitempty" doc:"Its latest tool call, while it runs."`
	Asking   int               `json:"asking,omitempty" doc:"The number of the request that it waits on."`
	Run      *runs.Result      `json:"run,omitempty" doc:"How the agent ended. Further codes are stale, for a build that waited too long, replaced, and those of bridge.worktree."`
	Work     *worktree.Result  `json:"work,omitempty" doc:"What is on the branch. Absent if it never started."`
}

// Request is something that a build's agent asks of the owner.
type Request struct {
	Build   Build         `json:"build" doc:"The build that asks."`
	Number  int           `json:"number" doc:"Which of its requests this is."`
	Request agent.Request `json:"request" doc:"What it asks."`
}

// Closed says that a request no longer waits.
type Closed struct {
	Build   int64 `json:"build" doc:"The build's number."`
	Number  int   `json:"number" doc:"Which of its requests it was."`
	Expired bool  `json:"expired" doc:"Its time ran out."`
}

// Answer decides a request.
type Answer struct {
	agent.Decision
	Shell bool `json:"shell,omitempty" doc:"With allow, lets this build run every shell command unasked."`
}

// Brief is what a build's agent is told, and its limits. A zero duration is no limit.
type Brief struct {
	Prompt, System, Model string
	Commit                string // the message for what the agent leaves uncommitted
	Denial                string // see agent.Input
	Unanswered            string // what the agent is told when a request expires
	Timeout, Stall        time.Duration
	AskTimeout            time.Duration
	MaxWait               time.Duration // how long the build may wait to start
}

// record is a build as it is stored.
type record struct {
	Build
	Brief    Brief
	Message  *chat.Message // what its agent gets from `bridge poll`
	Try      string        // the handling that asked for it: the same after a crash, and new for a retry
	RunKey   string
	Process  proc.ID
	Deadline time.Time // of the request that it waits on
}

func (r *record) save() store.Write {
	data, _ := json.Marshal(r) // plain data
	var finished any
	if r.State == Finished {
		finished = r.Finished.UnixMilli()
	}
	return store.Exec("UPDATE builds SET data = ?, finished = ? WHERE id = ?", data, finished, r.ID)
}

// brokeOff reports whether the build ended early, and not by anyone's wish.
func (r *record) brokeOff() bool {
	return r.State == Finished && !slices.Contains([]string{"", agent.CodeStopped, codeReplaced}, r.Run.Code)
}

func (r *record) info(owner int64) runs.Info {
	return runs.Info{
		Place: r.Place, From: owner, Event: r.Event, Route: "build", Lane: r.Worktree.Branch, Profile: agent.Build.Name,
		Queued: r.Queued, Started: r.Started,
	}
}

func load(db *store.DB, where string, args ...any) (records []*record, err error) {
	err = db.Each("SELECT data FROM builds WHERE "+where, args, func(scan func(...any) error) error {
		var data []byte
		if err := scan(&data); err != nil {
			return err
		}
		r := new(record)
		records = append(records, r)
		return json.Unmarshal(data, r)
	})
	return records, err
}

// List returns the open builds and the latest finished ones, oldest first. It needs no daemon: state is the folder
// that holds db.
func List(db *store.DB, state string, finished int) ([]Build, error) {
	records, err := load(db, `id IN (SELECT id FROM builds WHERE finished IS NULL UNION ALL
		SELECT * FROM (SELECT id FROM builds WHERE finished IS NOT NULL ORDER BY id DESC LIMIT ?)) ORDER BY id`, finished)
	list := []Build{}
	for _, r := range records {
		if r.State == Running {
			r.show(folderOf(state, r.ID).status())
		}
		list = append(list, r.Build)
	}
	return list, err
}

// show adds what the build's process has said of itself.
func (b *Build) show(s status) {
	b.Doing, b.Asking = s.Doing, s.Asking
	if !s.Finished.IsZero() {
		b.State, b.Finished, b.Run, b.Work, b.Doing, b.Asking = Finished, s.Finished, s.Run, s.Work, nil, 0
		b.Run.Seconds = s.Finished.Sub(b.Started).Seconds()
	}
}
