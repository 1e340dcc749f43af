package inbox

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"bridge/host/chat"
	"bridge/host/chat/outbox"
	"bridge/host/store"
)

// maxAttempts is how often an event may be started again after taking the process down with it.
const maxAttempts = 2

// Phase says how far a job has gone, and so whether a later message may still take its place.
type Phase int

// The phases, from most to least replaceable.
const (
	Waiting Phase = iota // for its run to start
	Begun                // its run has started, and used no tool
	Acting               // anything else
)

var errWithdrawn = errors.New("a later message took its place")

// Job is the handling of one event. It holds its chat's turn until it ends or yields.
// What it defers is committed with the mark that it is done, so a crash keeps both or neither.
// Only Context and the exported fields may be used from another goroutine.
type Job struct {
	chat.Place
	ID      int64
	Seq     int64 // orders it among all events
	Name    string
	Message *chat.Message   // for a message
	Press   *chat.Press     // for a press
	Data    json.RawMessage // for any other event
	Resumed bool            // an earlier process may have begun it
	GaveUp  bool            // it has been begun too often, and should only be reported

	// Continues is what the job's handler gave to Later, once that wait is over.
	Continues json.RawMessage

	Route, Why string // set by the handler, for the record
	Outcome    string // likewise: why its last run gave no answer

	in     *Inbox
	from   int64
	queue  *queue
	items  []*item
	ctx    context.Context
	cancel context.CancelCauseFunc
	ended  chan struct{}

	handler    context.Context
	endHandler context.CancelCauseFunc

	yielded   bool
	said      int
	seen      map[string]int
	writes    []store.Write
	committed []func()
	flushed   []func()
	next      json.RawMessage // see Later

	mu          sync.Mutex
	phase       Phase
	shelters    int
	exposed     time.Time
	parked, due bool
}

func (in *Inbox) newJob(q *queue, group []*item) *Job {
	head := group[0]
	j := &Job{
		Place: head.Place, ID: head.id, Seq: head.seq, Name: head.name, Press: head.press,
		Resumed: head.resumed, GaveUp: head.attempts >= maxAttempts,
		in: in, from: head.from, queue: q, items: group, ended: make(chan struct{}), phase: Acting, exposed: time.Now(),
	}
	if head.message != nil {
		j.Message = merge(group)
	} else if head.press == nil {
		j.Data = head.data
	}
	if l := head.later; l != nil && l.Parts == len(group) {
		j.Continues, j.Route, j.Why, j.seen = l.Data, l.Route, l.Why, l.Seen
	}
	j.ctx, j.cancel = context.WithCancelCause(in.ctx)
	j.handler, j.endHandler = context.WithCancelCause(j.ctx)
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.jobs[j] = struct{}{}; j.Message != nil {
		q.last, j.Message.Lead = j, q.lead.claims(j.Message)
	}
	return j
}

// Standin returns a job for work that goes on after the owner's event has been handled, such as a build. It is in no
// chat's queue, and what it defers is committed when it yields. number keeps its keys apart from those of the
// event's other work. Call end when the work is over.
func (in *Inbox) Standin(id, number int64, at chat.Place, message *chat.Message) (j *Job, end func()) {
	j = &Job{
		Place: at, ID: id, Seq: in.nextSeq(), Message: message,
		in: in, from: in.Access.Owner(), items: []*item{{round: -int(number)}}, yielded: true,
	}
	j.ctx, j.cancel = context.WithCancelCause(in.ctx)
	j.handler = j.ctx
	return j, func() {
		j.flush()
		j.cancel(nil)
	}
}

// Interrupted reports whether the daemon is stopping, so that the job will be handled again at the next start.
func (j *Job) Interrupted() bool { return j.in.Stopping() }

// Context ends when the job is abandoned, for a shutdown or a later message.
func (j *Job) Context() context.Context { return j.ctx }

// Sender returns the user whose message or press it is, or on whose behalf it happens, or else 0.
func (j *Job) Sender() int64 { return j.from }

// ByOwner reports whether the event is the owner's doing.
func (j *Job) ByOwner() bool { return j.in.Access.IsOwner(j.from) }

// May reports whether the event may reach something of the owner's. See access.Shareable.
func (j *Job) May(what string) bool { return j.in.Access.May(j.from, what) }

// Key names something lasting, such as a note or a timer: the n-th one with this content that this handling makes.
// Handling the event again after a crash, or retrying it after a failure, gives the same keys.
func (j *Job) Key(content string) string { return j.key(j.items[0].round-j.items[0].failures, content) }

// RowKey is Key for a reply or a run, which every retry makes anew.
func (j *Job) RowKey(content string) string { return j.key(j.items[0].round, content) }

// Round tells a retry of the event from its earlier handlings. It stays the same after a crash.
func (j *Job) Round() int { return j.items[0].round }

