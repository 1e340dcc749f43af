package outbox

import (
	"context"
	"sync/atomic"
	"time"

	"bridge/host/chat"
	"bridge/host/chat/telegram"
	"bridge/host/sys/backoff"
	"bridge/host/sys/wake"
)

// Progress is a silent message that is edited while work goes on, and deleted afterwards.
// It stands outside the queue: it never holds up an answer, and an update that fails is simply dropped.
type Progress struct {
	text  atomic.Pointer[string]
	dirty wake.Signal
	end   context.CancelFunc
}

// Progress prepares a progress message. Work that ends within a second never shows one.
func (o *Outbox) Progress(at chat.Place, event int64) *Progress {
	ctx, cancel := context.WithCancel(o.ctx)
	p := &Progress{dirty: wake.New(), end: cancel}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.spawn(func() { o.show(ctx, p, &row{Place: at, kind: kindText, bot: o.Bot, body: body{Silent: true}}, event) })
	return p
}

// Set replaces the Markdown to show. Only the latest text is ever sent.
func (p *Progress) Set(text string) {
	p.text.Store(&text)
	p.dirty.Send()
}

// End deletes the message, behind whatever is queued.
func (p *Progress) End() { p.end() }

func (o *Outbox) show(ctx context.Context, p *Progress, r *row, event int64) {
	pace := 1500 * time.Millisecond
	if r.Chat < 0 {
		pace = 4 * time.Second // a group takes 20 messages a minute
	}
	for wait := time.Second; backoff.Sleep(ctx, wait); {
		select {
		case <-p.dirty:
		case <-ctx.Done():
			return
		}
		if o.await(ctx, func() bool { return o.lines[r.Chat] == nil }) != nil {
			return
		}
		wait = pace
		parts, _ := o.parts(Message{Text: *p.text.Load()}) // too long a text is not shown
		if len(parts) == 0 || parts[0].Text == r.Text {
			continue
		}
		r.Text, r.Entities = parts[0].Text, parts[0].Entities
		messageID, err := o.callAdapting(r)
		switch {
		case err != nil && r.kind == kindText && telegram.AsError(err).InDoubt:
			return // it may be there, and a second would stay for good
		case err != nil:
			r.Text, wait = "", max(pace, telegram.AsError(err).RetryAfter)
		case r.kind == kindText:
			r.kind, r.MessageID = kindEdit, messageID
			// Stored now, so that it also goes after a crash.
			removal := &row{id: o.nextID(), Place: r.Place, kind: kindDelete, bot: o.Bot, body: body{MessageID: messageID}}
			o.DB.Queue(removal.insert(Cause{Event: event}, held), nil)
			defer o.release(removal)
		}
	}
}
