package telegram

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/tidwall/gjson"

	"bridge/host/chat"
)

// Update is a message or a press, with who made it and where.
type Update struct {
	chat.Place
	From    chat.User
	Title   string // a group's name
	Message *chat.Message
	Press   *chat.Press
}

// Decode reads a raw update field by field, so one odd field costs only itself.
// It reports false for what no person said to this bot: notices, channel posts, anonymous admins and unknown kinds.
func Decode(raw gjson.Result, me Identity) (Update, bool) {
	top := fields(raw.Map())
	if query := top.object("callback_query"); len(query) > 0 {
		on := query.object("message")
		press := &chat.Press{
			Place: on.place(), From: query.object("from").user(), MessageID: on["message_id"].Int(),
			Query: query["id"].String(), Key: query["data"].String(),
		}
		return Update{Place: press.Place, From: press.From, Press: press}, press.From.ID != 0 && press.Chat != 0
	}
	m, edited := top.object("message"), false
	if len(m) == 0 {
		m, edited = top.object("edited_message"), true
	}
	msg := &chat.Message{
		Content: m.content(), Place: m.place(), MessageID: m["message_id"].Int(),
		Edited: edited, Album: m["media_group_id"].String(),
	}
	if msg.From.ID == 0 || m.has("sender_chat") || msg.Kind == "other" && m.isNotice() {
		return Update{}, false
	}
	msg.Quote = m.quote(me)
	if msg.Forward == nil && msg.Kind != "sticker" {
		msg.Typed = msg.Text
	}
	if word, bot, args, ok := command(msg.Typed); ok && msg.Kind == "text" {
		if bot == "" || strings.EqualFold(bot, me.Username) {
			msg.Command, msg.Args = word, args
		} else if msg.Chat != msg.From.ID {
			return Update{}, false // for another bot in the group
		}
	}
	return Update{Place: msg.Place, From: msg.From, Title: m["chat"].Get("title").String(), Message: msg}, true
}

// Migration returns the old and new id of a group that an update says has become a supergroup, or a to of 0.
func Migration(raw gjson.Result) (from, to int64) {
	if to = raw.Get("message.migrate_to_chat_id").Int(); to != 0 {
		from = raw.Get("message.chat.id").Int()
	}
	return from, to
}

// command splits "/word@bot args". A path such as /tmp/x is no command.
func command(text string) (word, bot, args string, ok bool) {
	rest, slash := strings.CutPrefix(text, "/")
	if end := strings.IndexFunc(rest, unicode.IsSpace); end >= 0 {
		rest, args = rest[:end], strings.TrimSpace(rest[end:])
	}
	word, bot, _ = strings.Cut(strings.ToLower(rest), "@")
	valid := word != "" && len(word) <= 64 && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz0123456789_") == ""
	return word, bot, args, slash && valid
}

// fields is a JSON object. A missing field reads as zero.
type fields map[string]gjson.Result

func (f fields) has(key string) bool { return f[key].Exists() }

func (f fields) object(key string) fields {
	if !f[key].IsObject() {
		return nil
	}
	return f[key].Map()
}

func (f fields) name() string {
	full := strings.TrimSpace(f["first_name"].String() + " " + f["last_name"].String())
	return cmp.Or(full, f["title"].String(), f["username"].String())
}

func (f fields) user() chat.User { return chat.User{ID: f["id"].Int(), Name: f.name()} }

func (f fields) place() chat.Place {
	place := chat.Place{Chat: f["chat"].Get("id").Int()}
	// Reply threads in ordinary groups have a thread id too, and are no topics.
	if f["is_topic_message"].Bool() {
		place.Thread = f["message_thread_id"].Int()
	}
	return place
}

// isNotice tells Telegram's own lines ("topic created", "pinned a message") from content that we cannot read.
func (f fields) isNotice() bool {
	marks := []string{
		"forum_topic", "chat_", "migrate_", "pinned_message", "auto_delete", "write_access", "boost_added", "community",
	}
	for key := range f {
		if slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(key, mark) }) {
			return true
		}
	}
	return false
}

