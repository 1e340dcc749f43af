package inbox

import (
	"encoding/json"
	"time"

	"bridge/host/store"
)

// later is all that a job keeps while it waits with no handler. It is stored in the job's row.
type later struct {
	Data       json.RawMessage
	Route, Why string
	Parts      int            // how many messages the job had
	Seen       map[string]int // so that its keys go on from where they were
}

// Later lets the job wait with no handler and no goroutine. When its handler has ended and wake has been called,
// the job takes a turn in its chat again, and is handled with Continues set to data. After a restart it goes on from
// there too, so that what came before is not run twice. Any goroutine may call wake.
func (j *Job) Later(data json.RawMessage) (wake func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.next, j.due = data, false
	return func() { j.unpark(func() { j.due = true }) }
}

// Now takes back a call of Later, because the handler does the waiting after all.
func (j *Job) Now() { j.Later(nil) }

// park reports whether the job now waits, and so is not finished.
func (j *Job) park() bool {
	if j.next == nil || j.ctx.Err() != nil {
		return false
	}
	data := store.Encode(later{Data: j.next, Route: j.Route, Why: j.Why, Parts: len(j.items), Seen: j.seen})
	j.Defer(store.Exec("UPDATE inbox SET later = ? WHERE id = ?", data, j.ID), nil)
	j.Yield()
	j.Continues, j.next = j.next, nil
	var parked bool
	j.unpark(func() {
		parked = j.ctx.Err() == nil // or else it has just been withdrawn
		j.parked = parked
	})
	return parked
}

// unpark makes a change, and puts the job in its chat's queue if it is then both parked and due.
func (j *Job) unpark(change func()) {
	j.mu.Lock()
	change()
	ready := j.parked && j.due
	j.due = j.due && !ready
	j.mu.Unlock()
	if ready {
		j.in.push(&item{Place: j.Place, job: j})
	}
}

// claim reports whether the job was parked. Only the caller may then go on with it.
func (j *Job) claim() (parked bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if parked, j.parked = j.parked, false; parked {
		j.exposed = time.Now() // each handler has a grace of its own
	}
	return parked
}
