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
	return r.replace(job, key, Conversation{})
}

// Adopt makes a conversation go on from a copy of a session that was held in dir.
func (r *Runs) Adopt(job *inbox.Job, key, session, dir string) error {
	now := time.Now().Round(0)
	_, err := r.replace(job, key, Conversation{Session: session, Dir: dir, Began: now, Last: now, Borrowed: true})
	return err
}

// replace holds the conversation's lane, since a run that was just stopped may still be writing.
func (r *Runs) replace(job *inbox.Job, key string, next Conversation) (*Conversation, error) {
	if slices.ContainsFunc(r.List(), func(run Info) bool { return run.Lane == key }) {
		return nil, ErrBusy
	}
	t := r.enter(job, Request{Lane: key, chore: true})
	defer r.leave(t)
	if r.wait(t, func(string) {}); !job.Enter(inbox.Acting) || t.ctx.Err() != nil {
		return nil, ErrBusy
	}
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
