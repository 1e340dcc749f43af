package inbox

import (
	"context"
	"errors"
	"sync"
	"time"

	"bridge/host/chat"
	"bridge/host/chat/outbox"
)

// grace is how long a handler gets to finish by itself before a stop ends it, so that no quick one is cut short.
const grace = 2 * time.Second

// ErrStopped is the cause with which a stop ends a handler.
var ErrStopped = errors.New("a stop or a PAUSE ended it")

// Stop is a /stop, a "stop all" or a PAUSE. It is about what was asked for before it.
type Stop struct {
	chat.Place
	Seq        int64
	From       int64
	Owner      bool
	WholeChat  bool // it was typed outside any topic, in a chat where all work is in one
	Everywhere bool
}

// Covers reports whether the stop is about work in a place for a user. Only the owner stops other people's.
func (s Stop) Covers(at chat.Place, from int64) bool {
	return (s.Everywhere || at == s.Place || s.WholeChat && at.Chat == s.Chat) && (s.Owner || from == s.From)
}

// AsStop is the stop that the job's sender can give.
func (j *Job) AsStop(everywhere bool) Stop {
	opened := j.Message != nil && j.Message.Opened
	return Stop{Place: j.Place, Seq: j.Seq, From: j.Sender(), Owner: j.ByOwner(), WholeChat: opened, Everywhere: everywhere}
}

// halting is what the latest stop has done to handlers. It is guarded by Inbox.mu.
type halting struct {
	seq       int64
	seen      map[*Job]bool
	ended     int
	undecided []chan struct{}
}

// Halt ends the handlers that a stop covers, and drops the floods that runaway ones have yet to send. It may be called
// again for the same stop. wait returns how many that stop has ended in all, once each handler has had its grace.
func (in *Inbox) Halt(s Stop) (wait func() int) {
	floods := in.DropFloods(func(at chat.Place, cause outbox.Cause) bool { return s.Covers(at, cause.From) })
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.halting == nil || in.halting.seq != s.Seq {
		in.halting = &halting{seq: s.Seq, seen: map[*Job]bool{}}
	}
	h := in.halting
	h.ended += floods
	for job := range in.jobs {
		if !h.seen[job] && job.Seq < s.Seq && s.Covers(job.Place, job.Sender()) {
			h.seen[job] = true
			if since := job.exposedSince(); !since.IsZero() {
				decided := make(chan struct{})
				h.undecided = append(h.undecided, decided)
				go in.haltAfterGrace(job, since, h, decided)
			}
		}
	}
	undecided := h.undecided
	return func() int {
		for _, decided := range undecided {
			<-decided
		}
		in.mu.Lock()
		defer in.mu.Unlock()
		return h.ended
	}
}

func (in *Inbox) haltAfterGrace(job *Job, since time.Time, h *halting, decided chan struct{}) {
	defer close(decided)
	for end := since.Add(grace); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
		if job.ctx.Err() != nil || job.exposedSince().IsZero() {
			return
		}
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if job.handler.Err() == nil && !job.exposedSince().IsZero() {
		job.endHandler(ErrStopped)
		h.ended++
	}
}

// HandlerContext is Context that also ends when a stop ends the job's handler. The job then goes on, to report that.
func (j *Job) HandlerContext() context.Context { return j.handler }

// Shelter keeps stops from ending the handler until leave is called. It is for what is stopped in a way of its own,
// such as a run.
func (j *Job) Shelter() (leave func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.shelters++
	return sync.OnceFunc(func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.shelters, j.exposed = j.shelters-1, time.Now()
	})
}

// Expose suspends every shelter until back is called, for a script's own code that runs within one.
func (j *Job) Expose() (back func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	shelters := j.shelters
	j.shelters, j.exposed = 0, time.Now()
	return func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.shelters = shelters
	}
}

// exposedSince is when the handler began or last left a shelter, or zero while it is in one.
func (j *Job) exposedSince() time.Time {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.shelters > 0 || j.parked {
		return time.Time{}
	}
	return j.exposed
}
