package runs

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	"bridge/host/chat"
	"bridge/host/chat/inbox"
	"bridge/host/store"
	"bridge/host/sys/fault"
)

// history holds each session of a conversation that has a title, as it was after its latest turn.
const history store.Space = "history"

// Label is what lists a conversation in the history.
type Label struct {
	Title string          `json:"title,omitempty" doc:"The title that its first turn gave."`
	About json.RawMessage `json:"about,omitempty" doc:"The data that its latest turn gave with a title."`
	User  int64           `json:"user,omitempty" doc:"Whose turn that was."`
	chat.Place
}

func pastKey(conversation, session string) string { return conversation + "\n" + session }

// chronicle is the write that keeps the history up to date with c.
func (c *Conversation) chronicle(key string) store.Write {
	if c.Session == "" || c.Title == "" {
		return store.All()
	}
	return history.Set(pastKey(key, c.Session), c)
}

// chronicled returns the sessions whose keys start with prefix, latest first.
func (r *Runs) chronicled(prefix string) ([]Conversation, error) {
	if err := r.DB.CatchUp(); err != nil {
		return nil, err
	}
	keys, err := history.Keys(r.DB, prefix)
	all := make([]Conversation, len(keys))
	for i := 0; i < len(keys) && err == nil; i++ {
		_, err = history.Get(r.DB, keys[i], &all[i])
	}
	slices.SortStableFunc(all, func(a, b Conversation) int { return b.Last.Compare(a.Last) })
	return all, err
}

// History lists the conversations that a job's user has had in its chat or topic, latest first.
func (r *Runs) History(job *inbox.Job) ([]Conversation, error) {
	all, err := r.chronicled("")
	copied := map[string]bool{}
	for _, c := range all {
		copied[c.CopyOf] = true
	}
	return slices.DeleteFunc(all, func(c Conversation) bool {
		return c.Place != job.Place || c.User != job.Sender() || copied[c.Session]
	}), err
}

// reopened returns an earlier session of a conversation, ready for more turns. It returns nil for a session that the
// conversation never had, so nobody reaches another user's.
func (r *Runs) reopened(key, session string) *Conversation {
	var found Conversation
	r.locked(func() { found = r.lookUp(key).Conversation })
	if found.Session != session {
		var err error
		if found, err = r.earlierSession(key, session); err != nil {
			r.Log.Error("cannot read the history, so a conversation is not reopened", "error", err)
		}
	}
	if found.Session == "" {
		return nil
	}
	now := time.Now().Round(0)
	found.Began, found.Last, found.Turns, found.Reopened = now, now, 0, true
	return &found
}

func (r *Runs) earlierSession(key, session string) (found Conversation, err error) {
	all, err := r.chronicled(pastKey(key, ""))
	if err != nil {
		return found, err
	}
	for _, c := range slices.Backward(all) { // a copy comes after its original, and has all that was said since
		if c.Session == session || c.CopyOf == session {
			found, session = c, c.Session
		}
	}
	if found.Session == "" { // its runs are kept for longer, but do not tell whether a terminal has it
		found.Borrowed, err = r.DB.Get("SELECT session FROM runs WHERE lane = ? AND session = ?", store.Args{key, session}, &found.Session)
	}
	return found, err
}

// Reopen makes an earlier session of a conversation its current one.
func (r *Runs) Reopen(job *inbox.Job, key, session string) error {
	old := r.reopened(key, session)
	if old == nil || old.Dir == "" {
		return fault.New("gone", "that conversation is no longer kept")
	}
	_, err := r.replace(job, key, *old)
	return err
}

// amend changes one session of a conversation, current or not. With no session it is the current one.
func (r *Runs) amend(key, session string, change func(*Conversation)) {
	r.mu.Lock()
	c := r.lookUp(key)
	current := session == "" || session == c.Session || session == c.CopyOf
	r.mu.Unlock()
	if current {
		r.edit(c, func() { change(&c.Conversation) })
		return
	}
	all, err := r.chronicled(pastKey(key, session))
	if err != nil {
		r.Log.Error("cannot read the history", "error", err)
	} else if i := slices.IndexFunc(all, func(c Conversation) bool { return c.Session == session }); i >= 0 {
		change(&all[i])
		r.DB.Soon(all[i].chronicle(key))
	}
}

// PruneHistory forgets the sessions that have had no turn since a time.
func (r *Runs) PruneHistory(before time.Time) error {
	keys, err := history.Keys(r.DB, "")
	var writes []store.Write
	for _, key := range keys {
		var c Conversation
		if found, _ := history.Get(r.DB, key, &c); found && c.Last.Before(before) { // what cannot be read now goes next time
			writes = append(writes, history.Set(key, nil))
		}
	}
	return errors.Join(err, r.DB.Do(store.All(writes...)))
}
