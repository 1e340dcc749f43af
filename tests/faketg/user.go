package faketg

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-telegram/bot/models"
	"github.com/tidwall/gjson"
)

// Option changes a message that a user sends, or a press.
type Option func(*draft)

type draft struct {
	message
	links        [][2]string
	styles       [][3]string
	quote        string
	size         int64
	data         *string
	inaccessible bool
}

// From sets the user. Unless InChat says otherwise, the chat is that user's private one.
func From(user int64) Option { return func(d *draft) { d.From = user } }

// InChat sets the chat.
func InChat(chat int64) Option { return func(d *draft) { d.Chat = chat } }

// InTopic sets the topic, of a forum with InChat and otherwise of the private chat.
func InTopic(topic int) Option { return func(d *draft) { d.Topic = topic } }

// ReplyTo makes the message a swipe-reply, in the chat and topic of its target.
func ReplyTo(m Message) Option {
	return func(d *draft) { d.ReplyTo, d.Chat, d.Topic = m.ID, m.Chat, m.Topic }
}

// Quote quotes a part of the message given to ReplyTo.
func Quote(text string) Option { return func(d *draft) { d.quote = text } }

// Forwarded marks the message as a forward of the stranger's words.
func Forwarded() Option {
	author := object{"id": Stranger, "is_bot": false, "first_name": "Olive", "username": "o1ive_owner"}
	return Field("forward_origin", object{"type": "user", "sender_user": author, "date": 1797992800})
}

// ViaBot marks the message as sent through another bot.
func ViaBot() Option {
	return Field("via_bot", object{"id": 77, "is_bot": true, "first_name": "Inline", "username": "inline_test_bot"})
}

// Date sets when the message was sent. One from over 24 hours ago is never delivered.
func Date(at time.Time) Option { return func(d *draft) { d.Sent = at } }

// Link hides a URL behind the first occurrence of label in the text.
func Link(label, url string) Option {
	return func(d *draft) { d.links = append(d.links, [2]string{label, url}) }
}

// Styled formats the first occurrence of part in the text. A value is the language of a "pre".
func Styled(kind, part string, value ...string) Option {
	return func(d *draft) { d.styles = append(d.styles, [3]string{kind, part, strings.Join(value, "")}) }
}

// InAlbum makes the message an item of the album with this id.
func InAlbum(id string) Option { return Field("media_group_id", id) }

// Field sets any other field of the message's JSON, such as "location" or "sender_chat".
func Field(name string, value any) Option { return func(d *draft) { d.extra[name] = value } }

// Data makes a press carry this data in place of its button's, as a changed client can.
func Data(data string) Option { return func(d *draft) { d.data = &data } }

// Inaccessible makes a press arrive without its message's content, as for a very old message.
func Inaccessible() Option { return func(d *draft) { d.inaccessible = true } }

func (b *Bot) draft(opts []Option) *draft {
	d := &draft{message: message{Message{From: Owner, Sent: b.now()}, object{}}}
	for _, opt := range opts {
		opt(d)
	}
	d.Chat = cmp.Or(d.Chat, d.From)
	return d
}

// Send sends a message from the owner, with commands and URLs marked. With a file, text is the caption.
func (b *Bot) Send(text string, opts ...Option) Message {
	b.s.t.Helper()
	defer b.lock()()
	d := b.draft(opts)
	m := &d.message
	m.Text, m.Entities = text, b.entities(text, d.links)
	for _, s := range d.styles {
		m.Entities = append(m.Entities, models.MessageEntity{
			Type: models.MessageEntityType(s[0]), Offset: b.offsetOf(s[1], text), Length: countUnits(s[1]), Language: s[2],
		})
	}
	if d.quote != "" {
		target := b.live(m.Chat, m.ReplyTo)
		if target == nil {
			b.s.t.Fatal("faketg: Quote needs ReplyTo, and a message that exists")
			return Message{}
		}
		m.extra["quote"] = object{"text": d.quote, "position": b.offsetOf(d.quote, target.Text), "is_manual": true}
	}
	if m.File != nil {
		m.File.claimed = d.size
		b.store(m.File)
	}
	for _, value := range m.extra {
		raw, _ := json.Marshal(value) // deliver reports a failure
		b.learn(gjson.ParseBytes(raw))
	}
	b.post(m)
	m.UpdateID = b.deliver("message", b.messageJSON(m, true), m.Sent.Add(messageLife))
	return m.Message
}

// SendAlbum sends one message for each file, the first with the caption. The options apply to all.
func (b *Bot) SendAlbum(caption string, files []Option, opts ...Option) []Message {
	b.s.t.Helper()
	album := InAlbum(strconv.FormatInt(time.Now().UnixNano(), 10))
	var items []Message
	for _, file := range files {
		items, caption = append(items, b.Send(caption, append([]Option{file, album}, opts...)...)), ""
	}
	return items
}

