package outbox

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"bridge/host/chat"
	"bridge/host/chat/telegram"
	"bridge/host/store"
)

const maxTopicName = 120 // Telegram takes 128, and a mark may have to go in front

// Topic is how a topic looks in the chat's list.
type Topic struct {
	Name string
	Mark string // an emoji, or ""
}

// HasTopics asks Telegram whether a chat is a forum, or a private one in Threaded Mode.
func (o *Outbox) HasTopics(ctx context.Context, chatID int64) (bool, error) {
	if chatID > 0 {
		me, err := telegram.Ask(ctx, o.API, "getMe", nil)
		return me.Get("has_topics_enabled").Bool(), err
	}
	group, err := telegram.Ask(ctx, o.API, "getChat", telegram.Params{"chat_id": chatID})
	return group.Get("is_forum").Bool(), err
}

func (o *Outbox) topicRow(at chat.Place, t Topic) (*row, error) {
	name := []rune(strings.Join(strings.Fields(o.Redact(t.Name)), " "))
	if len(name) == 0 {
		return nil, errors.New("a topic needs a name")
	} else if len(name) > maxTopicName {
		name = append(name[:maxTopicName-1], '…')
	}
	return &row{kind: kindTopic, Place: chat.Place{Chat: at.Chat}, body: body{Text: string(name), Mark: t.Mark, MessageID: at.Thread}}, nil
}

// CreateTopic makes a topic now, unless an earlier handling of the event did, and returns its id.
func (o *Outbox) CreateTopic(ctx context.Context, by Author, chatID int64, t Topic) (thread int64, err error) {
	r, err := o.topicRow(chat.Place{Chat: chatID}, t)
	if err != nil {
		return 0, err
	}
	cause := by.Cause(fmt.Sprint("new topic", chatID, t.Name))
	const query = "SELECT thread FROM outbox WHERE event = ? AND key = ?"
	if made, err := o.DB.Get(query, store.Args{cause.Event, cause.Key}, &thread); made || err != nil {
		return thread, err
	}
	made, err := telegram.Ask(ctx, o.API, "createForumTopic", o.withLook(ctx, r, telegram.Params{"chat_id": chatID}))
	if o.learn(chatID, kindTopic, err); err != nil {
		return 0, err
	}
	r.id, r.Thread = o.nextID(), made.Get("message_thread_id").Int()
	finish := store.Exec("UPDATE outbox SET finished = ? WHERE id = ?", time.Now().UnixMilli(), r.id)
	return r.Thread, o.DB.Do(store.All(r.insert(cause, sent), finish))
}

// EditTopic queues a new name and mark for a topic.
func (o *Outbox) EditTopic(by Author, at chat.Place, t Topic) error {
	r, err := o.topicRow(at, t)
	if err == nil {
		_, err = o.add(by, by.Cause(fmt.Sprint(kindTopic, at, t)), r)
	}
	return err
}

// withLook adds a topic's name and icon. Telegram has icons for only some emoji, so any other goes before the name.
func (o *Outbox) withLook(ctx context.Context, r *row, params telegram.Params) telegram.Params {
	params["name"], params["icon_custom_emoji_id"] = r.Text, ""
	if r.Mark == "" {
		return params
	}
	const selector = "\ufe0f"
	icons, _ := telegram.Ask(ctx, o.API, "getForumTopicIconStickers", nil) // without them the name has the mark
	for _, icon := range icons.Array() {
		if strings.TrimSuffix(icon.Get("emoji").Str, selector) == strings.TrimSuffix(r.Mark, selector) {
			params["icon_custom_emoji_id"] = icon.Get("custom_emoji_id").Str
			return params
		}
	}
	params["name"] = r.Mark + " " + r.Text
	return params
}
