// Package builds runs an agent in a git worktree. A build is a run like any other, whose turn is taken in a process of
// its own that outlives the daemon.
package builds

import (
	"slices"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/runs"
	"bridge/host/agent/worktree"
	"bridge/host/chat"
	"bridge/host/store"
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
	DueEvent      = "build_due"
	FinishedEvent = "build_finished"
)

// Further codes that a build can end with.
const (
	CodeStale    = "stale"    // it waited too long to be started unasked
	codeReplaced = "replaced" // it was started again with more to go on
)

// Build is one task for an agent on one branch.
type Build struct {
	chat.Place
	Findings
	ID        int64             `json:"id" doc:"Its number."`
	Event     int64             `json:"event" doc:"The id of the message or event that asked for it."`
	Project   string            `json:"project" doc:"The project's name."`
	Task      string            `json:"task" doc:"What it was asked to do."`
	After     int64             `json:"after,omitempty" doc:"The build whose branch it continues."`
	State     string            `json:"state" enum:"waiting,running,finished" doc:"How far it is."`
	Worktree  worktree.Worktree `json:"worktree" doc:"Its branch and folder."`
	Queued    time.Time         `json:"queued" doc:"When it was asked for."`
	Started   time.Time         `json:"started,omitempty,omitzero" doc:"When it started."`
	Finished  time.Time         `json:"finished,omitempty,omitzero" doc:"When it ended."`
	Doing     *agent.Event      `json:"doing,omitempty" doc:"Its latest tool call, with its to-do list, while it runs."`
	Asking    int               `json:"asking,omitempty" doc:"The number of the request that it waits on."`
	Run       *runs.Result      `json:"run,omitempty" doc:"How the agent ended. Further codes are stale, for a build that waited too long, replaced, and those of bridge.worktree."`
	Work      *worktree.Result  `json:"work,omitempty" doc:"What is on the branch. Absent if it never started."`
	Fate      string            `json:"fate,omitempty" enum:"merged,pushed,discarded" doc:"What the owner has since done with its branch."`
	Unchanged bool              `json:"unchanged,omitempty" doc:"It is a follow-up that succeeded, and left the work and its check as they were."`
}

// Due is the data of DueEvent.
type Due struct {
	ID    string `json:"id" doc:"What agent.decide takes. A decision with a message refuses the build."`
	Build Build  `json:"build" doc:"The build."`
}

// Brief is what a build's agent is told, and its limits. A zero duration is no limit.
type Brief struct {
	Choice agent.Choice // of engine
	Recipe
	Prompt, System, Model string
	Effort                string
	Plan, Screen          bool // see agent.Input
	Steers                bool // see runs.Request, also for the next two
	Calls                 map[string]string
	Shown                 []string
	CutOff                string // see runs.Request
	Commit                string // the message for what the agent leaves uncommitted, unless it gives one
	Denial                string // see agent.Input
	Unanswered            string // what the agent is told when a request expires
	Timeout, Stall        time.Duration
	AskTimeout            time.Duration
	MaxWait               time.Duration // how long the build may wait to start
}

// record is a build as it is stored.
type record struct {
	Build
	Brief   Brief
	Message *chat.Message // what its agent gets from `bridge poll`
	Try     string        // the handling that asked for it: the same after a crash, and new for a retry
	RunKey  string
	Cut     *End `json:",omitempty"` // how far it had got when an outage cut it off
	Outages int  `json:",omitempty"` // how often that has happened
}

func (r *record) save() store.Write {
	var finished any
	if r.State == Finished {
		finished = r.Finished.UnixMilli()
	}
	return store.Exec("UPDATE builds SET data = ?, finished = ? WHERE id = ?", store.Encode(r), finished, r.ID)
}

// brokeOff reports whether the build ended early, and not by anyone's wish.
func (r *record) brokeOff() bool {
	return r.State == Finished && !slices.Contains([]string{"", agent.CodeStopped, codeReplaced, runs.CodeSteered}, r.Run.Code)
}

func load(db *store.DB, where string, args ...any) ([]*record, error) {
	return store.Records[*record](db, "SELECT data FROM builds WHERE "+where, args...)
}

// List returns the open builds and the latest finished ones, oldest first. It needs no daemon.
func List(db *store.DB, site Site, finished int) ([]Build, error) {
	records, err := load(db, `id IN (SELECT id FROM builds WHERE finished IS NULL UNION ALL
		SELECT * FROM (SELECT id FROM builds WHERE finished IS NOT NULL ORDER BY id DESC LIMIT ?)) ORDER BY id`, finished)
	list := []Build{}
	for _, r := range records {
		if r.State == Running {
			site.Show(&r.Build)
		}
		list = append(list, r.Build)
	}
	return list, err
}
