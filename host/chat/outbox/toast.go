package outbox

import (
	"errors"
	"fmt"
	"time"

	"bridge/host/chat"
	"bridge/host/chat/telegram"
)

const (
	maxToast = 200
	// A pressed button spins until Telegram gets an answer, and takes only one. Its handler has this long to word it.
	toastWithin = 2 * time.Second
)

// Pressed sees to it that a press is answered, if nobody does so in time.
func (o *Outbox) Pressed(press *chat.Press) {
	id, query := press.ID, press.Query
	o.mu.Lock()
	defer o.mu.Unlock()
	late := time.AfterFunc(toastWithin, func() { o.Acknowledge(id) })
	o.presses[id] = func() string {
		late.Stop()
		return query
	}
}

// claim returns the call that answers a press, or nil if it has had its answer. The caller holds o.mu.
func (o *Outbox) claim(id int64, text string) func() error {
	take := o.presses[id]
	if take == nil {
		return nil
	}
	delete(o.presses, id)
	params := telegram.Params{"callback_query_id": take()}
	if text != "" {
		params["text"] = fmt.Sprintf("%.*s", maxToast, o.Redact(text))
	}
	return func() error {
		_, err := telegram.Ask(o.ctx, o.API, "answerCallbackQuery", params)
		return err
	}
}

// Acknowledge ends the spinning of a button, with no words.
func (o *Outbox) Acknowledge(press int64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if answer := o.claim(press, ""); answer != nil {
		o.spawn(func() { _ = answer() }) // the press counts all the same
	}
}

// Toast answers a press with words that the phone shows for a moment. It calls beforeWait once the answer is its own.
func (o *Outbox) Toast(press int64, text string, beforeWait func()) error {
	o.mu.Lock()
	answer := o.claim(press, text)
	o.mu.Unlock()
	if answer == nil {
		return errors.New("there is no press that still waits for an answer")
	}
	beforeWait()
	return answer()
}