func (f fields) content() chat.Content {
	c := chat.Content{
		Time: time.Unix(max(f["date"].Int(), f["edit_date"].Int()), 0), From: f.object("from").user(),
		Kind: "text", Text: f["text"].String(), Forward: f.forward(), Attachments: []chat.Attachment{},
	}
	entities := f["entities"]
	if f.has("caption") {
		c.Text, entities = f["caption"].String(), f["caption_entities"]
	}
	c.URLs = links(c.Text, entities)
	if f.has("rich_message") && c.Text == "" {
		var text strings.Builder
		flatten(f["rich_message"], &text, &c.URLs)
		c.Text = strings.TrimSpace(text.String())
	}
	switch file, isFile := f.attachment(); {
	case isFile:
		c.Kind, c.Attachments = file.Kind, []chat.Attachment{file}
	case f.has("sticker"):
		c.Kind, c.Text = "sticker", f["sticker"].Get("emoji").String()
	case f.has("location"):
		at, venue := f.object("location"), f.object("venue")
		c.Kind, c.Location = "location", &chat.Location{
			Latitude: at["latitude"].Float(), Longitude: at["longitude"].Float(),
			Name: strings.Trim(venue["title"].String()+", "+venue["address"].String(), ", "),
		}
	case f.has("contact"):
		who := f.object("contact")
		c.Kind, c.Contact = "contact", &chat.Contact{Name: who.name(), Phone: who["phone_number"].String()}
	case c.Text == "":
		c.Kind = "other"
	}
	return c
}

func (f fields) attachment() (chat.Attachment, bool) {
	kinds := [][2]string{
		{"photo", "photo"}, {"voice", "voice"}, {"video", "video"}, {"video_note", "video"},
		{"animation", "video"}, {"audio", "audio"}, {"document", "document"},
	}
	for _, kind := range kinds {
		// A photo is a list of sizes, the largest last. Array wraps anything else as a list of one.
		if sizes := f[kind[0]].Array(); len(sizes) > 0 {
			file := sizes[len(sizes)-1].Map()
			return chat.Attachment{
				Kind: kind[1], FileID: file["file_id"].String(), Name: file["file_name"].String(),
				MIME: file["mime_type"].String(), Size: file["file_size"].Int(), Duration: file["duration"].Int(),
			}, true
		}
	}
	return chat.Attachment{}, false
}

func (f fields) forward() *chat.Forward {
	switch {
	case f.has("forward_origin"):
		origin := f.object("forward_origin")
		return &chat.Forward{Kind: origin["type"].String(), Name: origin.author()}
	case f.has("via_bot"):
		return &chat.Forward{Kind: "bot", Name: f.object("via_bot").name()}
	}
	return nil
}

// author names the sender in any kind of message origin.
func (f fields) author() string {
	return cmp.Or(f.object("sender_user").name(), f["sender_user_name"].String(),
		f.object("sender_chat").name(), f.object("chat").name())
}

func (f fields) quote(me Identity) *chat.Quote {
	var quote chat.Quote
	// Every plain message in a topic "replies" to the topic's creation.
	switch to := f.object("reply_to_message"); {
	case len(to) > 0 && !to.has("forum_topic_created"):
		c := to.content()
		quote = chat.Quote{
			Text: c.Text, From: c.From.Name, Mine: c.From.ID == me.ID, MessageID: to["message_id"].Int(),
			URLs: c.URLs, Attachments: c.Attachments,
		}
	case f.has("external_reply"):
		quote.From = f.object("external_reply").object("origin").author()
	default:
		return nil
	}
	quote.Text = cmp.Or(f["quote"].Get("text").String(), quote.Text)
	quote.Partial = f.has("quote")
	return &quote
}

func links(text string, entities gjson.Result) []chat.URL {
	urls := []chat.URL{}
	var units []uint16 // offsets count UTF-16 units
	for _, entity := range entities.Array() {
		switch entity.Get("type").String() {
		case "text_link":
			urls = append(urls, chat.URL{URL: entity.Get("url").String(), Hidden: true})
		case "url":
			if units == nil {
				units = utf16.Encode([]rune(text))
			}
			start := entity.Get("offset").Int()
			if end := start + entity.Get("length").Int(); 0 <= start && start < end && end <= int64(len(units)) {
				urls = append(urls, chat.URL{URL: string(utf16.Decode(units[start:end]))})
			}
		}
	}
	return urls
}

// flatten gathers the words and links of a rich message, whatever kinds of block it has.
func flatten(node gjson.Result, text *strings.Builder, urls *[]chat.URL) {
	node.ForEach(func(key, value gjson.Result) bool {
		switch {
		case value.IsObject() || value.IsArray():
			flatten(value, text, urls)
		case value.Type != gjson.String:
		case key.Str == "url":
			*urls = append(*urls, chat.URL{URL: value.Str, Hidden: true})
		case key.Str == "text" || node.IsArray():
			text.WriteString(value.Str)
		}
		if key.Str == "blocks" || key.Str == "items" || key.Str == "cells" || value.Get("type").Str == "paragraph" {
			text.WriteByte('\n')
		}
		return true
	})
}
