package runs

import (
	"cmp"
	"os"
	"slices"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/snapshot"
	"bridge/host/chat/inbox"
	"bridge/host/store"
)

const conversations store.Space = "conversation"

// Limits say when a conversation is too old to resume. Zero means no limit.
type Limits struct {
	Idle, Age time.Duration
	Turns     int
}

// Conversation is a thread of turns in one of the agent's sessions.
type Conversation struct {
	Session string    `json:"session" doc:"The agent's session id."`
	Dir     string    `json:"dir" doc:"The folder that it runs in."`
	Model   string    `json:"model" doc:"The model that answered last."`
	Began   time.Time `json:"began" doc:"When it began."`
	Last    time.Time `json:"last" doc:"When its latest turn ended."`
	Turns   int       `json:"turns" doc:"How many turns it has had."`
	Context int       `json:"context,omitempty" doc:"How full the model's context is, in percent."`
	// Borrowed keeps the next turn from writing to a session that a terminal may have open.
	Borrowed bool `json:"borrowed,omitempty" doc:"The session is a terminal's, so the next turn goes on in a copy."`

	CopyOf   string `json:"copy_of,omitempty" doc:"The terminal's session that it went on from."`
	Reopened bool   `json:"reopened,omitempty" doc:"It had ended once, and its age and turns count from its reopening."`
	Planning bool   `json:"planning,omitempty" doc:"Its turns change nothing until the owner has approved a plan."`
	Note     string `json:"note,omitempty" doc:"What the agent is told with its next prompt."`
	Left     string `json:"left,omitempty" doc:"The session of the engine that had it before, until the new one has answered."`
	Label
}

// moveTo records the session that a turn wrote to, if there was one.
func (c *Conversation) moveTo(session string) {
	if session != "" {
		if c.Borrowed && session != c.Session {
			c.CopyOf = c.Session
		}
		c.Session, c.Borrowed = session, false
	}
}

// conversation's stored fields are guarded by Runs.mu.
type conversation struct {
	Conversation
	// Where in the line of events it ends. Messages that were sent before /new still belong to the old session.
	Resets []int64 `json:"resets,omitempty"`
	Files  string  `json:"files,omitempty"` // the folder of its attachments, which outlasts each process
	Lost   bool    `json:"lost,omitempty"`  // its history is gone, and no answer has said so yet

	key    string // empty when it is never resumed
	grants agent.Grants
	edits  *snapshot.Recording // of its latest turn, while background work goes on from that
}

// lookUp loads a conversation on first use. The caller holds r.mu.
func (r *Runs) lookUp(key string) *conversation {
	c := r.conversations[key]
	if c != nil {
		return c
	}
	c = &conversation{key: key}
	if key != "" {
		if _, err := conversations.Get(r.DB, key, c); err != nil {
			r.Log.Error("cannot read a conversation, so it starts afresh", "conversation", key, "error", err)
		}
		r.conversations[key] = c
	}
	return c
}

// conversationFor returns the conversation for a turn: the one that it reopens, or else the current one, begun afresh if
// it has ended.
func (r *Runs) conversationFor(job *inbox.Job, req Request) *conversation {
	var old *Conversation
	if req.Reopen != "" && !req.Listen {
		old = r.reopened(req.Conversation, req.Reopen)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	c, now := r.lookUp(req.Conversation), time.Now().Round(0)
	if req.Listen {
		return c
	}
	due := len(c.Resets)
	c.Resets = slices.DeleteFunc(c.Resets, func(seq int64) bool { return seq <= job.Seq })
	reset := len(c.Resets) < due
	ended, left := reset || c.Session == "" || c.Dir != req.Dir || c.past(req.Resume, now), c.Left
	if ended {
		left = ""
	} else if (req.computer() == "" || req.Choice.Name != "") && !r.Engine.Has(req.Choice, c.Session) {
		ended, left = true, cmp.Or(left, c.Session)
	}
	if retriedAfresh := reset && job.Round() > 0; old != nil && !retriedAfresh && (ended || old.Session != c.Session) {
		c.Conversation, c.Dir = *old, req.Dir
		c.grants.Clear()
	} else if ended {
		if c.Conversation = (Conversation{Dir: req.Dir, Began: now, Last: now, Left: left}); req.Borrow != "" && !reset {
			c.Session, c.Borrowed = req.Borrow, true
		}
		c.grants.Clear()
	}
	if c.Planning = c.Planning || req.Plan; req.Title != "" {
		c.Label = Label{Title: cmp.Or(c.Title, req.Title), About: req.About, Place: job.Place, User: job.Sender()}
	}
	// The owner's grants were given for the owner's own requests.
	if !job.ByOwner() {
		c.grants.Clear()
	}
	return c
}

func (c *Conversation) past(limits Limits, now time.Time) bool {
	return limits.Idle > 0 && now.Sub(c.Last) >= limits.Idle ||
		limits.Age > 0 && now.Sub(c.Began) >= limits.Age ||
		limits.Turns > 0 && c.Turns >= limits.Turns
}

func (c *conversation) snapshot(r *Runs) (_ Conversation, files string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return c.Conversation, c.Files
}

// useFiles records the folder of the conversation's attachments, and removes that of the conversation before.
func (r *Runs) useFiles(c *conversation, files string) {
	r.mu.Lock()
	old := c.Files
	c.Files = files
	r.mu.Unlock()
	if old != files && old != "" {
		_ = os.RemoveAll(old) // whatever is left goes with retention
	}
}

// edit changes a conversation under the lock, and stores it.
func (r *Runs) edit(c *conversation, change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	if c.key != "" {
		r.DB.Soon(store.All(conversations.Set(c.key, c), c.chronicle(c.key)))
	}
}

// forget drops a session that is gone.
func (r *Runs) forget(c *conversation) {
	r.edit(c, func() {
		now := time.Now().Round(0)
		r.DB.Soon(history.Set(pastKey(c.key, c.Session), nil))
		c.Lost = c.Turns > 0 || c.Borrowed || c.Reopened
		c.Conversation = Conversation{Dir: c.Dir, Began: now, Last: now, Planning: c.Planning, Label: c.Label}
	})
	c.grants.Clear()
}

func (r *Runs) advance(c *conversation, result *Result, listened bool) {
	r.edit(c, func() {
		c.moveTo(result.Session)
		c.Last = time.Now().Round(0)
		if result.Code == "" && !listened {
			c.Context = result.Context
			result.Reset, c.Lost = c.Lost, false
			result.Switched, c.Left = c.Left != "", ""
			c.Turns, c.Model = c.Turns+1, cmp.Or(result.Model, c.Model)
		}
	})
}

// Conversation returns the conversation that the next turn would resume, or nil.
func (r *Runs) Conversation(key string, limits Limits) *Conversation {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := r.lookUp(key)
	if c.Session == "" || len(c.Resets) > 0 || c.past(limits, time.Now()) {
		return nil
	}
	return new(c.Conversation)
}

// StopPlanning lets a conversation's later turns act without a plan.
func (r *Runs) StopPlanning(key string) {
	r.amend(key, "", func(c *Conversation) { c.Planning = false })
}

// Reset ends a conversation for every event from seq on.
func (r *Runs) Reset(key string, seq int64) {
	r.mu.Lock()
	c := r.lookUp(key)
	r.mu.Unlock()
	r.edit(c, func() { c.Resets = append(c.Resets, seq) })
}
