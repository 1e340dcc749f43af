package outbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"bridge/host/chat"
	"bridge/host/store"
)

const selectSent = `SELECT handle, event, created, CAST(body AS TEXT) -> 'origin' FROM outbox WHERE `

func (o *Outbox) find(condition string, args ...any) (*chat.Sent, error) {
	var s chat.Sent
	if ok, err := o.DB.Get(selectSent+condition, args, &s.ID, &s.Event, store.Time(&s.Time), (*[]byte)(&s.Origin)); !ok {
		return nil, err
	}
	return &s, nil
}

// Relate fills in which of the bot's messages msg swipes and follows, where that is not known yet.
func (o *Outbox) Relate(msg *chat.Message) (err error) {
	swipes := msg.Quote != nil && msg.Quote.Mine
	if msg.Command == "" || swipes { // a plain command must answer at once
		o.settle(msg.Chat)
	}
	if swipes && msg.Swiped == nil {
		msg.Swiped, err = o.find("chat = ? AND message_id = ? AND message_id > 0 AND bot = ?", msg.Chat, msg.Quote.MessageID, o.Bot)
	}
	if err == nil && msg.Previous == nil {
		// The limit keeps a new topic from searching the chat's whole history.
		msg.Previous, err = o.find(`id = (SELECT id FROM (SELECT id, thread, bot FROM outbox
			WHERE chat = ? AND message_id > 0 AND message_id < ? ORDER BY message_id DESC LIMIT 500)
			WHERE (thread = ? OR ?) AND bot = ? LIMIT 1)`, msg.Chat, msg.MessageID, msg.Thread, msg.Opened, o.Bot)
	}
	return err
}

// settle waits briefly for a send in progress: a reply can overtake the answer that tells us the message's id.
func (o *Outbox) settle(chatID int64) {
	var attempt chan struct{}
	o.mu.Lock()
	if l := o.lines[chatID]; l != nil {
		attempt = l.attempt
	}
	o.mu.Unlock()
	waitBriefly(attempt)
}

func waitBriefly(done <-chan struct{}) {
	if done == nil {
		return
	}
	select {
	case <-done:
	case <-time.After(300 * time.Millisecond):
	}
}

// Resolve finds the button behind a press, or says why the press does not count.
// The first press that counts uses up the message's buttons, unless the button is kept.
func (o *Outbox) Resolve(press *chat.Press) error {
	press.Refused = "expired"
	var id int64
	var line, column uint
	if _, err := fmt.Sscan(press.Key, &id, &line, &column); err != nil {
		return nil // not one of ours
	}
	var (
		handle int64
		usable bool
		b      body
	)
	const query = "SELECT handle, body, coalesce(pressed, ?1) = ?1 FROM outbox WHERE id = ?2 AND chat = ?3"
	ok, err := o.DB.Get(query, store.Args{press.ID, id, press.Chat}, &handle, store.JSON(&b), &usable)
	if !ok {
		return err
	}
	press.Message, err = o.find("id = ?", handle)
	if err != nil || line >= uint(len(b.Buttons)) || column >= uint(len(b.Buttons[line])) {
		return err
	}
	button := b.Buttons[line][column]
	if !usable && !button.Keep || button.Action == "" {
		return nil
	}
	if button.Owner && !press.Owner {
		press.Refused = "owner_only"
		return nil
	}
	if !button.Keep {
		if err := o.DB.Do(store.Exec("UPDATE outbox SET pressed = ? WHERE id = ?", press.ID, id)); err != nil {
			return err
		}
	}
	press.Refused, press.Button = "", &button
	return nil
}

// ErrDelayed means that messages are stored, and will be sent when Telegram can be reached.
var ErrDelayed = errors.New("stored, to be sent later")

// Delivered waits for the committed messages of an event. It returns nil when Telegram has them all,
// ErrDelayed when sending is failing or ctx ends, and otherwise why Telegram refused one.
func (o *Outbox) Delivered(ctx context.Context, event int64) error {
	for {
		var (
			id, chatID    int64
			state, reason string
		)
		const query = `SELECT id, chat, state, error FROM outbox
			WHERE event = ? AND kind IN ('text', 'file') AND state != 'sent' ORDER BY id LIMIT 1`
		switch open, err := o.DB.Get(query, store.Args{event}, &id, &chatID, &state, &reason); {
		case !open:
			return err
		case state == failed:
			return errors.New(reason)
		case state == parked:
			return fmt.Errorf("%w: %s", ErrDelayed, reason)
		}
		var trouble error
		o.mu.Until(ctx, func() bool {
			l := o.lines[chatID]
			if l == nil {
				return true
			}
			trouble = l.trouble
			return trouble != nil || !slices.ContainsFunc(l.rows, func(r *row) bool { return r.id == id })
		})
		if err := cmp.Or(trouble, ctx.Err()); err != nil {
			return fmt.Errorf("%w: %w", ErrDelayed, err)
		}
	}
}
