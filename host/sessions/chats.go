package sessions

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/tidwall/gjson"

	"bridge/host/chat/inbox"
	"bridge/host/chat/telegram"
	"bridge/host/store"
)

// Chat is a chat that has written to the bot.
type Chat struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
}

type chats []Chat

func (c *chats) add(id int64, name string) {
	if !slices.ContainsFunc(*c, func(chat Chat) bool { return chat.ID == id }) {
		*c = append(*c, Chat{ID: id, Name: oneLine(name)})
	}
}

func (c *chats) addUpdate(raw gjson.Result) {
	if update, ok := telegram.Decode(raw, telegram.Identity{}); ok {
		c.add(update.Chat, cmp.Or(update.Title, update.From.Name))
	}
}

// RecentChats lists the chats of the updates that Telegram holds, unless api is nil, and then those in the database
// of the state folder dir. It acknowledges no update.
func RecentChats(ctx context.Context, dir string, api telegram.API) ([]Chat, error) {
	found := chats{}
	if api != nil {
		updates, err := telegram.Ask(ctx, api, "getUpdates", nil)
		if err != nil {
			return nil, err
		}
		for _, raw := range slices.Backward(updates.Array()) {
			found.addUpdate(raw)
		}
	}
	db, err := store.OpenReadOnly(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return found, nil
	} else if err != nil {
		return nil, err
	}
	strangers, err := inbox.Strangers(db)
	for _, stranger := range strangers {
		found.add(stranger.Chat, stranger.Name)
	}
	recent, again := inbox.Find(db, inbox.FromTelegram(), 200)
	for _, record := range recent {
		found.addUpdate(gjson.ParseBytes(record.Raw))
	}
	return found, errors.Join(err, again, db.Close())
}
