// Package questions keeps everything that is put to a person in one table, so that any of it outlives a restart: a
// handler's question, an agent's request, `bridge ask` and a terminal's prompt. The scripts show them.
//
// A question has a key, which is the same when its asker comes back after a restart.
package questions

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"bridge/host/chat/inbox"
	"bridge/host/store"
	"bridge/host/sys/fault"
	"bridge/host/sys/wake"
)

// Why a question is closed. Each but the first is also the code with which a wait for it fails.
const (
	Answered  = "answered"
	Timeout   = "timeout"
	Withdrawn = "withdrawn"
	Refused   = "refused" // by Telegram
)

// maxAnswers bounds the answers to a question that takes several.
const maxAnswers = 1000

var errStopping = fault.New(Withdrawn, "the bridge is stopping")

// Question is one row of the table.
type Question struct {
	Key     string
	Event   int64             // whose handler put it
	Sent    int64             // the outbox's id for the message that shows it
	Awaited bool              // that handler waits for the answer itself
	About   json.RawMessage   `json:",omitempty"` // what is asked, if the scripts have yet to word it
	Answers []json.RawMessage `json:",omitempty"`
	Closed  string            `json:",omitempty"`
	Taken   bool              `json:",omitempty"` // the handler that waited has gone on
}

type entry struct {
	Question
	stored    int         // how many of the answers are on disk, and so may be acted on
	changed   wake.Signal // its asker's; nil until that has come back after a restart
	withdrawn []func()    // tells those who are deciding it that it is closed
}

// Board holds the questions. Its methods are safe for concurrent use.
type Board struct {
	db    *store.DB
	inbox *inbox.Inbox

	mu     sync.Mutex
	all    map[string]*entry
	latest Question // the last that a handler had its answer to
}

// Open loads the questions that an earlier process left.
func Open(db *store.DB, in *inbox.Inbox) (*Board, error) {
	b := &Board{db: db, inbox: in, all: map[string]*entry{}}
	stored, err := store.Records[Question](db, "SELECT record FROM questions")
	unfinished, again := in.Needs()
	if err = errors.Join(err, again); err != nil {
		return nil, err
	}
	for _, q := range stored {
		b.all[q.Key] = &entry{Question: q, stored: len(q.Answers)}
	}
	// A handler that was waiting gets its earlier answers again. One that had gone on to act on them asks afresh,
	// or a crash would repeat what it did with nobody's say.
	for _, q := range stored {
		waiting := slices.ContainsFunc(stored, func(other Question) bool { return other.Awaited && other.Event == q.Event && !other.Taken })
		if q.Awaited && (!waiting || !slices.Contains(unfinished, q.Event)) {
			db.Queue(b.Forget(q.Key), nil)
		}
	}
	return b, nil
}

func (e *entry) save() store.Write {
	return store.Exec("INSERT OR REPLACE INTO questions VALUES (?, ?)", e.Key, store.Encode(e.Question))
}

// update cannot bring back a question that has been forgotten since.
func (e *entry) update() store.Write {
	return store.Exec("UPDATE questions SET record = ? WHERE key = ?", store.Encode(e.Question), e.Key)
}

// Put adds a question, or takes up the one with its key, and returns the write that stores it. changed is sent
// whenever the question has a new answer or closes.
func (b *Board) Put(q Question, changed wake.Signal) store.Write {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.all[q.Key] == nil {
		b.all[q.Key] = &entry{Question: q}
	}
	b.all[q.Key].changed = changed
	return b.all[q.Key].save()
}

// Forget closes a question, and returns the write that removes it.
func (b *Board) Forget(key string) store.Write {
	b.mu.Lock()
	defer b.mu.Unlock()
	if e := b.all[key]; e != nil {
		e.close(Withdrawn)
		if delete(b.all, key); e.Awaited && e.Closed == Answered {
			b.latest = e.Question
		}
	}
	return store.Exec("DELETE FROM questions WHERE key = ?", key)
}

// Get returns the question with a key, or else one with no key. It has only the answers that are on disk.
func (b *Board) Get(key string) (q Question) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if e := b.all[key]; e != nil {
		q = e.Question
		q.Answers = q.Answers[:e.stored]
	}
	return q
}