// Edit changes the text of a user's message.
func (b *Bot) Edit(sent Message, text string, file ...Option) Message {
	b.s.t.Helper()
	defer b.lock()()
	m := b.known(sent)
	if d := b.draft(file); d.File != nil {
		m.File = d.File
		b.store(m.File)
	}
	b.rewrite(m, text, b.entities(text, nil))
	m.UpdateID = b.deliver("edited_message", b.messageJSON(m, true), m.Edited.Add(messageLife))
	return m.Message
}

// Delete deletes a message as the user. The bot is not told.
func (b *Bot) Delete(sent Message) {
	b.s.t.Helper()
	defer b.lock()()
	m := b.known(sent)
	m.Deleted = true
	b.touch(m)
}

// Press is a tap on a button.
type Press struct {
	ID       string
	UpdateID int64
}

type press struct {
	at       time.Time
	answered bool
	answer   string
}

// Press taps the button with this label, or else the only one whose label contains it. The button is looked for in
// seen as it was returned, so a button that has since been removed can still be pressed.
func (b *Bot) Press(seen Message, label string, opts ...Option) Press {
	b.s.t.Helper()
	defer b.lock()()
	m, d := b.known(seen), b.draft(opts)
	buttons := slices.Concat(seen.Buttons...)
	exact := slices.Contains(seen.Labels(), label)
	buttons = slices.DeleteFunc(buttons, func(button Button) bool {
		return button.Data == "" || !strings.Contains(button.Text, label) || exact && button.Text != label
	})
	if len(buttons) != 1 {
		b.s.t.Fatalf("faketg: %d buttons match %q among %q\n%s", len(buttons), label, seen.Labels(), b.transcript())
	}
	id := strconv.Itoa(len(b.presses) + 1)
	b.presses[id] = &press{at: b.now()}
	query := object{
		"id": id, "from": b.userJSON(d.From), "chat_instance": strconv.FormatInt(m.Chat, 10),
		"data": *cmp.Or(d.data, &buttons[0].Data), "message": b.messageJSON(m, true),
	}
	if d.inaccessible || m.Deleted {
		query["message"] = object{"message_id": m.ID, "chat": b.chatJSON(m.Chat), "date": 0}
	}
	return Press{ID: id, UpdateID: b.deliver("callback_query", query, b.now().Add(pressLife))}
}

func (b *Bot) deliver(kind string, content object, expires time.Time) int64 {
	b.s.t.Helper()
	return b.queue.add(kind, expires, func(id int64) []byte {
		raw, err := json.Marshal(object{"update_id": id, kind: content})
		if err != nil {
			b.s.t.Fatalf("faketg: %v", err)
		}
		return raw
	})
}

func (b *Bot) known(m Message) *message {
	b.s.t.Helper()
	live := b.chat(m.Chat).messages[m.ID]
	if live == nil {
		b.s.t.Fatalf("faketg: chat %d has no message %d", m.Chat, m.ID)
	}
	return live
}

func (b *Bot) offsetOf(part, text string) int {
	b.s.t.Helper()
	before, _, ok := strings.Cut(text, part)
	if !ok {
		b.s.t.Fatalf("faketg: %q is not in %q", part, text)
	}
	return countUnits(before)
}

var marked = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`((?:https?://[\w-]+|\bwww)\.[^\s<>"]*[^\s<>".,;:!?')])|(?:^|[^\pL\pN_/<>])(/\w+(?:@\w+)?/?)`)
})

// entities marks what Telegram marks in typed text, and the hidden links.
func (b *Bot) entities(text string, links [][2]string) []models.MessageEntity {
	b.s.t.Helper()
	byOffset := map[int]models.MessageEntity{}
	at, offset := 0, 0
	for _, m := range marked().FindAllStringSubmatchIndex(text, -1) {
		kind, start, end := models.MessageEntityTypeURL, m[2], m[3]
		if start < 0 {
			kind, start, end = models.MessageEntityTypeBotCommand, m[4], m[5]
			if name, _, _ := strings.Cut(text[start+1:end], "@"); len(name) > 64 || text[end-1] == '/' {
				continue
			}
		}
		offset, at = offset+countUnits(text[at:start]), start
		byOffset[offset] = models.MessageEntity{Type: kind, Offset: offset, Length: countUnits(text[start:end])}
	}
	for _, link := range links {
		offset := b.offsetOf(link[0], text)
		byOffset[offset] = models.MessageEntity{Type: models.MessageEntityTypeTextLink, Offset: offset, Length: countUnits(link[0]), URL: link[1]}
	}
	return slices.SortedFunc(maps.Values(byOffset), func(a, b models.MessageEntity) int { return a.Offset - b.Offset })
}
