package outbox

import (
	"context"
	"time"

	"bridge/host/store"
)

// Record is a stored text, file or reaction.
type Record struct {
	Kind, Key         string
	Handle            int64 // the same for all parts of a long text
	MessageID         int64 // Telegram's, once it is sent
	Text, FileName    string
	State, Error      string
	Created, Finished time.Time
}

// Said returns what an event's handling said, oldest first, up to a limit or with -1 all.
func Said(db *store.DB, event int64, limit int) ([]Record, error) {
	const query = `SELECT kind, key, handle, coalesce(message_id, 0),
		coalesce(CAST(body AS TEXT) ->> 'text', ''), coalesce(CAST(body AS TEXT) ->> 'file_name', ''),
		state, error, created, finished FROM outbox WHERE event = ? AND kind IN ('text', 'file', 'react') ORDER BY id LIMIT ?`
	return store.List(db, query, store.Args{event, limit}, func(r *Record) []any {
		return []any{&r.Kind, &r.Key, &r.Handle, &r.MessageID, &r.Text, &r.FileName, &r.State, &r.Error, store.Time(&r.Created), store.Time(&r.Finished)}
	})
}

// Text returns the start of the message with an id, and when it was written.
func Text(db *store.DB, id int64) (text string, at time.Time, err error) {
	const query = "SELECT substr(coalesce(CAST(body AS TEXT) ->> 'text', ''), 1, 3000), created FROM outbox WHERE id = ?"
	_, err = db.Get(query, store.Args{id}, &text, store.Time(&at))
	return text, at, err
}

// Blocked reports whether Telegram forbade the latest message that it was offered for a chat.
func Blocked(db *store.DB, chatID int64) (blocked bool, err error) {
	const query = `SELECT error LIKE 'Telegram answered 403:%' FROM outbox
		WHERE chat = ? AND kind IN ('text', 'file') AND state IN ('sent', 'parked', 'failed') ORDER BY id DESC LIMIT 1`
	_, err = db.Get(query, store.Args{chatID}, &blocked)
	return blocked, err
}

// EventOf returns the event that caused one of the bot's messages, by Telegram's id for that, or 0.
func EventOf(db *store.DB, chatID, messageID int64) (event int64, err error) {
	_, err = db.Get("SELECT event FROM outbox WHERE chat = ? AND message_id = ? AND message_id > 0 ORDER BY id", store.Args{chatID, messageID}, &event)
	return event, err
}

// Arrival is where and when Telegram took a message. It is zero until then.
type Arrival struct {
	Chat, MessageID int64
	Time            time.Time
}

// Arrival looks up the message with this id.
func (o *Outbox) Arrival(id int64) (a Arrival, err error) {
	_, err = o.DB.Get("SELECT chat, message_id, finished FROM outbox WHERE id = ? AND message_id > 0", store.Args{id},
		&a.Chat, &a.MessageID, store.Time(&a.Time))
	return a, err
}

// Prune deletes what was sent before a time, and returns how many rows that was. The messages of a needed event stay,
// since they carry its buttons and take its swipe-replies, and so does one that is still being edited.
func (o *Outbox) Prune(ctx context.Context, before time.Time, needed []int64) (int, error) {
	return o.DB.Sweep(ctx, store.Sweep{
		Change: "DELETE FROM outbox", Table: "outbox",
		Old: `finished < ?1 AND (id != handle OR NOT EXISTS (SELECT 1 FROM outbox AS edit
			WHERE edit.kind = 'edit' AND edit.handle = outbox.id AND coalesce(edit.finished, ?1) >= ?1))`,
		Unneeded: "event NOT IN needed AND handle NOT IN (SELECT handle FROM outbox WHERE event IN needed)",
	}, before, needed)
}