func (j *Job) key(round int, content string) string {
	digest := sha256.Sum256([]byte(content))
	key := fmt.Sprintf("%d.%d.%x", j.ID, round, digest[:8])
	if j.seen == nil {
		j.seen = map[string]int{}
	}
	j.seen[key]++
	return fmt.Sprint(key, ".", j.seen[key])
}

// Cause gives the outbox the key for something that the job says. See outbox.Author.
func (j *Job) Cause(content string) outbox.Cause {
	j.said++
	return outbox.Cause{Event: j.ID, From: j.from, Key: j.RowKey(content), Bot: j.items[0].bot, Resumed: j.Resumed, Awaited: j.Data == nil}
}

// Said returns how many messages, edits and reactions the job has made.
func (j *Job) Said() int { return j.said }

// Defer commits write when the job next yields or ends, and then calls committed, which may be nil and must not block.
// An abandoned job drops both.
func (j *Job) Defer(write store.Write, committed func()) {
	j.writes = append(j.writes, write)
	if committed != nil {
		j.committed = append(j.committed, committed)
	}
}

// AfterFlush calls f once what is deferred by the next yield or the end has its place in line, or has been dropped.
func (j *Job) AfterFlush(f func()) { j.flushed = append(j.flushed, f) }

// Yield commits what is deferred and lets the chat's next event start. Call it before waiting for anything.
func (j *Job) Yield() {
	if !j.yielded && j.Route != "" {
		j.in.DB.Soon(store.Exec("UPDATE inbox SET route = ?, why = ? WHERE id = ?", j.Route, j.Why, j.ID))
	}
	j.flush()
	if !j.yielded {
		j.yielded = true
		j.in.workers.Go(func() { j.in.work(j.queue) })
	}
}

// Await calls work, which must not use the job. It keeps the chat's turn, and so the order of messages, unless work
// takes over a second, as when another computer is silent.
func (j *Job) Await(work func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	select {
	case <-done:
	case <-time.After(time.Second):
		j.Yield()
		<-done
	}
}

func (j *Job) flush() {
	if committed := j.committed; len(j.writes) > 0 && j.ctx.Err() == nil && !j.Interrupted() {
		j.in.DB.Queue(store.All(j.writes...), func() {
			for _, f := range committed {
				f()
			}
		})
	}
	for _, f := range j.flushed {
		f()
	}
	j.writes, j.committed, j.flushed = nil, nil, nil
}

// Enter records the job's phase, and reports false if the job has been abandoned.
// Waiting also clears its count of attempts: a crash from here on is not this event's doing.
func (j *Job) Enter(phase Phase) bool {
	if head := j.items[0]; phase == Waiting && head.resumed {
		j.Defer(store.Exec("UPDATE inbox SET attempts = 0 WHERE id = ?", j.ID), nil)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.phase = phase
	return j.ctx.Err() == nil
}

// withdraw abandons the job if it has gone no further than phase, and waits for it to end.
func (j *Job) withdraw(phase Phase) bool {
	j.mu.Lock()
	possible := j.phase <= phase && j.ctx.Err() == nil
	if possible {
		j.cancel(errWithdrawn)
	}
	j.mu.Unlock()
	if possible && j.claim() {
		j.finish(nil)
	} else if possible {
		<-j.ended
	}
	return possible
}

// run handles the job until it is finished or parked, and reports whether it gave up its chat's turn.
func (j *Job) run() (yielded bool) {
	// The first attempt goes uncounted, which saves every message a disk sync.
	if j.Resumed && !j.yielded {
		if err := j.in.DB.Do(store.Exec("UPDATE inbox SET attempts = attempts + 1 WHERE id = ?", j.ID)); err != nil {
			j.in.Log.Error("cannot count an attempt", "event", j.ID, "error", err)
		}
	}
	j.yielded = false
	err := j.handle()
	if err == nil && j.park() {
		return true
	}
	j.finish(err)
	return j.yielded
}

// Finished is the write that marks the job as done, so that a restart does not handle it again.
func (j *Job) Finished(failure string) store.Write {
	var writes []store.Write
	for _, it := range j.items {
		writes = append(writes, store.Exec(`UPDATE inbox SET done = ?, head = nullif(?, id), route = ?, why = ?, outcome = ?, error = ?,
			later = NULL WHERE id = ?`, time.Now().UnixMilli(), j.ID, j.Route, j.Why, j.Outcome, failure, it.id))
	}
	return store.All(writes...)
}

func (j *Job) finish(err error) {
	defer close(j.ended)
	defer j.cancel(nil)
	failure := ""
	if err != nil && j.ctx.Err() == nil {
		failure = err.Error()
		j.in.Log.Error("a handler failed", "event", j.ID, "name", j.Name, "error", err)
	}
	j.Enter(Acting)
	j.Defer(j.Finished(failure), j.items[0].done)
	j.flush()

	j.in.mu.Lock()
	defer j.in.mu.Unlock()
	delete(j.in.jobs, j)
	if j.queue.last == j {
		j.queue.last = nil
	}
}

func (j *Job) handle() (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	return j.in.Handle(j)
}
