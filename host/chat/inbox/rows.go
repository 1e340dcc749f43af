package inbox

import (
	"cmp"
	"time"

	"bridge/host/chat/telegram"
	"bridge/host/store"
)

func (it *item) messageID() int64 {
	switch {
	case it.message != nil:
		return it.message.MessageID
	case it.press != nil:
		return it.press.MessageID
	}
	return 0
}

// insert stores the item and sets its id, which stays 0 if the key is known. An empty key is never known.
func (it *item) insert(key string) store.Write {
	const query = `INSERT INTO inbox (key, seq, name, bot, chat, thread, message_id, raw, received, sender)
		VALUES (nullif(?, ''), ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING id`
	args := store.Args{key, it.seq, it.name, it.bot, it.Chat, it.Thread, it.messageID(), []byte(it.data), it.received.UnixMilli(), it.from}
	return func(tx *store.Tx) error {
		it.id = 0 // after a rollback
		_, err := tx.Get(query, args, &it.id)
		return err
	}
}

// skip finishes an item that no script will see. why is a code that scripts can word.
func (it *item) skip(why string) store.Write {
	return store.Exec("UPDATE inbox SET done = ?, why = ?, later = NULL WHERE id = ?", time.Now().UnixMilli(), why, it.id)
}

func load(db *store.DB, clauses string, args ...any) ([]*item, error) {
	const columns = `SELECT id, seq, name, bot, chat, thread, raw, received, round, failures + (error != ''), attempts, forced,
		sender, later FROM inbox `
	return store.List(db, columns+clauses, args, func(to **item) []any {
		it := &item{}
		*to = it
		return []any{&it.id, &it.seq, &it.name, &it.bot, &it.Chat, &it.Thread, (*[]byte)(&it.data), store.Time(&it.received),
			&it.round, &it.failures, &it.attempts, &it.forced, &it.from, store.JSON(&it.later)}
	})
}

// noteStrangers keeps the latest few senders, so that the owner can look up an id to allow.
func (in *Inbox) noteStrangers(strangers map[[2]int64]telegram.Update) {
	if len(strangers) == 0 {
		return
	}
	var writes []store.Write
	for _, s := range strangers {
		writes = append(writes, store.Exec("INSERT OR REPLACE INTO strangers VALUES (?, ?, ?, ?)",
			s.Chat, s.From.ID, cmp.Or(s.Title, s.From.Name), time.Now().UnixMilli()))
	}
	in.DB.Queue(store.All(append(writes, store.Exec(`DELETE FROM strangers WHERE (chat, user) NOT IN
		(SELECT chat, user FROM strangers ORDER BY seen DESC LIMIT 50)`))...), nil)
}

// Stranger is a sender who was turned away.
type Stranger struct {
	Chat int64     `json:"chat"`
	User int64     `json:"user"`
	Name string    `json:"name"` // the group's, or else the user's
	Seen time.Time `json:"seen"`
}

// Strangers lists the latest senders who were turned away, newest first.
func Strangers(db *store.DB) ([]Stranger, error) {
	return store.List(db, "SELECT chat, user, name, seen FROM strangers ORDER BY seen DESC", nil, func(s *Stranger) []any {
		return []any{&s.Chat, &s.User, &s.Name, store.Time(&s.Seen)}
	})
}
