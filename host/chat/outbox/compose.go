package outbox

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"bridge/host/chat"
	"bridge/host/chat/render"
	"bridge/host/store"
)

// Limits on one message.
const (
	MaxText    = 1 << 20
	MaxButtons = 100
	maxCopy    = 256
)

// Author is the handling of one event, on whose behalf messages are written.
type Author interface {
	// Cause names the event, and gives a key that is the same when it is handled again and says the same.
	Cause(content string) Cause
	// Defer commits write together with the author's other work, and then calls committed.
	Defer(write store.Write, committed func())
}

// Cause ties a row to the event that led to it.
type Cause struct {
	Event   int64
	From    int64 // the user whose event it is; not known after a restart
	Key     string
	Bot     int64 // the bot that received the event; message ids mean nothing to another
	Resumed bool  // an earlier process may have stored this already
	Awaited bool  // the event is someone's message
}

// Message is something to say.
type Message struct {
	chat.Place
	Text     string // Markdown, unless Plain
	Plain    bool
	Rich     bool // show its tables and headings as such, where Telegram can
	Progress bool // an edit that only shows that work goes on
	Silent   bool
	ReplyTo  int64
	Buttons  [][]chat.Button
	ReplyBox bool // opens the reply box on the phone
	Origin   json.RawMessage
	Repeat   bool // send it again when the event is handled again
}

// parts checks and renders a message, without any token in it.
func (o *Outbox) parts(m Message) ([]render.Part, error) {
	if len(m.Text) > MaxText {
		return nil, fmt.Errorf("the text has %d bytes and the limit is %d: send it as a file", len(m.Text), MaxText)
	}
	if buttons := len(slices.Concat(m.Buttons...)); buttons > MaxButtons {
		return nil, fmt.Errorf("there are %d buttons and the limit is %d", buttons, MaxButtons)
	}
	for _, b := range slices.Concat(m.Buttons...) {
		if (b.Action == "") == (b.Copy == "") {
			return nil, fmt.Errorf("the button %q needs either an action or a text to copy", b.Text)
		} else if utf8.RuneCountInString(b.Copy) > maxCopy || o.Redact(b.Copy) != b.Copy {
			return nil, fmt.Errorf("the button %q can copy at most %d characters, and no secret", b.Text, maxCopy)
		}
	}
	draw := render.Markdown
	if m.Plain {
		draw = render.Plain
	} else if m.Rich {
		draw = render.Rich
	}
	parts := draw(o.Redact(m.Text))
	for i, part := range parts {
		// Markdown escapes can hide a token until it is rendered.
		clean := o.Redact(part.Text)
		if m.Rich && (clean != part.Text || o.Redact(string(part.Rich)) != string(part.Rich)) {
			m.Rich = false
			return o.parts(m)
		} else if clean != part.Text {
			parts[i] = render.Part{Text: clean}
		}
	}
	return parts, nil
}

// Send queues a text, split as needed, and returns its id.
func (o *Outbox) Send(by Author, m Message) (int64, error) {
	parts, err := o.parts(m)
	if err != nil {
		return 0, err
	}
	if len(parts) == 0 {
		return 0, errors.New("the text is empty")
	}
	rows := make([]*row, len(parts))
	for i, part := range parts {
		rows[i] = &row{kind: kindText, Place: m.Place, body: body{
			Text: part.Text, Entities: part.Entities, Rich: part.Rich, Covers: part.Covers, Origin: m.Origin, Silent: m.Silent || i > 0,
		}}
	}
	first, last := rows[0], rows[len(rows)-1]
	first.ReplyTo, last.Buttons, last.ReplyBox = m.ReplyTo, m.Buttons, m.ReplyBox
	cause := by.Cause(fmt.Sprint(kindText, m.Place, m.Text))
	cause.Resumed = cause.Resumed && !m.Repeat
	return o.add(by, cause, rows...)
}

// Edit replaces the text and buttons of the message with this id, or of its last part. Empty text keeps the old one.
func (o *Outbox) Edit(by Author, id int64, m Message) error {
	parts, err := o.parts(m)
	if err != nil {
		return err
	}
	if len(parts) > 1 {
		return errors.New("the text does not fit in one message")
	}
	r := &row{kind: kindEdit, Place: m.Place, handle: id, body: body{Buttons: m.Buttons, Progress: m.Progress}}
	if len(parts) == 1 {
		r.Text, r.Entities = parts[0].Text, parts[0].Entities
	}
	return o.change(by, r)
}

// Delete removes the message with this id. The place is used only if it is not stored yet.
func (o *Outbox) Delete(by Author, id int64, at chat.Place) error {
	return o.change(by, &row{kind: kindDelete, Place: at, handle: id})
}

// change queues r behind the message that it is about.
func (o *Outbox) change(by Author, r *row) error {
	if _, err := o.DB.Get("SELECT chat, thread FROM outbox WHERE id = ?", store.Args{r.handle}, &r.Chat, &r.Thread); err != nil {
		return err
	}
	_, err := o.add(by, by.Cause(fmt.Sprint(r.kind, r.handle, r.Text, r.Buttons)), r)
	return err
}

// React sets the bot's reaction to someone's message. It may be all the answer that the message gets, so it is never
// dropped, unless it is passing: more is to follow.
func (o *Outbox) React(by Author, at chat.Place, messageID int64, emoji string, passing bool) error {
	r := &row{kind: kindReact, Place: at, body: body{Text: emoji, MessageID: messageID, Passing: passing}}
	_, err := o.add(by, by.Cause(fmt.Sprint(kindReact, at, messageID, emoji)), r)
	return err
}

// add queues the rows of one message, unless an earlier handling of the event did, and returns the last one's id.
func (o *Outbox) add(by Author, cause Cause, rows ...*row) (id int64, err error) {
	if cause.Resumed {
		const query = "SELECT handle FROM outbox WHERE event = ? AND key = ?"
		if stored, err := o.DB.Get(query, store.Args{cause.Event, cause.Key}, &id); stored || err != nil {
			return id, err
		}
	}
	for _, r := range rows {
		r.id = cmp.Or(r.id, o.nextID())
		id = r.id
	}
	writes := make([]store.Write, len(rows))
	for i, r := range rows {
		r.handle, r.bot, r.cause, r.Awaited = cmp.Or(r.handle, id), cmp.Or(cause.Bot, o.Bot), cause, cause.Awaited
		writes[i] = r.insert(cause, waiting)
	}
	by.Defer(store.All(writes...), func() { o.push(rows...) })
	return id, nil
}

func (o *Outbox) nextID() int64 { return o.ids.Next(time.Now().UnixMilli()) }

func (r *row) insert(cause Cause, state string) store.Write {
	data, now := store.Encode(r.body), time.Now().UnixMilli()
	return func(tx *store.Tx) error {
		if r.kind == kindEdit || r.kind == kindDelete {
			// A phone that has not caught up may still show the old buttons.
			const retire = `UPDATE outbox SET pressed = 0 WHERE pressed IS NULL AND
				id IN (SELECT ?1 UNION ALL SELECT id FROM outbox WHERE kind = 'edit' AND handle = ?1)`
			if err := tx.Exec(retire, r.handle); err != nil {
				return err
			}
		}
		return tx.Exec(`INSERT INTO outbox (id, event, key, kind, bot, chat, thread, handle, body, state, created)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			r.id, cause.Event, cause.Key, r.kind, r.bot, r.Chat, r.Thread, r.handle, data, state, now)
	}
}
