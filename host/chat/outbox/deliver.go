package outbox

import (
	"context"
	"errors"
	"net/http"
	"os"
	"slices"
	"time"
	"unicode/utf8"

	"bridge/host/chat/telegram"
	"bridge/host/store"
	"bridge/host/sys/backoff"
)

const (
	sendTimeout   = 20 * time.Second
	uploadTimeout = 10 * time.Minute
	changeTimeout = 3 * time.Second // for an edit or a deletion that has answers behind it

	// Telegram cannot say whether a send that got no answer arrived. We prefer a duplicate to a loss, up to a point:
	// a message keeps its place for parkAfter such attempts, which takes four minutes. Then it lets others pass, and
	// gets one more attempt each time the chat writes or parkedRetry has passed, until giveUpAfter.
	parkAfter   = 10
	giveUpAfter = 16
	parkedRetry = 10 * time.Minute
	// An edit, a deletion or a reaction is not worth many attempts.
	giveUpChangeAfter = 3
	// A reaction that is its message's answer outlasts about an hour of the server's errors.
	giveUpReactionAfter = 400
)

// work sends a chat's rows one by one, and ends when there are none.
func (o *Outbox) work(chatID int64, l *line) {
	for {
		attempt := make(chan struct{})
		r := o.take(chatID, l, attempt)
		if r == nil {
			return
		}
		timeout := sendTimeout
		if r.kind == kindFile {
			timeout = uploadTimeout
		} else if !r.speaks() {
			timeout = changeTimeout
		}
		err := o.attempt(r, timeout)
		close(attempt)
		speaks, failures, pause := r.speaks(), r.failures, time.Duration(0)
		if err != nil {
			pause = r.pause(telegram.AsError(err))
		}
		o.mu.Change(func() {
			switch l.trouble = nil; {
			case err == nil:
				l.rows[0], l.rows = nil, l.rows[1:]
				for len(l.rows) > 0 && slices.Contains(r.covered, l.rows[0]) {
					l.rows = l.rows[1:]
				}
			case speaks:
				l.trouble = err
			default:
				r.retry = time.Now().Add(pause)
				o.stepAside(chatID, l)
			}
		})
		if err != nil && speaks {
			if failures == 1 && o.ctx.Err() == nil {
				o.Log.Warn("sending fails and is being retried", "chat", chatID, "error", err)
			}
			backoff.Sleep(o.ctx, pause)
		}
	}
}

// take returns the first row of a line once the chat's budget lets it go. With none left, it removes the line.
func (o *Outbox) take(chatID int64, l *line, attempt chan struct{}) (r *row) {
	o.awaitTime(o.ctx, func() (at time.Time, known bool) {
		if b := o.budget(chatID); b.strained() {
			if o.stepAside(chatID, l); len(l.rows) > 0 && b.tight {
				at = b.afterMessages()
			}
		}
		return at, true
	}, func() {
		if len(l.rows) == 0 {
			delete(o.lines, chatID)
			return
		}
		r, l.attempt = l.rows[0], attempt
		o.budget(chatID).spend(r)
		// A rich message needs the parts that it stands for, which parking can take from it.
		if n := r.Covers; r.Rich == nil || o.noRich.Load() || n >= len(l.rows) || l.rows[n].handle != r.handle {
			r.Rich, r.covered = nil, nil
		} else {
			r.covered = slices.Clone(l.rows[1 : 1+n])
		}
	})
	if r == nil {
		o.mu.Change(func() {}) // what waited for the line to end may go
	}
	return r
}

// pause is how long to wait before the next attempt. One that may make a duplicate waits longest.
func (r *row) pause(e *telegram.Error) time.Duration {
	if e.InDoubt {
		return min(time.Second<<(r.doubts-1), time.Minute)
	}
	return max(e.RetryAfter, backoff.Delay(r.failures, 10*time.Second))
}

// attempt tries a row and stores the outcome. An error means that it must be tried again.
func (o *Outbox) attempt(r *row, timeout time.Duration) error {
	defer func() { r.failures++ }()
	// While the line is down, a harmless call finds that out, and the message keeps its few attempts.
	if r.doubts > 0 {
		if _, err := telegram.Ask(o.ctx, o.API, "getMe", nil); err != nil {
			return &telegram.Error{Description: telegram.AsError(err).Description, RetryAfter: telegram.AsError(err).RetryAfter}
		}
	}
	messageID, err := o.callAdapting(r, timeout)
	state := sent
	if err != nil {
		if state = r.verdict(err); state == waiting || o.ctx.Err() != nil {
			return err
		}
	}
	o.record(r, state, messageID, err)
	return nil
}

func (o *Outbox) callAdapting(r *row, timeout time.Duration) (int64, error) {
	for {
		messageID, err := o.call(r, timeout)
		if err == nil {
			return messageID, nil
		}
		e := telegram.AsError(err)
		if r.Rich != nil && e.Says("method not found") {
			o.noRich.Store(true)
		}
		if !r.adapt(e) {
			return 0, err
		}
	}
}

// speaks reports whether the row makes a new message.
func (r *row) speaks() bool { return r.kind == kindText || r.kind == kindFile }

