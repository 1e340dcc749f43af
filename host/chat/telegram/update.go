package telegram

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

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
	if edited && (msg.Kind == "poll" || msg.Kind == "checklist") {
		return Update{}, false // each vote and tick comes as an edit
	}
	msg.Quote = m.quote(me)
	if msg.Forward == nil && msg.Kind != "sticker" && !slices.Contains(cardKinds, msg.Kind) {
		msg.Text = unaddressed(msg.Text, me)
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
	return raw.Get("message.chat.id").Int(), raw.Get("message.migrate_to_chat_id").Int()
}

// address matches a mention at the start of a text, and what sets it off from the rest.
var address = regexp.MustCompile(`^@(\w+)(?:[,:，：、]|[.;!]*(?:[\s\p{Z}]+|$))[\s\p{Z}]*(?:[,:–—] +)?`)

// unaddressed drops a leading mention of this bot, which says only whom the message is for.
func unaddressed(text string, me Identity) string {
	if found := address.FindStringSubmatch(text); found != nil && strings.EqualFold(found[1], me.Username) {
		return text[len(found[0]):]
	}
	return text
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
		"checklist_tasks_", "poll_option_added", "poll_option_deleted", "giveaway_created", "giveaway_completed",
		"_payment", "_shared", "gift", "price_changed", "paid_messages_waived", "suggested_post_", "ton_wallet_transfer",
		"connected_website", "passport_data", "web_app_data", "proximity_alert", "managed_bot",
	}
	for key := range f {
		if slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(key, mark) }) {
			return true
		}
	}
	return false
}

func (f fields) content() chat.Content {
	b := body{urls: []chat.URL{}, files: []chat.Attachment{}}
	b.text(f, "text", "entities")
	b.text(f, "caption", "caption_entities")
	if b.Len() == 0 {
		b.blocks(f["rich_message"].Get("blocks"))
	}
	card := b.card(f)
	b.attach(f)
	for _, media := range f["paid_media"].Get("paid_media").Array() {
		b.attach(media.Map())
	}
	forward := f.forward()
	if forward != nil {
		// A post's link may be only on a button or in its preview.
		for _, button := range f["reply_markup"].Get("inline_keyboard|@flatten|#(url)#").Array() {
			b.paragraph(func() { b.inline(button) })
		}
		if preview := f["link_preview_options"].Get("url").String(); preview != "" && len(b.urls) == 0 {
			b.urls = append(b.urls, chat.URL{URL: preview, Hidden: true})
		}
	}
	c := chat.Content{
		Time: time.Unix(max(f["date"].Int(), f["edit_date"].Int()), 0), From: f.object("from").user(),
		Kind: "text", Text: b.String(), Formatting: chat.NewFormatting(b.String(), b.spans),
		URLs: b.urls, Attachments: b.files, Forward: forward,
	}
	if !f.has("text") {
		c.Text = strings.TrimRight(c.Text, "\n")
	}
	switch {
	case card != "":
		c.Kind = card
	case len(b.files) > 0:
		c.Kind = b.files[0].Kind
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
		c.Kind, c.Contact = "contact", &chat.Contact{Name: who.name(), Phone: who["phone_number"].String(), VCard: who["vcard"].String()}
	case c.Text == "":
		c.Kind = "other"
	}
	return c
}

func (f fields) forward() *chat.Forward {
	switch {
	case f.has("forward_origin"):
		return f.object("forward_origin").origin()
	case f.has("via_bot"):
		return &chat.Forward{Kind: "bot", Name: f.object("via_bot").name()}
	}
	return nil
}

// origin reads any kind of message origin.
func (f fields) origin() *chat.Forward {
	var author fields
	for _, key := range []string{"sender_user", "sender_chat", "chat"} {
		if f.has(key) {
			author = f.object(key)
		}
	}
	forward := &chat.Forward{Kind: f["type"].String(), Name: cmp.Or(author.name(), f["sender_user_name"].String()), Link: author.link()}
	if f.has("message_id") {
		forward.Link = author.linkTo(f["message_id"])
	}
	if date := f["date"].Int(); date != 0 {
		forward.Time = time.Unix(date, 0)
	}
	return forward
}

// link returns the public address of a user or a chat, if it has one.
func (f fields) link() string {
	if !f.has("username") {
		return ""
	}
	return "https://t.me/" + f["username"].String()
}

// linkTo returns the address of a message in a channel or supergroup. A private one's opens only for its members.
func (f fields) linkTo(message gjson.Result) string {
	id, linkable := strings.CutPrefix(f["id"].String(), "-100")
	if !linkable && f.link() == "" {
		return ""
	}
	return cmp.Or(f.link(), "https://t.me/c/"+id) + "/" + message.String()
}

func (f fields) quote(me Identity) *chat.Quote {
	var c chat.Content
	var id int64
	to := f.object("reply_to_message")
	switch other := f.object("external_reply"); {
	// Every plain message in a topic "replies" to the topic's creation.
	case len(to) > 0 && !to.has("forum_topic_created"):
		c, id = to.content(), to["message_id"].Int()
	case len(other) > 0:
		c = other.content()
		c.Forward = other.object("origin").origin()
		c.From.Name = c.Forward.Name
		if other.has("message_id") {
			c.Forward.Link = cmp.Or(other.object("chat").linkTo(other["message_id"]), c.Forward.Link)
		}
	case f.has("reply_to_story"):
		c = fields{"story": f["reply_to_story"]}.content()
	default:
		return nil
	}
	quote := &chat.Quote{
		Kind: c.Kind, Text: c.Text, Formatting: c.Formatting, From: c.From.Name, Mine: id != 0 && c.From.ID == me.ID, MessageID: id,
		URLs: c.URLs, Attachments: c.Attachments, Forward: c.Forward, Location: c.Location, Contact: c.Contact,
	}
	if part := f.selected(to); part.Text != "" {
		quote.Text, quote.Formatting, quote.Partial = part.Text, part.Formatting, true
		if quote.Kind == "other" {
			quote.Kind = "text" // another chat's text comes only as what was selected
		}
	}
	return quote
}

// selected returns the part of the message to that f replies to: some words, a checklist's task or a poll's option.
func (f fields) selected(to fields) chat.Content {
	part := f.object("quote")
	pick := func(items gjson.Result, key string, id gjson.Result) {
		for _, item := range items.Array() {
			if id.Exists() && item.Get(key).String() == id.String() {
				part = fields{"text": item.Get("text"), "entities": item.Get("text_entities")}
			}
		}
	}
	pick(to["checklist"].Get("tasks"), "id", f["reply_to_checklist_task_id"])
	pick(to["poll"].Get("options"), "persistent_id", f["reply_to_poll_option_id"])
	return part.content()
}
