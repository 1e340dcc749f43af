package outbox

import (
	"cmp"
	"slices"
	"time"

	"bridge/host/chat/telegram"
	"bridge/host/store"
)

// How many passing reactions may wait in a chat. Beyond that the oldest is dropped.
const maxReactions, maxReactionsStrained = 20, 3

// Dropped is the error of a row that was never sent, because a later one took its place or there were too many.
const Dropped = "dropped"

// canWait reports whether a row takes only what the chat's line leaves. An edit or a deletion keeps its place in the line
// while Telegram has room for it, unless an earlier change of its message waits.
func (b *budget) canWait(r *row) bool {
	return !r.speaks() && (r.Progress || r.kind == kindReact || r.kind == kindTopic || b.strained() ||
		slices.ContainsFunc(b.spare, r.sameTarget))
}

// sameTarget reports whether two rows change the same thing.
func (r *row) sameTarget(other *row) bool {
	switch {
	case r.kind == kindReact || r.kind == kindTopic:
		return other.kind == r.kind && other.MessageID == r.MessageID
	case other.kind == kindReact || other.kind == kindTopic:
		return false
	}
	return other.handle == r.handle && other.MessageID == r.MessageID
}

// putAside adds a row to a chat's spare ones, in place of those that it makes pointless. The caller holds o.mu.
func (o *Outbox) putAside(chatID int64, r *row) {
	b := o.budget(chatID)
	reactions, limit := 0, maxReactions
	if b.strained() {
		limit = maxReactionsStrained
	}
	// A row that steps aside may be older than some that are here.
	at, _ := slices.BinarySearchFunc(b.spare, r.id, func(other *row, id int64) int { return cmp.Compare(other.id, id) })
	b.spare = slices.Insert(b.spare, at, r)
	for i := at - 1; i >= 0; i-- {
		old := b.spare[i]
		if old.Passing && r.Passing {
			reactions++
		}
		if old != b.busy && (old.Passing && reactions >= limit || r.replaces(old)) {
			b.spare = slices.Delete(b.spare, i, i+1)
			o.DB.Queue(store.Exec("UPDATE outbox SET state = ?, error = ?, finished = ? WHERE id = ?",
				failed, Dropped, time.Now().UnixMilli(), old.id), nil)
		}
	}
	if !b.sparing {
		b.sparing = true
		o.spawn(func() { o.workSpare(chatID, b) })
	}
}

// replaces reports whether old would leave no trace after r. An edit with no text changes only the buttons.
func (r *row) replaces(old *row) bool {
	return r.sameTarget(old) && old.kind != kindDelete && (r.kind != kindEdit || r.Text != "" || old.Text == "")
}

// stepAside takes every change out of a line, none of whose rows is being sent. The caller holds o.mu.
func (o *Outbox) stepAside(chatID int64, l *line) {
	l.rows = slices.DeleteFunc(l.rows, func(r *row) bool {
		if !r.speaks() {
			o.putAside(chatID, r)
		}
		return !r.speaks()
	})
}

// next returns the spare row that is due first, and when. None passes an earlier change of its message.
// Among equals reactions go last, and the newest of them first, since that is where people are looking.
func (b *budget) next() (first *row, at time.Time) {
	for i, r := range slices.Backward(b.spare) {
		if r == b.busy {
			continue
		}
		due := b.due(r)
		sooner := first == nil || due.Before(at) || due.Equal(at) && r.kind != kindReact
		if sooner && !slices.ContainsFunc(b.spare[:i], r.sameTarget) {
			first, at = r, due
		}
	}
	return first, at
}

// hasDue reports whether a spare row is being sent, or could be now.
func (b *budget) hasDue() bool {
	r, at := b.next()
	return b.busy != nil || r != nil && time.Until(at) <= 0
}

// workSpare sends a chat's spare rows whenever its line is empty, and ends when there are none.
func (o *Outbox) workSpare(chatID int64, b *budget) {
	for more := true; more; {
		var r *row
		if !o.awaitTime(o.ctx, func() (at time.Time, known bool) {
			r, at = b.next()
			return at, o.lines[chatID] == nil
		}, func() {
			b.busy = r
			b.spend(r)
		}) {
			return
		}
		err := o.attempt(r, sendTimeout)
		o.mu.Change(func() {
			if b.busy = nil; err != nil {
				r.retry = time.Now().Add(r.pause(telegram.AsError(err)))
			} else {
				b.spare = slices.DeleteFunc(b.spare, func(other *row) bool { return other == r })
			}
			more = len(b.spare) > 0
			b.sparing = more
		})
	}
}
