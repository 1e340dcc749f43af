package luatest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"bridge/host/chat"
	"bridge/host/chat/inbox"
	"bridge/host/chat/outbox"
	"bridge/host/chat/telegram"
	"bridge/host/script"
	"bridge/host/store"
)

var bot = telegram.Identity{ID: 1}

// phone is a test's telegram.API. It takes everything, and remembers each message's buttons.
type phone struct {
	ids       atomic.Int64
	keyboards sync.Map // by message id, as JSON
}

func (p *phone) Call(_ context.Context, _ string, params telegram.Params) (gjson.Result, error) {
	id, edits := params["message_id"].(int64)
	if !edits {
		id = p.ids.Add(1)
	}
	if markup := params["reply_markup"]; markup != nil {
		p.keyboards.Store(id, store.Encode(markup))
	}
	return gjson.Parse(fmt.Sprintf(`{"message_id":%d}`, id)), nil
}

// decode reads what deliver has stored: a press, or a message with any fields that the test gave it.
func decode(raw gjson.Result, me telegram.Identity) (telegram.Update, bool) {
	update, ok := telegram.Decode(raw, me)
	if m := update.Message; m != nil {
		given := chat.Message{}
		ok = json.Unmarshal([]byte(raw.Get("given").Raw), &given) == nil
		if given.Command == "" && given.Kind == "text" && given.Typed != "" {
			given.Command, given.Args = m.Command, m.Args
		}
		update.Place, update.Message = given.Place, &given
	}
	return update, ok
}

type object = map[string]any

func (w *World) deliver(update object) (err error) {
	c := w.core()
	update["update_id"] = w.phone.ids.Add(1)
	w.aside(func(*caller) { err = c.Inbox.Commit(bot, []gjson.Result{gjson.ParseBytes(store.Encode(update))}) })
	return err
}

// send delivers a message, and returns its id in the inbox.
func (w *World) send(fields any) (int64, error) {
	shaped, err := w.Shape(fields, reflect.TypeFor[chat.Message]())
	if err != nil {
		return 0, script.Misuse("the message: %v", err)
	}
	m := shaped.(*chat.Message)
	if err := w.deliver(object{"given": m, "message": object{
		"message_id": m.MessageID, "date": m.Time.Unix(), "from": object{"id": m.From.ID, "first_name": m.From.Name},
		"chat": object{"id": m.Chat}, "text": m.Text,
	}}); err != nil {
		return 0, err
	}
	stored, err := inbox.First(w.services.DB, inbox.Versions(m.Chat, m.MessageID))
	return stored.ID, err
}

// shown is one of the bot's messages, as a script knows it.
type shown struct {
	ID    int64 `json:"id"`
	Event int64 `json:"event"`
}

// messageID returns Telegram's id for it.
func (w *World) messageID(m shown) (id int64, _ error) {
	said, err := outbox.Said(w.core().DB, m.Event, -1)
	for _, r := range said {
		if r.Handle == m.ID {
			id = r.MessageID
		}
	}
	return id, err
}

type press struct {
	chat.Place
	From      chat.User `json:"from"`
	MessageID int64     `json:"message_id"`
	Label     string    `json:"label"`
}

func (w *World) press(p press) (none, error) {
	key := ""
	if keyboard, ok := w.phone.keyboards.Load(p.MessageID); ok {
		for _, button := range gjson.GetBytes(keyboard.([]byte), "inline_keyboard.@flatten").Array() {
			if button.Get("text").Str == p.Label {
				key = cmp.Or(key, button.Get("callback_data").Str)
			}
		}
	}
	return none{}, w.deliver(object{"callback_query": object{
		"id": "1", "data": key, "from": object{"id": p.From.ID, "first_name": p.From.Name},
		"message": object{
			"message_id": p.MessageID, "date": 1, "chat": object{"id": p.Chat},
			"message_thread_id": p.Thread, "is_topic_message": p.Thread != 0,
		},
	}})
}
