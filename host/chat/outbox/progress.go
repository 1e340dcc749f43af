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
// It takes only what is left of the chat's budget, in turn with the others there, and an update that fails is dropped.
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
	o.spawn(func() {
		o.show(ctx, p, &row{Place: at, kind: kindText, bot: o.Bot, body: body{Silent: true, Progress: true}}, event)
	})
	return p
}

// Set replaces the Markdown to show. Only the latest text is ever sent.
func (p *Progress) Set(text string) {
	p.text.Store(&text)
	p.dirty.Send()
}

// End deletes the message, behind whatever is queued.
func (p *Progress) End() { p.end() }

// awaitProgress waits until it is a progress message's turn, and the chat has nothing better to send.
// It reports false if ctx ends first.
func (o *Outbox) awaitProgress(ctx context.Context, r *row) bool {
	var b *budget
	o.mu.Change(func() { b = o.budget(r.Chat) })
	select {
	case b.turn <- struct{}{}:
		defer func() { <-b.turn }()
	case <-ctx.Done():
		return false
	}
	return o.awaitTime(ctx, func() (time.Time, bool) { return b.due(r), o.lines[r.Chat] == nil && !b.hasDue() }, func() { b.spend(r) })
}

func (o *Outbox) show(ctx context.Context, p *Progress, r *row, event int64) {
	if !backoff.Sleep(ctx, time.Second) {
		return
	}
	for shown := ""; ; {
		select {
		case <-p.dirty:
		case <-ctx.Done():
			return
		}
		if *p.text.Load() == shown {
			continue
		} else if !o.awaitProgress(ctx, r) {
			return
		}
		shown = *p.text.Load()
		parts, _ := o.parts(Message{Text: shown}) // too long a text is not shown
		if len(parts) == 0 || parts[0].Text == r.Text {
			continue
		}
		r.Text, r.Entities = parts[0].Text, parts[0].Entities
		messageID, err := o.callAdapting(r, sendTimeout)
		switch {
		case err != nil && r.kind == kindText && telegram.AsError(err).InDoubt:
			return // it may be there, and a second would stay for good
		case err != nil:
			if r.Text, shown = "", ""; telegram.AsError(err).RetryAfter > 0 {
				p.dirty.Send() // or a long step would show nothing until the next
			}
		case r.kind == kindText:
			r.kind, r.MessageID = kindEdit, messageID
			// Stored now, so that it also goes after a crash.
			removal := &row{id: o.nextID(), Place: r.Place, kind: kindDelete, bot: o.Bot, body: body{MessageID: messageID}}
			o.DB.Queue(removal.insert(Cause{Event: event}, held), nil)
			defer o.release(removal)
		}
	}
}
