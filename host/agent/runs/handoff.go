package runs

import (
	"slices"
	"time"

	"bridge/host/chat/inbox"
	"bridge/host/sys/fault"
)

// ErrBusy means that a conversation has a run going or waiting.
var ErrBusy = fault.New("busy", "the conversation has a run going or waiting: let it finish, or stop it")

// Release ends a conversation and its process, so that someone else can write to its session.
// It returns what the conversation was, or nil if there was none.
func (r *Runs) Release(job *inbox.Job, key string) (*Conversation, error) {
	old, err := r.replace(job, key, Conversation{})
	if old != nil {
		r.amend(key, old.Session, func(c *Conversation) { c.Borrowed = true }) // in case it is reopened
	}
	return old, err
}

// Adopt makes a conversation go on from a copy of a session that was held in dir.
func (r *Runs) Adopt(job *inbox.Job, key, session, dir string) error {
	now := time.Now().Round(0)
	_, err := r.replace(job, key, Conversation{Session: session, Dir: dir, Began: now, Last: now, Borrowed: true})
	return err
}

// hold takes a lane, and perhaps a checkout, in which no run is going or waiting. It waits for one that was just
// stopped, since that may still be writing.
func (r *Runs) hold(job *inbox.Job, req Request) (release func(), err error) {
	var busy bool
	r.locked(func() {
		busy = slices.ContainsFunc(r.tickets, func(t *ticket) bool {
			return t.ctx.Err() == nil && !t.chore && (t.Lane == req.Lane || t.checkout != "" && t.checkout == req.checkout())
		})
	})
	if busy {
		return nil, ErrBusy
	}
	req.chore = true
	t := r.enter(job, req)
	if r.wait(t, func(string) {}); !job.Enter(inbox.Acting) || t.ctx.Err() != nil {
		r.leave(t)
		return nil, ErrBusy
	}
	return func() { r.leave(t) }, nil
}

// replace gives a conversation another session, and returns what it was.
func (r *Runs) replace(job *inbox.Job, key string, next Conversation) (*Conversation, error) {
	release, err := r.hold(job, Request{Lane: key})
	if err != nil {
		return nil, err
	}
	defer release()
	if w := r.pool.claim(key, nil); w != nil {
		r.pool.end(w)
	}
	old := r.Conversation(key, Limits{})
	r.mu.Lock()
	c := r.lookUp(key)
	r.mu.Unlock()
	c.grants.Clear()
	r.edit(c, func() { c.Conversation, c.Resets = next, nil })
	return old, nil
}
