package inbox

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"bridge/host/chat"
	"bridge/host/store"
	"bridge/host/sys/backoff"
	"bridge/host/sys/fault"
)

// Event is something for scripts to handle that did not come from Telegram. It is as durable as a message.
type Event struct {
	Name       string
	chat.Place // where replies go; the owner's chat by default
	// From is the user on whose behalf it happens, or Owner. An event without one has nobody's rights.
	From int64
	Key  string // if set, a second event with this key is dropped
	Data any    // encoded as JSON
	// With, if set, is committed in the same transaction, such as the removal of the timer that fired.
	With store.Write
}

// Owner, as an event's From, stands for the owner: the daemon itself, or something that they run on the computer.
const Owner = -1

// Post stores an event and queues it, without waiting.
func (in *Inbox) Post(e Event) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.resumed {
		in.post(e)
	} else {
		in.early = append(in.early, e) // or Resume would find its row, and queue it a second time
	}
}

func (in *Inbox) post(e Event) {
	it, write := in.prepare(e)
	in.DB.Queue(write, func() {
		if it.id != 0 {
			in.push(it)
		}
	})
}

// Deliver stores an event, and waits until it is handled and what its handler wrote is committed, even if an event
// with its key was stored before. When ctx ends first, the event is handled all the same.
func (in *Inbox) Deliver(ctx context.Context, e Event) (Record, error) {
	it, write := in.prepare(e)
	if err := in.DB.Do(write); err != nil {
		return Record{}, err
	}
	for it.id == 0 {
		if known, err := First(in.DB, ByKey(e.Key)); err != nil || !known.Done.IsZero() {
			return known, err
		} else if !backoff.Sleep(ctx, 20*time.Millisecond) {
			return known, ctx.Err()
		}
	}
	handled := make(chan struct{})
	it.done = func() { close(handled) }
	in.push(it)
	select {
	case <-handled:
		return First(in.DB, ByID(it.id))
	case <-ctx.Done():
		return Record{ID: it.id}, ctx.Err()
	}
}

func (in *Inbox) prepare(e Event) (*item, store.Write) {
	data, err := json.Marshal(e.Data)
	e.Chat = cmp.Or(e.Chat, in.Access.Home())
	it := in.newItem(e.Name, e.Place, data)
	if it.from = e.From; e.From == Owner {
		it.from = in.Access.Owner()
	}
	switch {
	case err != nil:
		return it, func(*store.Tx) error { return err }
	case e.With != nil:
		return it, store.All(it.insert(e.Key), e.With)
	}
	return it, it.insert(e.Key)
}

// ErrNotRetriable means that an id names nothing that has been handled.
var ErrNotRetriable = fault.New("gone", "that message is no longer stored, or is still being handled")

// Retry handles a finished event again, with the rest of its group, once by's work is committed.
// A route's name makes the router use that route.
func (in *Inbox) Retry(by *Job, id int64, route string) error {
	key := by.Key("retry")
	if done, err := in.DB.Get("SELECT 1 FROM inbox WHERE id = ? AND retried_by = ?", store.Args{id, key}, new(int)); done || err != nil {
		return err
	}
	items, err := load(in.DB, "WHERE (id = ?1 OR head = ?1 AND id > ?1) AND done IS NOT NULL ORDER BY id", id)
	if err != nil {
		return err
	}
	if len(items) == 0 {
		return ErrNotRetriable
	}
	if in.decode(items[0]) && items[0].message != nil && items[0].message.Edited {
		if superseded, err := in.superseded(items[0]); superseded || err != nil {
			return cmp.Or(err, fault.New("superseded", "that message has been edited again since"))
		}
	}
	writes := []store.Write{store.Exec("UPDATE inbox SET retried_by = ? WHERE id = ?", key, id)}
	for _, it := range items {
		it.seq, it.round, it.attempts, it.forced = in.nextSeq(), it.round+1, 0, route
		if !in.decode(it) {
			return ErrNotRetriable
		}
		in.arrive(it)
		writes = append(writes, it.requeue())
	}
	by.Defer(store.All(writes...), func() { in.push(items...) })
	return nil
}

func (it *item) requeue() store.Write {
	return store.Exec("UPDATE inbox SET done = NULL, error = '', attempts = 0, seq = ?, round = ?, failures = ?, forced = ? WHERE id = ?",
		it.seq, it.round, it.failures, it.forced, it.id)
}
