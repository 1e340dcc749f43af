// Package sessions connects the chat with agents and people that the bridge did not start. Client is their side:
// notify, ask, listen and reply. Hub is the daemon's, and keeps their names, waits and messages through a crash.
package sessions

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"bridge/host/agent/runs"
	"bridge/host/chat/inbox"
	"bridge/host/chat/outbox"
	"bridge/host/chat/questions"
	"bridge/host/store"
	"bridge/host/sys/backoff"
	"bridge/host/sys/wake"
)

// The events that a Hub posts.
const (
	NoticeEvent   = "session_notice"
	QuestionEvent = "session_question"
	EndedEvent    = "session_question_ended"
	JoinedEvent   = "session_joined"
)

const (
	// A wait with no connection is one whose command is printing its reply, or has yet to notice a restart.
	detachedCheck = time.Second
	detachedLimit = 2 * time.Minute
)

// Config is what a Hub works with.
type Config struct {
	DB        *store.DB
	Inbox     *inbox.Inbox
	Outbox    *outbox.Outbox
	Questions *questions.Board
	Runs      *runs.Runs
	// TakenFor is how long a message that was taken at the keyboard may wait for its reply.
	TakenFor func() time.Duration
	Tray     Tray
	// Away reports whether the owner is away from the keyboard. Only terminals need it.
	Away func(context.Context) bool
}

// Hub knows the sessions. Its memory is the truth, and every change is also queued for the database.
type Hub struct {
	Config
	detached wake.Signal // tells Run that there is something to watch

	mu       sync.Mutex
	sessions map[string]*session // by key
	waits    map[string]*wait
	taken    []*Taken // at the keyboard, oldest first
	used     time.Time
}

// Open loads what an earlier process left. Waits whose command is still running go on as if nothing had happened.
func Open(config Config) (*Hub, error) {
	h := &Hub{Config: config, detached: wake.New(), used: time.Now(), sessions: map[string]*session{}, waits: map[string]*wait{}}
	all, err := store.Records[*session](h.DB, "SELECT record FROM sessions")
	waits, waitsErr := store.Records[*wait](h.DB, "SELECT record FROM session_waits ORDER BY rowid")
	kept, keptErr := store.Column[string](h.DB, "SELECT session FROM session_messages")
	taken, takenErr := store.Records[*Taken](h.DB, "SELECT text FROM session_messages WHERE session = '' ORDER BY id")
	for _, s := range all {
		h.sessions[s.key()] = s
	}
	for _, key := range kept {
		if s := h.sessions[key]; s != nil {
			s.kept++
		}
	}
	for _, w := range waits {
		if w.session = h.sessions[w.Key]; w.session != nil {
			h.add(w)
			w.settled = w.Outcome != nil
			h.detach(w)
		}
	}
	h.taken = taken
	return h, errors.Join(err, waitsErr, keptErr, takenErr)
}

// Run ends the waits whose command has gone without a word, and reports what was taken at the keyboard and has no
// reply. It wakes only while there is one of those to watch.
func (h *Hub) Run(ctx context.Context) {
	for {
		for h.sweep() && backoff.Sleep(ctx, detachedCheck) {
		}
		select {
		case <-h.detached:
		case <-ctx.Done():
			return
		}
	}
}

// sweep reports whether there is more to watch.
func (h *Hub) sweep() (more bool) {
	paused := h.Runs.Paused()
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, w := range h.waits {
		switch {
		case w.left.IsZero():
		case h.isOffline(w.session.Computer):
			h.expireOffline(w)
		case w.isGone() || time.Since(w.left) > detachedLimit:
			h.abandon(w, Withdrawn)
		default:
			more = true
		}
	}
	for _, t := range h.unanswered() {
		if more = true; !paused || time.Since(t.At) >= h.TakenFor() {
			h.Inbox.Post(inbox.Event{Name: OverdueEvent, From: inbox.Owner, Place: t.Place, Data: t.Overdue, With: t.mark(overdue)})
		}
	}
	return more
}

// Used returns when a session last needed the daemon, which is now while one is live.
func (h *Hub) Used() time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	now := time.Now()
	if len(h.unanswered()) > 0 {
		return now
	}
	for _, s := range h.sessions {
		if len(s.waits) > 0 || s.state(now) != Away {
			return now
		}
	}
	return h.used
}

// Needs returns the messages that are kept for a session, or were taken and have no reply.
func (h *Hub) Needs() ([]int64, error) {
	return store.Column[int64](h.DB, "SELECT id FROM session_messages WHERE session != '' OR text ->> 'State' = ?", open)
}

// Prune forgets the sessions that were last seen before a time, unless a message is kept for them, and what was taken
// before it, unless its sender has yet to hear of it.
func (h *Hub) Prune(before time.Time) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range h.sessions {
		if len(s.waits) == 0 && s.kept == 0 && s.Seen.Before(before) {
			h.forget(s)
		}
	}
	h.taken = slices.DeleteFunc(h.taken, func(t *Taken) bool {
		old := t.State != open && t.At.Before(before)
		if old {
			h.DB.Queue(deleteMessage("", t.ID, new(bool)), nil)
		}
		return old
	})
	return nil
}

// locked returns f as a callback that takes the lock.
func (h *Hub) locked(f func()) func() {
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		f()
	}
}
