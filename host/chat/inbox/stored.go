package inbox

import (
	"context"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/chat"
	"bridge/host/chat/telegram"
	"bridge/host/store"
)

// Record is a stored message, press or event, and what became of it.
type Record struct {
	chat.Place
	ID, Bot           int64
	Name              string
	Raw               []byte
	Received, Done    time.Time
	Route, Why, Error string
	Outcome           string
	Round, Attempts   int
}

// Query picks records.
type Query struct {
	condition string
	args      store.Args
}

const wholeMessage = "name = 'message' AND head IS NULL"

// ByID picks one record. For a part of an album or a paste, that is the whole's.
func ByID(id int64) Query {
	return Query{"id = (SELECT coalesce(head, id) FROM inbox WHERE id = ?)", store.Args{id}}
}

// Among picks the records with these ids.
func Among(ids []int64) Query {
	return Query{"id IN (SELECT value FROM json_each(?))", store.Args{string(store.Encode(ids))}}
}

// ByKey picks the event that was posted with a key.
func ByKey(key string) Query { return Query{"key = ?", store.Args{key}} }

// Versions picks a user's message and its edits, by Telegram's id for it.
func Versions(chatID, messageID int64) Query {
	return Query{"id IN (SELECT coalesce(head, id) FROM inbox WHERE chat = ? AND message_id = ? AND name = 'message')", store.Args{chatID, messageID}}
}

// Before picks the messages in a place that are older than an id.
func Before(at chat.Place, id int64) Query {
	return Query{"+chat = ? AND thread = ? AND id < ? AND " + wholeMessage, store.Args{at.Chat, at.Thread, id}}
}

// Since picks the messages that were received from a time on.
func Since(received time.Time) Query {
	return Query{"received >= ? AND " + wholeMessage, store.Args{received.UnixMilli()}}
}

// FromTelegram picks all messages and presses.
func FromTelegram() Query { return Query{condition: "bot != 0"} }

// Find returns up to limit records, newest first, or with -1 all.
func Find(db *store.DB, q Query, limit int) ([]Record, error) {
	outcome := "''" // only the daemon migrates the database, so a command may find it without this column
	if _, err := db.Get("SELECT name FROM pragma_table_info('inbox') WHERE name = 'outcome'", nil, &outcome); err != nil {
		return nil, err
	}
	columns := "SELECT id, bot, name, chat, thread, raw, received, done, route, why, " + outcome + ", error, round, attempts FROM inbox WHERE "
	return store.List(db, columns+q.condition+" ORDER BY id DESC LIMIT ?", append(q.args, limit), func(r *Record) []any {
		return []any{&r.ID, &r.Bot, &r.Name, &r.Chat, &r.Thread, &r.Raw, store.Time(&r.Received), store.Time(&r.Done),
			&r.Route, &r.Why, &r.Outcome, &r.Error, &r.Round, &r.Attempts}
	})
}

// First returns the newest record that q picks. If there is none, its ID is 0.
func First(db *store.DB, q Query) (Record, error) {
	list, err := Find(db, q, 1)
	return append(list, Record{})[0], err
}

// Identity returns the bot that the latest messages were sent to.
func Identity(db *store.DB) (me telegram.Identity, err error) {
	_, err = state.Get(db, "me", &me)
	return me, err
}

// Stored puts a handled message together again as its job had it, or returns nil. It only reads.
func Stored(db *store.DB, id int64, me telegram.Identity, owner int64) (*chat.Message, error) {
	// Not load: the database may lack its newer columns, since only the daemon migrates it.
	const query = "SELECT id, raw, round, forced FROM inbox WHERE (id = ?1 OR head = ?1) AND name = ?2 ORDER BY id"
	group, err := store.List(db, query, store.Args{id, MessageEvent}, func(to **item) []any {
		it := &item{}
		*to = it
		return []any{&it.id, (*[]byte)(&it.data), &it.round, &it.forced}
	})
	if err != nil || len(group) == 0 {
		return nil, err
	}
	for _, it := range group {
		update, _ := telegram.Decode(gjson.ParseBytes(it.data), me)
		if it.message = update.Message; it.message == nil {
			return nil, nil
		}
		it.message.ID, it.message.Owner = it.id, update.From.ID == owner
	}
	return merge(group), nil
}

// Needs returns the unfinished events. One that is handled again finds its earlier replies and runs, and so does not
// repeat them.
func (in *Inbox) Needs() ([]int64, error) {
	return store.Column[int64](in.DB, "SELECT id FROM inbox INDEXED BY inbox_open WHERE done IS NULL")
}

// Prune deletes the events that were finished before a time and are not needed, and returns how many that was.
func (in *Inbox) Prune(ctx context.Context, before time.Time, needed []int64) (int, error) {
	defer in.DB.Queue(store.Exec("DELETE FROM made WHERE event NOT IN (SELECT id FROM inbox)"), nil)
	return in.DB.Sweep(ctx, store.Sweep{
		Change: "DELETE FROM inbox", Table: "inbox", Old: "done < ?1", Unneeded: "coalesce(head, id) NOT IN needed",
	}, before, needed)
}
