package questions

import (
	"context"
	"encoding/json"
	"time"

	"bridge/host/chat/inbox"
	"bridge/host/store"
	"bridge/host/sys/backoff"
	"bridge/host/sys/fault"
	"bridge/host/sys/wake"
)

// comeBack is how long after a restart a question waits for its asker.
const comeBack = 2 * time.Minute

// Ask has the scripts decide something, by event and Decide, and decodes their decision into answer. It leaves answer
// alone if the event is handled without one. After a restart the same key takes up the same question.
func (b *Board) Ask(ctx context.Context, key string, event inbox.Event, about, answer any) error {
	known := b.Get(key).Key != ""
	if event.With = b.Put(Question{Key: key, About: store.Encode(about)}, wake.New()); !known {
		b.inbox.Post(event)
	}
	value, err := b.Wait(ctx, key, 0)
	if b.inbox.Stopping() {
		return errStopping
	}
	if b.db.Queue(b.Forget(key), nil); err == nil {
		err = b.db.CatchUp() // or a crash would let the decision count a second time
	}
	if err != nil {
		return err
	}
	return json.Unmarshal(value, answer)
}

// Decide gives what is asked under key to decide, unless its asker has gone, and makes the result its answer.
// decide's context ends when the question closes, with the reason as the code of its cause.
func (b *Board) Decide(job *inbox.Job, key string, decide func(context.Context, json.RawMessage) (json.RawMessage, error)) error {
	ctx, cancel := context.WithCancelCause(job.Context())
	defer cancel(nil)
	var about json.RawMessage
	if b.change(key, func(e *entry) {
		about, e.Event = e.About, job.ID
		e.withdrawn = append(e.withdrawn, func() { cancel(fault.New(e.Closed, "the question is closed")) })
	}) != nil {
		return nil
	}
	answer, err := decide(ctx, about)
	if err == nil && answer != nil && job.Context().Err() == nil && !job.Interrupted() {
		_ = b.Answer(job, key, answer, false) // it may have closed meanwhile
	}
	return err
}

// Handled ends the questions of an event whose handler has ended: those that it waited on, and the one that it was to
// decide, which key names.
func (b *Board) Handled(job *inbox.Job, key string) {
	if job.Interrupted() {
		return
	}
	b.Close(key, Withdrawn)
	for _, own := range b.Find(func(q Question) bool { return q.Awaited && q.Event == job.ID }) {
		forget := b.Forget(own)
		job.AfterFlush(func() { b.db.Soon(forget) })
	}
}

// Run withdraws the questions whose asker has not come back after a restart, and then returns.
func (b *Board) Run(ctx context.Context) {
	isOrphan := func(q Question) bool { return q.About != nil && b.all[q.Key].changed == nil }
	if len(b.Find(isOrphan)) > 0 && backoff.Sleep(ctx, comeBack) {
		for _, key := range b.Find(isOrphan) {
			b.db.Queue(b.Forget(key), nil)
		}
	}
}
