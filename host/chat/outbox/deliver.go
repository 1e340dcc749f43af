package outbox

import (
	"context"
	"errors"
	"net/http"
	"os"
	"time"
	"unicode/utf8"

	"bridge/host/chat/telegram"
	"bridge/host/store"
	"bridge/host/sys/backoff"
)

const (
	sendTimeout   = 20 * time.Second
	uploadTimeout = 10 * time.Minute

	// Telegram cannot say whether a send that got no answer arrived. We prefer a duplicate to a loss, up to a point:
	// a message keeps its place for parkAfter such attempts, which takes four minutes. Then it lets others pass, and
	// gets one more attempt each time the chat writes or parkedRetry has passed, until giveUpAfter.
	parkAfter   = 10
	giveUpAfter = 16
	parkedRetry = 10 * time.Minute
	// An edit, a deletion or a reaction is not worth holding up the answers behind it for long.
	giveUpChangeAfter = 3
)

// work sends a chat's rows one by one, and ends when there are none.
func (o *Outbox) work(chatID int64, l *line) {
	for failures := 0; o.ctx.Err() == nil; {
		var r *row
		attempt := make(chan struct{})
		o.update(func() {
			if len(l.rows) == 0 {
				delete(o.lines, chatID)
				return
			}
			r, l.attempt = l.rows[0], attempt
		})
		if r == nil {
			return
		}
		err := o.attempt(r, failures)
		close(attempt)
		o.update(func() {
			if l.trouble = err; err == nil {
				l.rows[0], l.rows = nil, l.rows[1:]
			}
		})
		if err == nil {
			failures = 0
			continue
		}
		if failures++; failures == 1 && o.ctx.Err() == nil {
			o.Log.Warn("sending fails and is being retried", "chat", chatID, "error", err)
		}
		backoff.Sleep(o.ctx, r.pause(telegram.AsError(err), failures))
	}
}

// pause is how long to wait before the next attempt. One that may make a duplicate waits longest.
func (r *row) pause(e *telegram.Error, failures int) time.Duration {
	if e.InDoubt {
		return min(time.Second<<(r.doubts-1), time.Minute)
	}
	return max(e.RetryAfter, backoff.Delay(failures, 10*time.Second))
}

// attempt tries a row and stores the outcome. An error means that it must be tried again.
func (o *Outbox) attempt(r *row, failures int) error {
	// While the line is down, a harmless call finds that out, and the message keeps its few attempts.
	if r.doubts > 0 {
		if _, err := telegram.Ask(o.ctx, o.API, "getMe", nil); err != nil {
			return &telegram.Error{Description: telegram.AsError(err).Description, RetryAfter: telegram.AsError(err).RetryAfter}
		}
	}
	messageID, err := o.callAdapting(r)
	state := sent
	if err != nil {
		if state = r.verdict(err, failures); state == waiting || o.ctx.Err() != nil {
			return err
		}
	}
	o.record(r, state, messageID, err)
	return nil
}

func (o *Outbox) callAdapting(r *row) (int64, error) {
	for {
		if messageID, err := o.call(r); err == nil || !r.adapt(telegram.AsError(err)) {
			return messageID, err
		}
	}
}

// speaks reports whether the row makes a new message.
func (r *row) speaks() bool { return r.kind == kindText || r.kind == kindFile }

// adapt changes a refused row into one that Telegram may take, and reports whether it did.
func (r *row) adapt(e *telegram.Error) bool {
	switch {
	case e.Status != http.StatusBadRequest, e.Says("chat not found"), e.Says("not modified"):
		return false
	case e.MigrateTo != 0 && e.MigrateTo != r.Chat:
		r.Chat = e.MigrateTo
	case r.Thread != 0 && (e.Says("thread") || e.Says("topic")):
		r.Thread = 0
	case r.ReplyTo != 0 && e.Says("replied"):
		r.ReplyTo = 0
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
func (r *row) verdict(err error, failures int) string {
	e, isCall := errors.AsType[*telegram.Error](err)
	switch {
	case !isCall:
		return failed
	case e.Says("not modified"):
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
		if r.kind == kindText || failures < 5 {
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
		reason = cause.Error()
		o.Log.Warn("not delivered", "chat", r.Chat, "kind", r.kind, "state", state, "error", reason)
	}
	var finished any
	if state != parked {
		finished = time.Now().UnixMilli()
	}
	write := store.Exec(`UPDATE outbox SET state = ?, bot = ?, chat = ?, message_id = ?, doubts = ?, error = ?, finished = ?
		WHERE id = ?`, state, o.Bot, r.Chat, messageID, r.doubts, reason, finished, r.id)
	if r.kind == kindDelete && state == sent {
		// What is gone no longer counts as the bot's latest message.
		write = store.All(write, store.Exec("UPDATE outbox SET message_id = 0 WHERE id = ?", r.handle))
	}
	stored := make(chan struct{})
	o.DB.Queue(write, func() { close(stored) })
	o.Messages.Info("out", "id", r.handle, "chat", r.Chat, "thread", r.Thread, "kind", r.kind, "state", state, "text", r.Text)
	select {
	case <-stored:
	case <-o.ctx.Done():
		return
	}
	switch {
	case state == parked:
		o.update(func() { o.parked[r.Chat]++ })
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
func (o *Outbox) call(r *row) (int64, error) {
	method, params, err := o.request(r)
	if err != nil {
		return 0, err
	}
	timeout := sendTimeout
	if r.kind == kindFile {
		timeout = uploadTimeout
	}
	o.letTypingLand(r.Place)
	ctx, cancel := context.WithTimeout(o.ctx, timeout)
	defer cancel()
	result, err := o.API.Call(ctx, method, params)
	if err != nil || !r.speaks() {
		return 0, err
	}
	o.resumeTyping(r.Place)
	return result.Get("message_id").Int(), nil
}
