package sessions

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"bridge/host/store"
	"bridge/host/sys/proc"
)

// The states of a session. In all but the last it is live.
const (
	Listening = "listening"
	Busy      = "busy"    // it is between two listens
	Asking    = "asking"  // it waits only for answers
	Holding   = "holding" // it is the keyboard, and owes a reply
	Away      = "away"
)

const (
	// busyFor is how long a session may work in silence on a message that it took, and still count as live.
	busyFor = time.Hour
	// relaunch is how long an agent gets to start the next listen after one that brought nothing.
	relaunch = time.Minute
	// addressable is how long the name of a session that is away still means that session.
	addressable = 24 * time.Hour
	maxSessions = 1000
)

// Session is a session as scripts and reports see it.
type Session struct {
	Name      string    `json:"name" doc:"Its name, which no other session has in any case of letters."`
	Dir       string    `json:"dir,omitempty" doc:"The folder that it is named after."`
	Computer  string    `json:"computer,omitempty" doc:"The other computer that it is on."`
	State     string    `json:"state" enum:"listening,busy,asking,holding,away" doc:"busy is between two listens, asking waits only for answers, and holding is the keyboard while it owes a reply."`
	Untagged  bool      `json:"untagged,omitempty" doc:"It wants its messages sent without its name."`
	Recent    bool      `json:"recent" doc:"It is live, or was seen in the last 24 hours and has not been stopped since."`
	Since     time.Time `json:"since,omitempty,omitzero" doc:"When its present series of listens began."`
	Seen      time.Time `json:"seen" doc:"When one of its commands last began or ended."`
	Kept      int       `json:"kept" doc:"How many messages wait for it to listen."`
	Notice    int64     `json:"notice,omitempty" doc:"The id of the event of its latest notice."`
	Questions []Asked   `json:"questions" doc:"Its open questions, oldest first."`
}

// session is guarded by Hub.mu. Its exported fields are what is stored.
type session struct {
	Name     string    `json:"name"`
	Dir      string    `json:"dir,omitempty"`
	Untagged bool      `json:"untagged,omitempty"`
	Agent    proc.ID   `json:"agent,omitzero"`
	Since    time.Time `json:"since,omitzero"`
	Seen     time.Time `json:"seen"`
	Until    time.Time `json:"until,omitzero"` // it is expected to listen again by then
	Took     bool      `json:"took,omitempty"` // its last listen brought a message
	Stopped  bool      `json:"stopped,omitempty"`
	Computer string    `json:"computer,omitempty"`

	waits  []*wait
	kept   int
	notice int64
	spoke  time.Time // when it last sent a notice
	held   []int64   // messages on their way to it, which later ones may not overtake
}

func keyOf(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func (s *session) key() string { return keyOf(s.Name) }

func (s *session) save() store.Write {
	return store.Exec("INSERT OR REPLACE INTO sessions VALUES (?, ?)", s.key(), store.Encode(s))
}

func (s *session) wake() {
	for _, w := range s.waits {
		w.wake.Send()
	}
}

func (s *session) state(now time.Time) string {
	asks := slices.ContainsFunc(s.waits, (*wait).asks)
	switch {
	case slices.ContainsFunc(s.waits, (*wait).listens):
		return Listening
	case s.Took && len(s.waits) > 0, now.Before(s.Until) && (s.Agent.PID == 0 || s.Agent.Alive()):
		return Busy
	case asks:
		return Asking
	}
	return Away
}

// beginWork makes a session busy with a message that it took.
func (s *session) beginWork(now time.Time) { s.Took, s.Until = true, now.Add(busyFor) }

// touch notes a sign of life, which gives a session that is working on a message more time.
func (s *session) touch(now time.Time) {
	if s.Took = s.Took && s.state(now) != Away; s.Took {
		s.beginWork(now)
	}
	s.Seen = now
}

func (s *session) view(now time.Time) Session {
	v := Session{
		Name: s.Name, Dir: s.Dir, State: s.state(now), Untagged: s.Untagged, Since: s.Since, Seen: s.Seen, Kept: s.kept,
		Computer: s.Computer, Notice: s.notice, Questions: []Asked{},
	}
	v.Recent = v.State != Away || !s.Stopped && now.Sub(s.Seen) < addressable
	for _, w := range s.waits {
		if w.asks() {
			v.Questions = append(v.Questions, w.asked())
		}
	}
	return v
}

// List returns the live sessions by name, with their open questions.
func (h *Hub) List() []Session {
	h.mu.Lock()
	defer h.mu.Unlock()
	live, now := []Session{}, time.Now()
	for _, s := range h.sessions {
		if v := s.view(now); v.State != Away {
			live = append(live, v)
		}
	}
	if taken := h.unanswered(); len(taken) > 0 {
		live = append(live, Session{Name: Keyboard, State: Holding, Seen: taken[len(taken)-1].At, Kept: len(taken), Questions: []Asked{}})
	}
	slices.SortFunc(live, func(a, b Session) int { return cmp.Compare(keyOf(a.Name), keyOf(b.Name)) })
	return live
}

// Find returns the session with this name in any case of letters, live or not, or nil.
func (h *Hub) Find(name string) *Session {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s := h.sessions[keyOf(name)]; s != nil {
		return new(s.view(time.Now()))
	}
	return nil
}

// enter returns the caller's session, which it makes if need be. A folder whose name another one has gets a number.
func (h *Hub) enter(c Caller) *session {
	name := c.Name
	s := h.sessions[keyOf(name)]
	if s == nil || s.Dir != c.Dir {
		s = cmp.Or(h.inFolder(c.Dir), s)
	}
	for n := 2; s != nil && (s.Computer != c.Computer || s.Dir != c.Dir && s.Dir != "" && c.Dir != ""); n++ {
		name = fmt.Sprint(c.Name, "-", n)
		s = h.sessions[keyOf(name)]
	}
	if s == nil {
		h.makeRoom()
		s = &session{Name: name}
		h.sessions[s.key()] = s
	}
	h.used = time.Now()
	s.touch(h.used)
	s.Dir, s.Untagged, s.Computer = cmp.Or(s.Dir, c.Dir), c.Untagged, c.Computer
	return s
}

func (h *Hub) inFolder(dir string) *session {
	for _, s := range h.sessions {
		if dir != "" && s.Dir == dir {
			return s
		}
	}
	return nil
}

// makeRoom forgets the session that has been away longest with nothing kept, once there are too many.
func (h *Hub) makeRoom() {
	if len(h.sessions) < maxSessions {
		return
	}
	var oldest *session
	for _, s := range h.sessions {
		if len(s.waits) == 0 && s.kept == 0 && (oldest == nil || s.Seen.Before(oldest.Seen)) {
			oldest = s
		}
	}
	if oldest != nil {
		h.forget(oldest)
	}
}

func (h *Hub) forget(s *session) {
	delete(h.sessions, s.key())
	h.DB.Queue(store.All(
		store.Exec("DELETE FROM sessions WHERE key = ?", s.key()),
		store.Exec("DELETE FROM session_messages WHERE session = ?", s.key()),
	), nil)
}

// oneOtherIsLive reports whether s would be the second live session.
func (h *Hub) oneOtherIsLive(s *session) bool {
	others, now := 0, time.Now()
	for _, other := range h.sessions {
		if other != s && other.state(now) != Away {
			others++
		}
	}
	return others == 1
}
