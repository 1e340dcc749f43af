package faketg

import (
	"cmp"
	"slices"
	"unicode/utf8"
)

// Topic is one that the bot has made or changed.
type Topic struct {
	Name string
	Icon string // its emoji
}

// topicIcons are some of the emoji that Telegram has an icon for. Here each is its own id.
var topicIcons = []string{"⚡️", "❓", "✅", "❗️", "💬", "📁"}

// ThreadedMode gives the bot's private chats topics, as BotFather's switch does.
func (b *Bot) ThreadedMode() {
	defer b.lock()()
	b.threaded = true
}

// SendOutside sends the owner's text from outside any topic in Threaded Mode, which opens a new one for it.
func (b *Bot) SendOutside(text string) Message {
	b.s.t.Helper()
	unlock := b.lock()
	b.lastID++
	topic := InTopic(b.lastID)
	unlock()
	b.Send("", topic, Field("forum_topic_created", object{"name": text, "icon_color": 7322096, "is_name_implicit": true}))
	return b.Send(text, topic)
}

// WaitTopic waits until a topic looks like this, and returns its id.
func (b *Bot) WaitTopic(chat int64, want Topic) (id int) {
	b.s.t.Helper()
	b.until("the topic "+want.Icon+want.Name, func() bool {
		for thread, topic := range b.chat(chat).looks {
			if id = thread; topic == want {
				return true
			}
		}
		return false
	})
	return id
}

func (b *Bot) hasTopics(chat int64) bool {
	return chat > 0 && b.threaded || chat < 0 && b.chatJSON(chat)["is_forum"] == true
}

// setTopic makes a topic, or changes the one that the call names.
func (b *Bot) setTopic(c Call) (any, error) {
	chat, err := b.destination(c)
	id, look := int(c.Int("message_thread_id")), Topic{c.Params["name"], c.Params["icon_custom_emoji_id"]}
	switch {
	case err != nil:
		return nil, err
	case !b.hasTopics(c.Int("chat_id")):
		return nil, badRequest("the chat is not a forum")
	case look.Name == "" || utf8.RuneCountInString(look.Name) > 128:
		return nil, badRequest("TOPIC_TITLE_EMPTY")
	case look.Icon != "" && !slices.Contains(topicIcons, look.Icon):
		return nil, badRequest("PREMIUM_ACCOUNT_REQUIRED")
	case id != 0 && chat.looks[id] == look:
		return nil, badRequest("TOPIC_NOT_MODIFIED")
	}
	b.lastID++
	id = cmp.Or(id, b.lastID)
	chat.topics[id], chat.looks[id] = true, look
	return object{"message_thread_id": id, "name": look.Name}, nil
}

func topicIconsJSON() (stickers []object) {
	for _, emoji := range topicIcons {
		stickers = append(stickers, object{"emoji": emoji, "custom_emoji_id": emoji})
	}
	return stickers
}
