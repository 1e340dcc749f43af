package inbox

import (
	"slices"
	"time"

	"bridge/host/sys/wake"
)

// queue is one chat's events, which take turns. Its fields are guarded by Inbox.mu.
type queue struct {
	items  []*item
	active bool        // a goroutine is working through it
	grown  wake.Signal // wakes that goroutine when it waits for the rest of a group
	last   *Job        // the latest message's job, while it runs
	lead   lead
}

func (in *Inbox) push(items ...*item) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, it := range items {
		q := in.queues[it.Chat]
		if q == nil {
			q = &queue{grown: wake.New()}
			in.queues[it.Chat] = q
		}
		q.items = append(q.items, it)
		q.grown.Send()
		if !q.active && in.ctx.Err() == nil {
			q.active = true
			in.workers.Go(func() { in.work(q) })
		}
	}
}

// work runs a chat's jobs one after another. A job that waits keeps this goroutine, and starts another in its place.
func (in *Inbox) work(q *queue) {
	for first := in.pop(q); first != nil; first = in.pop(q) {
		job := first.job
		if job != nil && !job.claim() {
			continue // it was withdrawn while it stood in the queue
		} else if job == nil {
			group := in.gather(q, first)
			if len(group) == 0 {
				continue
			}
			job = in.newJob(q, group)
		}
		if job.run() {
			return
		}
	}
}

func (in *Inbox) pop(q *queue) *item {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(q.items) == 0 || in.ctx.Err() != nil {
		q.active = false
		return nil
	}
	return q.take(0)
}

func (q *queue) take(i int) *item {
	it := q.items[i]
	q.items = slices.Delete(q.items, i, i+1)
	return it
}

// gather returns the items that make up the next job, or none if there is nothing to handle.
func (in *Inbox) gather(q *queue, first *item) []*item {
	switch {
	case (first.message != nil || first.press != nil) && !in.Access.Allows(first.Chat, first.from):
		in.DB.Queue(first.skip("sender_removed"), nil)
		return nil
	case first.message == nil:
		return []*item{first}
	case first.message.Edited && first.round == 0:
		return in.edited(first)
	case first.message.Edited && first.message.Album != "":
		return in.withAlbum(first)
	}
	if !first.urgent {
		first = in.newestVersion(q, first)
	}
	return in.group(q, first)
}

// nextMessage returns the place in q of the next message or press, or -1 if none has come by the deadline.
func (in *Inbox) nextMessage(q *queue, deadline time.Time) int {
	for {
		in.mu.Lock()
		i := slices.IndexFunc(q.items, func(it *item) bool { return it.message != nil || it.press != nil })
		in.mu.Unlock()
		if i >= 0 || !time.Now().Before(deadline) {
			return i
		}
		select {
		case <-q.grown:
		case <-time.After(time.Until(deadline)):
		case <-in.ctx.Done():
			return -1
		}
	}
}
