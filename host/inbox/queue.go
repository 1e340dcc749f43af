package inbox

import (
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/chat"
	"bridge/host/store"
)

// queue is one chat's events, which take turns. Its fields are guarded by Inbox.mu.
type queue struct {
	items  []*item
	active bool          // a goroutine is working through it
	grown  chan struct{} // wakes that goroutine when it waits for the rest of a group
	last   *Job          // the latest job, while it runs
}

func (in *Inbox) push(items ...*item) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, it := range items {
		q := in.queues[it.Chat]
		if q == nil {
			q = &queue{grown: make(chan struct{}, 1)}
			in.queues[it.Chat] = q
		}
		q.items = append(q.items, it)
		select {
		case q.grown <- struct{}{}:
		default:
		}
		if !q.active && in.ctx.Err() == nil {
			q.active = true
			in.workers.Go(func() { in.work(q) })
		}
	}
}

// work runs a chat's jobs one after another. A job that waits keeps this goroutine, and starts another in its place.
func (in *Inbox) work(q *queue) {
	for first := in.pop(q); first != nil; first = in.pop(q) {
		group := in.gather(q, first)
		if len(group) == 0 {
			continue
		}
		job := in.newJob(q, group)
		if job.run(); job.yielded {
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
	if i == 0 {
		q.items[0], q.items = nil, q.items[1:]
	} else {
		q.items = slices.Delete(q.items, i, i+1)
	}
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
	}
	if !first.urgent {
		first = in.newestVersion(q, first)
	}
	return in.group(q, first)
}

func (it *item) edits(original *item) bool {
	return it.message != nil && original.message != nil && it.message.Edited &&
		it.bot == original.bot && it.Chat == original.Chat && it.messageID() == original.messageID()
}

// newestVersion lets an edit that is already queued take the place of its original.
func (in *Inbox) newestVersion(q *queue, it *item) *item {
	in.mu.Lock()
	defer in.mu.Unlock()
	for {
		i := slices.IndexFunc(q.items, func(later *item) bool { return later.edits(it) })
		if i < 0 || it.resumed { // a resumed message may have been acted on
			return it
		}
		it = in.replace(it, q.take(i))
	}
}

func (in *Inbox) replace(original, edit *item) *item {
	edit.seq, edit.round, edit.forced = original.seq, 1, original.forced
	in.DB.Queue(store.All(original.skip("replaced"), edit.requeue()), nil)
	return edit
}

// edited drops an edit that changes no text, link or file, and lets one replace a message that still waits for its run.
func (in *Inbox) edited(edit *item) []*item {
	earlier, err := in.load("WHERE chat = ? AND message_id = ? AND bot = ? AND name = ? AND id < ? ORDER BY id DESC LIMIT 1",
		edit.Chat, edit.messageID(), edit.bot, MessageEvent, edit.id)
	if err == nil && len(earlier) > 0 {
		before, ok := in.decode(earlier[0])
		if ok && markdown(before.Message) == markdown(edit.message) && slices.Equal(before.Message.URLs, edit.message.URLs) &&
			files(earlier[0]) == files(edit) {
			in.DB.Queue(edit.skip("unchanged"), nil)
			return nil
		}
	}
	var original *Job
	in.mu.Lock()
	for job := range in.jobs {
		if len(job.items) == 1 && edit.edits(job.items[0]) {
			original = job
		}
	}
	in.mu.Unlock()
	if original != nil && original.withdraw(Waiting) {
		in.replace(original.items[0], edit)
	}
	return []*item{edit}
}

// files names a message's files by the ids that, unlike file_id, never change.
func files(it *item) string { return gjson.GetBytes(it.data, "@dig:file_unique_id").Raw }

func markdown(m *chat.Message) string { return m.Formatting.Markdown(m.Text, false) }

// waitForMore reports whether q has a next item by the deadline.
func (in *Inbox) waitForMore(q *queue, deadline time.Time) bool {
	for {
		in.mu.Lock()
		more := len(q.items) > 0
		in.mu.Unlock()
		if more || !time.Now().Before(deadline) {
			return more
		}
		select {
		case <-q.grown:
		case <-time.After(time.Until(deadline)):
		case <-in.ctx.Done():
			return false
		}
	}
}