// adapt changes a refused row into one that Telegram may take, and reports whether it did.
func (r *row) adapt(e *telegram.Error) bool {
	passing := e.Status == 0 || e.Status == http.StatusTooManyRequests || e.Status >= 500 && r.failures == 0
	switch {
	case r.Rich != nil && !passing && e.Status != http.StatusBadRequest:
		r.Rich, r.covered = nil, nil
	case e.Status != http.StatusBadRequest, e.Says("chat not found"), e.Says("not modified"):
		return false
	case e.MigrateTo != 0 && e.MigrateTo != r.Chat:
		r.Chat = e.MigrateTo
	case r.Thread != 0 && (e.Says("thread") || e.Says("topic")):
		r.Thread = 0
	case r.ReplyTo != 0 && e.Says("replied"):
		r.ReplyTo = 0
	case r.Rich != nil:
		r.Rich, r.covered = nil, nil
	case !r.Bare && e.Says("button") && slices.ContainsFunc(slices.Concat(r.Buttons...), isDecorated):
		r.Bare = true
	case r.kind == kindFile && r.FileAs != "document":
		r.FileAs = "document"
	case len(r.Entities) > 0:
		for _, entity := range r.Entities {
			if entity.URL != "" && r.kind != kindFile && utf8.RuneCountInString(r.Text+entity.URL) < 4096 {
				r.Text += "\n" + entity.URL
			}
		}
		r.Entities = nil
	default:
		return false
	}
	return true
}

// verdict is the state of a row after a failed call.
func (r *row) verdict(err error) string {
	e, isCall := errors.AsType[*telegram.Error](err)
	switch {
	case !isCall:
		return failed
	case e.Says("not modified"), e.Says("not_modified"):
		return sent
	case e.InDoubt:
		if r.doubts++; r.doubts < giveUpChangeAfter || r.speaks() && r.doubts < parkAfter {
			return waiting
		} else if r.speaks() && r.doubts < giveUpAfter {
			return parked
		}
	case e.Status == http.StatusForbidden, e.Says("chat not found"):
		if r.speaks() && r.Awaited {
			return parked
		}
	case e.Status == 0, e.Status == http.StatusTooManyRequests, e.Status == http.StatusUnauthorized:
		return waiting
	case e.Status >= 500, e.Status == http.StatusNotFound, e.Status == http.StatusRequestTimeout:
		// Nothing but text may hold up the answers behind it for long.
		if r.kind == kindText || r.failures < 5 || r.kind == kindReact && !r.Passing && r.failures < giveUpReactionAfter {
			return waiting
		} else if r.kind == kindFile {
			return parked
		}
	}
	return failed
}

// record returns once the outcome is on disk, so that a crash can repeat only the call in progress.
func (o *Outbox) record(r *row, state string, messageID int64, cause error) {
	var reason string
	if state != sent {
		reason, r.covered = cause.Error(), nil // the further parts go by themselves
		o.Log.Warn("not delivered", "chat", r.Chat, "kind", r.kind, "state", state, "error", reason)
	}
	var finished any
	if state != parked {
		finished = time.Now().UnixMilli()
	}
	write := store.All()
	for _, part := range append([]*row{r}, r.covered...) {
		write = store.All(write, store.Exec(`UPDATE outbox SET state = ?, bot = ?, chat = ?, message_id = ?, doubts = ?, error = ?,
			finished = ? WHERE id = ?`, state, o.Bot, r.Chat, messageID, r.doubts, reason, finished, part.id))
		o.Messages.Info("out", "id", r.handle, "chat", r.Chat, "thread", r.Thread, "kind", r.kind, "state", state, "text", part.Text)
	}
	if r.kind == kindDelete && state == sent {
		// What is gone no longer counts as the bot's latest message.
		write = store.All(write, store.Exec("UPDATE outbox SET message_id = 0 WHERE id = ?", r.handle))
	}
	stored := make(chan struct{})
	o.DB.Queue(write, func() { close(stored) })
	select {
	case <-stored:
	case <-o.ctx.Done():
		return
	}
	switch {
	case state == parked:
		o.mu.Change(func() { o.parked[r.Chat]++ })
		if e := telegram.AsError(cause); e.InDoubt || e.Status >= http.StatusInternalServerError {
			time.AfterFunc(parkedRetry, func() { o.Heard(r.Chat) })
		}
	case r.kind == kindFile:
		_ = os.Remove(o.spooled(r)) // swept at the next start otherwise
	}
	if state == failed && r.speaks() {
		o.Refused(Refusal{Place: r.Place, ID: r.handle, Name: r.FileName, Error: reason, Tell: r.kind == kindFile || r.Awaited})
	}
}

// call makes one attempt, and returns Telegram's id for a new message.
func (o *Outbox) call(r *row, timeout time.Duration) (int64, error) {
	method, params, err := o.request(r)
	if err != nil {
		return 0, err
	}
	o.letTypingLand(r.Place)
	ctx, cancel := context.WithTimeout(o.ctx, timeout)
	defer cancel()
	result, err := o.API.Call(ctx, method, params)
	if o.learn(r.Chat, r.kind, err); err != nil || !r.speaks() {
		return 0, err
	}
	o.resumeTyping(r.Place)
	return result.Get("message_id").Int(), nil
}
