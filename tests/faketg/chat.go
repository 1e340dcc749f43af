package faketg

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/go-telegram/bot/models"
)

// Message is a message as the user sees it, at the moment when it was returned.
type Message struct {
	ID       int
	UpdateID int64 // of the update that last carried a user's message; 0 if it was filtered out
	Chat     int64
	Topic    int
	From     int64
	ByBot    bool
	ReplyTo  int
	Text     string // or the caption
	Entities []models.MessageEntity
	Rich     string // a rich message as JSON; Text then has its words
	Buttons  [][]Button
	File     *File
	Reaction string   // the bot's
	Edits    []string // earlier texts, oldest first
	Silent   bool
	Preview  bool // whether link previews were left on
	Deleted  bool
	Sent     time.Time
	Edited   time.Time

	position int // in the bot's history
}

// Button is one button of an inline keyboard.
type Button struct {
	Text  string                `json:"text"`
	Data  string                `json:"callback_data,omitempty"`
	URL   string                `json:"url,omitempty"`
	Style string                `json:"style,omitempty"`
	Copy  models.CopyTextButton `json:"copy_text,omitzero"`
}

// Labels returns the text of each button, row after row.
func (m Message) Labels() []string {
	var labels []string
	for _, button := range slices.Concat(m.Buttons...) {
		labels = append(labels, button.Text)
	}
	return labels
}

// Styled returns each stretch of the text that has an entity of this kind, such as "bold" or "code".
func (m Message) Styled(kind models.MessageEntityType) []string {
	var found []string
	for _, e := range m.Entities {
		if e.Type == kind {
			found = append(found, sliceUnits(m.Text, e.Offset, e.Length))
		}
	}
	return found
}

// message is the live form of a Message. Its slices are replaced or appended to, never changed, so copies stay true.
type message struct {
	Message
	extra object // further fields of its JSON
}

type chat struct {
	messages map[int]*message
	topics   map[int]bool
	looks    map[int]Topic
	recent   []time.Time // when it took each message of the last minute, if the server is throttled
	typing   time.Time   // when "typing" ends
}

// chat returns a chat, which the bot knows from now on.
func (b *Bot) chat(id int64) *chat {
	if b.chats[id] == nil {
		b.chats[id] = &chat{messages: map[int]*message{}, topics: map[int]bool{}, looks: map[int]Topic{}}
	}
	return b.chats[id]
}

// AddChat lets the bot write to a chat and its topics before anyone has written there. A negative id is a supergroup.
func (b *Bot) AddChat(id int64, topics ...int) {
	defer b.lock()()
	c := b.chat(id)
	for _, topic := range topics {
		c.topics[topic] = true
	}
}

// DeleteTopic removes a topic, so that sending to it fails.
func (b *Bot) DeleteTopic(chat int64, topic int) {
	defer b.lock()()
	delete(b.chat(chat).topics, topic)
}

// post adds a message to its chat, with the next id unless it has one.
func (b *Bot) post(m *message) {
	if m.ID == 0 {
		m.ID = b.lastID + 1
	}
	b.lastID = max(b.lastID, m.ID)
	c := b.chat(m.Chat)
	if c.messages[m.ID] = m; m.Topic != 0 {
		c.topics[m.Topic] = true
	}
	if b.messages = append(b.messages, m); m.ByBot {
		b.sent, c.typing = append(b.sent, m), time.Time{}
	}
	b.touch(m)
}

func (b *Bot) touch(m *message) {
	b.history = append(b.history, m)
	m.position = len(b.history)
	b.changed.fire()
}

func (b *Bot) rewrite(m *message, text string, entities []models.MessageEntity) {
	if text != m.Text {
		m.Edits = append(m.Edits, m.Text)
	}
	m.Text, m.Entities, m.Edited = text, entities, b.now()
	b.touch(m)
}

// live returns a message that exists and is not deleted, or nil.
func (b *Bot) live(chat int64, id int) *message {
	if c := b.chats[chat]; c != nil && c.messages[id] != nil && !c.messages[id].Deleted {
		return c.messages[id]
	}
	return nil
}

func (b *Bot) userJSON(id int64) object {
	switch id {
	case b.ID:
		return object{"id": id, "is_bot": true, "first_name": "Bridge", "username": b.Username}
	case Owner:
		return object{"id": id, "is_bot": false, "first_name": "Olive", "username": "olive_owner"}
	case Stranger: // Only the id tells the two apart.
		return object{"id": id, "is_bot": false, "first_name": "Olive", "username": "o1ive_owner"}
	}
	return object{"id": id, "is_bot": false, "first_name": "Guest"}
}

func (b *Bot) chatJSON(id int64) object {
	if id < 0 {
		return object{"id": id, "type": "supergroup", "title": "Agents", "is_forum": id == Forum || len(b.chat(id).topics) > 0}
	}
	private := b.userJSON(id)
	delete(private, "is_bot")
	private["type"] = "private"
	return private
}

// messageJSON is a message as the API shows it. What it replies to is shown one level deep.
func (b *Bot) messageJSON(m *message, withReply bool) object {
	o := object{"message_id": m.ID, "from": b.userJSON(m.From), "chat": b.chatJSON(m.Chat), "date": m.Sent.Unix()}
	textKey, entitiesKey := "text", "entities"
	if m.File != nil {
		textKey, entitiesKey, o[m.File.Kind] = "caption", "caption_entities", m.File.json()
	}
	if m.Rich != "" {
		o["rich_message"] = json.RawMessage(m.Rich)
	} else if m.Text != "" {
		o[textKey] = m.Text
	}
	if len(m.Entities) > 0 {
		o[entitiesKey] = m.Entities
	}
	if len(m.Buttons) > 0 {
		o["reply_markup"] = object{"inline_keyboard": m.Buttons}
	}
	if !m.Edited.IsZero() {
		o["edit_date"] = m.Edited.Unix()
	}
	if m.Topic != 0 {
		o["message_thread_id"], o["is_topic_message"] = m.Topic, true
	}
	if target := b.live(m.Chat, m.ReplyTo); withReply && target != nil {
		o["reply_to_message"] = b.messageJSON(target, false)
	} else if withReply && m.Topic != 0 && m.Chat < 0 {
		notice := &message{Message{ID: m.Topic, Chat: m.Chat, Topic: m.Topic, From: Owner, Sent: m.Sent},
			object{"forum_topic_created": object{"name": "topic", "icon_color": 7322096}}}
		o["reply_to_message"] = b.messageJSON(notice, false)
	}
	maps.Copy(o, m.extra)
	return o
}
