package sessions

import (
	"context"
	"slices"
	"time"

	"bridge/host/chat"
	"bridge/host/chat/inbox"
	"bridge/host/store"
)

// maxKept is how many messages may wait for one session.
const maxKept = 1000

// Deliver keeps text, which stands for the job's message, until one of the session's listens has printed it.
func (h *Hub) Deliver(job *inbox.Job, name, text string) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	s := h.sessions[keyOf(name)]
	switch {
	case s == nil:
		return errUnknown
	case s.kept >= maxKept:
		return errFull
	}
	var added bool
	job.Defer(func(tx *store.Tx) (err error) {
		const query = "INSERT INTO session_messages VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING id"
		added, err = tx.Get(query, store.Args{job.ID, keyOf(name), job.Chat, job.Thread, text}, new(int64))
		return err
	}, h.locked(func() {
		if added {
			s.kept++
		}
		s.wake()
	}))
	return nil
}

// Hold keeps later messages from reaching a session until the job has ended.
func (h *Hub) Hold(job *inbox.Job, name string) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	s := h.sessions[keyOf(name)]
	if s == nil {
		return errUnknown
	}
	s.held = append(s.held, job.ID)
	release := h.locked(func() {
		s.held = slices.DeleteFunc(s.held, func(id int64) bool { return id == job.ID })
		s.wake()
	})
	context.AfterFunc(job.Context(), func() {
		if !h.Inbox.Stopping() {
			h.DB.Queue(store.All(), release) // behind what the job wrote
		}
	})
	return nil
}

// lend gives a listen the session's oldest message, which stays stored until Taken. One listen has a message at a time.
func (h *Hub) lend(w *wait) (*Reply, error) {
	s := w.session
	if s.kept == 0 || slices.ContainsFunc(s.waits, func(other *wait) bool { return other != w && other.message != 0 }) {
		return nil, nil
	}
	var r Reply
	const query = "SELECT id, chat, thread, text FROM session_messages WHERE session = ? ORDER BY id LIMIT 1"
	found, err := h.DB.Get(query, store.Args{w.Key}, &r.Message, &r.Place.Chat, &r.Place.Thread, &r.Text)
	if !found || len(s.held) > 0 && slices.Min(s.held) < r.Message {
		return nil, err
	}
	w.message = r.Message
	s.beginWork(time.Now())
	return w.reply(r), nil
}

// Kept is a message that waits for a session's listen.
type Kept struct {
	ID      int64  `json:"id" doc:"The message's id."`
	Session string `json:"session" doc:"The session's name, in lower case."`
}

// Original finds an earlier version of an edited message among those that are kept, or returns nil.
func (h *Hub) Original(edit *chat.Message) (*Kept, error) {
	if err := h.DB.CatchUp(); err != nil {
		return nil, err
	}
	versions, err := inbox.Find(h.DB, inbox.Versions(edit.Chat, edit.MessageID), -1)
	for _, version := range versions {
		kept := Kept{ID: version.ID}
		if found, _ := h.DB.Get("SELECT session FROM session_messages WHERE id = ? AND session != ''", store.Args{kept.ID}, &kept.Session); found {
			return &kept, nil
		}
	}
	return nil, err
}

// Withdraw takes back a message that is kept for a session, and reports false if a listen has had it.
func (h *Hub) Withdraw(job *inbox.Job, name string, id int64) (bool, error) {
	if err := h.DB.CatchUp(); err != nil {
		return false, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	s := h.sessions[keyOf(name)]
	if s == nil || slices.ContainsFunc(s.waits, func(w *wait) bool { return w.message == id }) {
		return false, nil
	}
	kept, err := h.DB.Get("SELECT 1 FROM session_messages WHERE id = ? AND session = ?", store.Args{id, s.key()}, new(int))
	if !kept {
		return false, err
	}
	// No listen may take it between now and the commit.
	const everything = 0
	s.held = append(s.held, everything)
	var deleted bool
	job.Defer(deleteMessage(s.key(), id, &deleted), h.locked(func() {
		at := slices.Index(s.held, everything)
		if s.held = slices.Delete(s.held, at, at+1); deleted {
			s.kept--
		}
		s.wake()
	}))
	return true, nil
}

// deleteMessage is the write that drops a kept message, and tells whether it was still there.
func deleteMessage(session string, id int64, deleted *bool) store.Write {
	return func(tx *store.Tx) (err error) {
		*deleted, err = tx.Get("DELETE FROM session_messages WHERE id = ? AND session = ? RETURNING id", store.Args{id, session}, new(int64))
		return err
	}
}
