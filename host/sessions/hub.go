// Package sessions connects the chat with agents and scripts that the bridge did not start. Client is their side:
// notify, ask and listen. Hub is the daemon's, and keeps their names, waits and messages through a crash.
package sessions

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"bridge/host/backoff"
	"bridge/host/inbox"
	"bridge/host/store"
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
	// Life ends when the daemon stops, which is no end of any wait.
	Life  context.Context
	DB    *store.DB
	Inbox *inbox.Inbox
	// Delivered is the outbox's.
	Delivered func(ctx context.Context, event int64) error
	Now       func() time.Time
}

// Hub knows the sessions. Its memory is the truth, and every change is also queued for the database.
type Hub struct {
	Config
	detached chan struct{} // tells Run that a wait has lost its connection

	mu       sync.Mutex
	sessions map[string]*session // by key
	waits    map[string]*wait
	orphans  []*wait // those whose command died with the last daemon
	latest   delivery
	used     time.Time
}

// Open loads what an earlier process left. Waits whose command is still running go on as if nothing had happened.
func Open(config Config) (*Hub, error) {
	h := &Hub{
		Config: config, detached: make(chan struct{}, 1), used: config.Now(),
		sessions: map[string]*session{}, waits: map[string]*wait{},
	}
	return h, errors.Join(
		load(h.DB, "SELECT record FROM sessions", func(s *session) { h.sessions[s.key()] = s }),
		load(h.DB, "SELECT record FROM session_waits ORDER BY rowid", h.restore),
		h.DB.Each("SELECT session, count(*) FROM session_messages GROUP BY session", nil, func(scan func(...any) error) error {
			key, count := "", 0
			err := scan(&key, &count)
			if s := h.sessions[key]; s != nil {
				s.kept = count
			}
			return err
		}),
	)
}

func load[T any](db *store.DB, query string, add func(*T)) error {
	return db.Each(query, nil, func(scan func(...any) error) error {
		var data []byte
		record := new(T)
		err := errors.Join(scan(&data), json.Unmarshal(data, record))
		if err == nil {
			add(record)
		}
		return err
	})
}

// put is the write that stores a record as it is now.
func put(query, key string, record any) store.Write {
	data, _ := json.Marshal(record) // records are plain data
	return store.Exec(query, key, data)
}

func (h *Hub) restore(w *wait) {
	switch w.session = h.sessions[w.Key]; {
	case w.session == nil:
	case w.Process.Alive():
		h.add(w)
		w.settled = w.Outcome != nil
		h.detach(w)
	default:
		h.orphans = append(h.orphans, w)
	}
}

// Run ends the waits whose command has gone without a word. It wakes only while some wait has no connection.
func (h *Hub) Run(ctx context.Context) {
	h.mu.Lock()
	for _, w := range h.orphans {
		h.abandon(w, Withdrawn)
	}
	h.orphans = nil
	h.mu.Unlock()
	for {
		select {
		case <-h.detached:
		case <-ctx.Done():
			return
		}
		for backoff.Sleep(ctx, detachedCheck) && h.sweep() {
		}
	}
}

// sweep reports whether any wait is still detached.
func (h *Hub) sweep() (more bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, w := range h.waits {
		switch {
		case w.left.IsZero():
		case !w.Process.Alive() || h.Now().Sub(w.left) > detachedLimit:
			h.abandon(w, Withdrawn)
		default:
			more = true
		}
	}
	return more
}

// Used returns when a session last needed the daemon, which is now while one is live.
func (h *Hub) Used() time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	now := h.Now()
	for _, s := range h.sessions {
		if len(s.waits) > 0 || s.state(now) != Away {
			return now
		}
	}
	return h.used
}

// Prune forgets the sessions that were last seen before a time, unless a message is kept for them.
func (h *Hub) Prune(before time.Time) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range h.sessions {
		if len(s.waits) == 0 && s.kept == 0 && s.Seen.Before(before) {
			h.forget(s)
		}
	}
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

func signal(wake chan struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
