package inbox

import (
	"github.com/tidwall/gjson"

	"bridge/host/chat"
	"bridge/host/store"
	"bridge/host/telegram"
)

// Identity returns the bot that the latest messages were sent to.
func Identity(db *store.DB) (me telegram.Identity, err error) {
	_, err = state.Get(db, "me", &me)
	return me, err
}

// Stored puts a handled message together again as its job had it, or returns nil. It only reads.
func Stored(db *store.DB, id int64, me telegram.Identity, owner int64) (*chat.Message, error) {
	in := &Inbox{Config: Config{DB: db}}
	group, err := in.load("WHERE (id = ?1 OR head = ?1) AND name = ?2 ORDER BY id", id, MessageEvent)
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