// Find returns the keys of the questions that match. It calls match with the board locked.
func (b *Board) Find(match func(Question) bool) (keys []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for key, e := range b.all {
		if match(e.Question) {
			keys = append(keys, key)
		}
	}
	return keys
}

// IsOpen reports whether it takes an answer.
func (q Question) IsOpen() bool { return q.Key != "" && q.Closed == "" }

// change calls f for an open question, or fails with the code answered or closed.
func (b *Board) change(key string, f func(*entry)) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := b.all[key]; {
	case e != nil && e.Closed == Answered:
		return fault.New(Answered, "the question has its answer")
	case e == nil || e.Closed != "" || len(e.Answers) >= maxAnswers:
		return fault.New("closed", "the question is no longer open")
	default:
		f(e)
		return nil
	}
}

// Shown records the message with which a job has put a question.
func (b *Board) Shown(job *inbox.Job, key string, sent int64) error {
	return b.change(key, func(e *entry) {
		e.Event, e.Sent = job.ID, sent
		job.Defer(e.update(), nil)
	})
}

// Answer closes a question at once, unless more answers may follow. Its asker hears of that when the job's work is
// committed, so a crash keeps both or neither.
func (b *Board) Answer(job *inbox.Job, key string, value json.RawMessage, more bool) error {
	return b.change(key, func(e *entry) {
		if e.Answers = append(e.Answers, value); !more {
			e.Closed = Answered
		}
		count := len(e.Answers)
		job.Defer(e.update(), func() {
			b.mu.Lock()
			defer b.mu.Unlock()
			e.stored = max(e.stored, count)
			e.changed.Send()
		})
	})
}

// Repeats reports whether value is a double tap: the answer that a message has just had, though its handler has ended.
func (b *Board) Repeats(sent int64, value json.RawMessage) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.latest.Sent == sent && slices.ContainsFunc(b.latest.Answers, func(had json.RawMessage) bool { return bytes.Equal(had, value) })
}

// Close ends a question with no answer, unless it has one.
func (b *Board) Close(key, why string) {
	_ = b.change(key, func(e *entry) { // an answer that came first counts
		e.close(why)
		b.db.Queue(e.update(), nil)
	})
}

func (e *entry) close(why string) {
	if e.Closed == "" {
		e.Closed = why
	}
	e.changed.Send()
	for _, tell := range e.withdrawn {
		tell()
	}
}

// Wait returns a question's n-th answer, counted from 0. When ctx ends the question closes, as Timeout if that is the
// code of the cause. It stays open for the next start if it is the daemon that ends.
func (b *Board) Wait(ctx context.Context, key string, n int) (json.RawMessage, error) {
	for done := ctx.Done(); ; {
		b.mu.Lock()
		e := *cmp.Or(b.all[key], &entry{Question: Question{Closed: Withdrawn}})
		b.mu.Unlock()
		switch {
		case n < e.stored:
			return e.Answers[n], nil
		case e.Closed != "" && n >= len(e.Answers):
			return nil, fault.New(e.Closed, "the question closed with no answer: %s", e.Closed)
		}
		select {
		case <-e.changed:
		case <-b.inbox.Context().Done():
			return nil, errStopping
		case <-done:
			why := Withdrawn
			if done = nil; fault.Code(context.Cause(ctx)) == Timeout {
				why = Timeout
			}
			if !b.inbox.Stopping() {
				b.Close(key, why)
			}
		}
	}
}

// Take records that a handler goes on from a question, if it is closed and the handler has seen all its answers.
// It returns once that is on disk.
func (b *Board) Take(key string, seen int) error {
	b.mu.Lock()
	e := b.all[key]
	if e == nil || e.Closed == "" || seen < len(e.Answers) {
		b.mu.Unlock()
		return nil
	}
	e.Taken = true
	write := e.update()
	b.mu.Unlock()
	return b.db.Do(write)
}

// Needs returns the events whose messages show a question, for retention to keep.
func (b *Board) Needs() (events []int64, _ error) {
	b.Find(func(q Question) bool {
		events = append(events, q.Event)
		return false
	})
	return events, nil
}
