package outbox

import (
	"context"
	"sync"
	"time"

	"bridge/host/chat"
	"bridge/host/chat/telegram"
	"bridge/host/sys/wake"
)

// Telegram shows "typing" for at most five seconds.
const typingEvery = 4 * time.Second

// typist keeps one place typing for everyone who works there. Its fields are guarded by Outbox.mu.
type typist struct {
	users int
	wake  wake.Signal   // asks for a call now, or to notice that the users have gone
	call  chan struct{} // open while a call is due or out
}

// Typing shows "typing" in a place until stop is called. It is never stored.
func (o *Outbox) Typing(at chat.Place) (stop func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	t := o.typists[at]
	if t == nil {
		t = &typist{wake: wake.New(), call: make(chan struct{})}
		o.typists[at] = t
		o.spawn(func() { o.keepTyping(at, t) })
	} else if t.users == 0 {
		t.wake.Send()
	}
	t.users++
	return sync.OnceFunc(func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		if t.users--; t.users == 0 {
			t.wake.Send()
		}
	})
}

func (o *Outbox) keepTyping(at chat.Place, t *typist) {
	params := telegram.Params{"chat_id": at.Chat, "action": "typing"}
	if at.Thread != 0 {
		params["message_thread_id"] = at.Thread
	}
	for call := t.call; ; {
		next := time.After(typingEvery)
		o.mu.Lock()
		barred := o.budget(at.Chat).barred[kindTyping]
		o.mu.Unlock()
		if time.Until(barred) <= 0 {
			ctx, cancel := context.WithTimeout(o.ctx, typingEvery)
			_, err := o.API.Call(ctx, "sendChatAction", params)
			o.learn(at.Chat, kindTyping, err)
			cancel()
		}
		close(call)
		select {
		case <-next:
		case <-t.wake:
		case <-o.ctx.Done():
			return
		}
		o.mu.Lock()
		if t.users == 0 {
			delete(o.typists, at)
			o.mu.Unlock()
			return
		}
		call = make(chan struct{})
		t.call = call
		o.mu.Unlock()
	}
}

// letTypingLand keeps a typing call from arriving after the answer, where it would linger for five seconds.
func (o *Outbox) letTypingLand(at chat.Place) {
	var call chan struct{}
	o.mu.Lock()
	if t := o.typists[at]; t != nil && t.users == 0 {
		call = t.call
	}
	o.mu.Unlock()
	waitBriefly(call)
}

// resumeTyping shows "typing" again if work goes on, since any message from the bot ends it.
func (o *Outbox) resumeTyping(at chat.Place) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if t := o.typists[at]; t != nil && (o.lines[at.Chat] == nil || len(o.lines[at.Chat].rows) <= 1) {
		t.wake.Send()
	}
}
