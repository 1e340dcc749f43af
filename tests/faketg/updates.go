package faketg

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"time"
)

const (
	messageLife = 24 * time.Hour
	pressLife   = 150 * time.Second
)

type update struct {
	id      int64
	raw     json.RawMessage
	expires time.Time
}

type queue struct {
	nextID  int64
	waiting []update
	repeats []update // served once more, whatever the offset
	all     map[int64]update
	allowed []string // empty for the default
	webhook string

	parked     *poll
	lastOffset int64
	lastPoll   time.Time
}

// poll is a getUpdates that waits.
type poll struct {
	wake  signal
	ended bool
	err   error
}

func conflict(cause string) error {
	return &refusal{status: http.StatusConflict, description: "Conflict: " + cause}
}

func secondPoller() error {
	return conflict("terminated by other getUpdates request; make sure that only one bot instance is running")
}

// endPoll makes the parked poll return err, or an empty batch, and reports whether there was one.
func (q *queue) endPoll(err error) bool {
	p := q.parked
	if p == nil {
		return false
	}
	p.ended, p.err, q.parked = true, err, nil
	p.wake.fire()
	return true
}

func (q *queue) wakePoll() {
	if q.parked != nil {
		q.parked.wake.fire()
	}
}

func (q *queue) allows(kind string) bool {
	if len(q.allowed) == 0 {
		return !slices.Contains([]string{"chat_member", "message_reaction", "message_reaction_count"}, kind)
	}
	return slices.Contains(q.allowed, kind)
}

// add queues the update that encode makes from its id. It returns the id, or 0 if allowed_updates excludes the kind.
func (q *queue) add(kind string, expires time.Time, encode func(id int64) []byte) int64 {
	if kind != "" && !q.allows(kind) {
		return 0
	}
	u := update{id: q.nextID, raw: encode(q.nextID), expires: expires}
	q.nextID++
	q.waiting, q.all[u.id] = append(q.waiting, u), u
	q.wakePoll()
	return u.id
}

// confirm deletes what an offset acknowledges.
func (q *queue) confirm(offset int64) {
	if offset < 0 {
		q.waiting = q.waiting[max(0, int64(len(q.waiting))+offset):]
	}
	if offset > q.nextID+10 {
		return
	}
	for len(q.waiting) > 0 && q.waiting[0].id < offset {
		q.waiting = q.waiting[1:]
	}
}

// batch returns the oldest updates, and forgets the expired ones among them.
func (q *queue) batch(limit int, now time.Time) []json.RawMessage {
	batch := []json.RawMessage{}
	for ; len(q.repeats) > 0 && len(batch) < limit; q.repeats = q.repeats[1:] {
		batch = append(batch, q.repeats[0].raw)
	}
	var kept []update
	seen := 0
	for ; seen < len(q.waiting) && len(batch) < limit; seen++ {
		if u := q.waiting[seen]; u.expires.After(now) {
			batch, kept = append(batch, u.raw), append(kept, u)
		}
	}
	q.waiting = q.waiting[seen-len(kept):]
	copy(q.waiting, kept)
	return batch
}

// terms applies the server's clamps, and its brakes on a client that repeats an offset.
func (q *queue) terms(c Call, now time.Time) (limit int, timeout time.Duration) {
	limit, timeout = 100, time.Duration(min(max(c.Int("timeout"), 0), 50))*time.Second
	if c.Params["limit"] != "" {
		limit = int(min(max(c.Int("limit"), 1), 100))
	}
	if since := now.Sub(q.lastPoll); c.Int("offset") == q.lastOffset && since < 3*time.Second {
		timeout = max(timeout, 3*time.Second)
		if since < 500*time.Millisecond {
			limit = 1
		}
	}
	q.lastOffset, q.lastPoll = c.Int("offset"), now
	return limit, timeout
}

func (b *Bot) getUpdates(ctx context.Context, c Call) (any, error) {
	q := &b.queue
	if q.webhook != "" {
		return nil, conflict("can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first")
	}
	var allowed []string
	if c.decode("allowed_updates", &allowed) == nil && allowed != nil {
		q.allowed = allowed
	}
	limit, timeout := q.terms(c, b.now())
	deadline, p := time.Now().Add(timeout), &poll{}
	defer func() {
		if q.parked == p {
			q.parked = nil
		}
	}()
	for !p.ended {
		q.confirm(c.Int("offset"))
		if batch := q.batch(limit, b.now()); len(batch) > 0 || !time.Now().Before(deadline) {
			return batch, nil
		}
		if q.parked != p {
			q.endPoll(secondPoller())
			q.parked = p
		}
		if err := b.pause(ctx, p.wake.wait(), time.Until(deadline)); err != nil {
			return nil, err
		}
	}
	return []json.RawMessage{}, p.err
}

// SetNextUpdateID sets the id of the next update. It may be lower than the last, as after a quiet week.
func (b *Bot) SetNextUpdateID(id int64) {
	defer b.lock()()
	b.queue.nextID = id
}

// SetAllowedUpdates acts as an earlier program that left a filter behind.
func (b *Bot) SetAllowedUpdates(kinds ...string) {
	defer b.lock()()
	b.queue.allowed = kinds
}

// Redeliver serves an update once more, as if its acknowledgement had been lost.
func (b *Bot) Redeliver(updateID int64) {
	b.s.t.Helper()
	defer b.lock()()
	u, ok := b.queue.all[updateID]
	if !ok {
		b.s.t.Fatalf("faketg: there was no update %d", updateID)
	}
	b.queue.repeats = append(b.queue.repeats, u)
	b.queue.wakePoll()
}

// Pending counts the updates that the bot has not acknowledged.
func (b *Bot) Pending() int {
	defer b.lock()()
	return len(b.queue.waiting)
}
