// Package chat holds the plain data that passes between the transport, the scripts and agents.
// The tags name and document each field for Lua and for JSON output.
package chat

import (
	"encoding/json"
	"time"
)

// Place is a chat, or a topic in one.
type Place struct {
	Chat   int64 `json:"chat" doc:"The chat's id."`
	Thread int64 `json:"thread" doc:"The topic's id, or 0."`
}

// User is the sender of a message or a press.
type User struct {
	ID   int64  `json:"id" doc:"Telegram's id for the user."`
	Name string `json:"name" doc:"The name that the user chose."`
}

// Content is what one Telegram message holds. It is also what an agent gets from `bridge poll`.
type Content struct {
	ID          int64        `json:"id" doc:"The number under which the message is stored."`
	Time        time.Time    `json:"time" doc:"When it was sent."`
	From        User         `json:"from" doc:"Who sent it to the bot."`
	Kind        string       `json:"kind" enum:"text,photo,document,video,audio,voice,sticker,location,contact,poll,checklist,dice,invoice,game,giveaway,story,widget,other" doc:"What it holds."`
	Text        string       `json:"text" doc:"The text or caption, less a leading mention of the bot. A sticker's emoji. A poll or the like, written out."`
	Formatting  *Formatting  `json:"formatting,omitempty" doc:"How the text is formatted, for bridge.text.markdown."`
	URLs        []URL        `json:"urls" doc:"The links in it."`
	Attachments []Attachment `json:"attachments" doc:"The files in it."`
	Forward     *Forward     `json:"forward,omitempty" doc:"Set when the words are someone else's."`
	Location    *Location    `json:"location,omitempty" doc:"A shared place."`
	Contact     *Contact     `json:"contact,omitempty" doc:"A shared contact."`
	Quote       *Quote       `json:"quote,omitempty" doc:"What it replies to."`
}

// URL is a link in a message.
type URL struct {
	URL    string `json:"url" doc:"The address as written, which may lack a scheme."`
	Hidden bool   `json:"hidden,omitempty" doc:"The address is behind link text, not in the text."`
}

// Attachment is a file in a message. Its name and type are the sender's choice.
type Attachment struct {
	Kind     string `json:"kind" enum:"photo,document,video,audio,voice" doc:"How it was sent."`
	FileID   string `json:"file_id" doc:"Telegram's id for the file."`
	Name     string `json:"name,omitempty" doc:"The sender's name for it. Never use it as a path."`
	MIME     string `json:"mime,omitempty" doc:"The type that the sender claims."`
	Size     int64  `json:"size,omitempty" doc:"Its size in bytes."`
	Duration int64  `json:"duration,omitempty" doc:"Its length in seconds."`
	Path     string `json:"path,omitempty" at:"file" doc:"Where it is on this computer, once downloaded."`
	Error    string `json:"error,omitempty" doc:"Why it could not be downloaded."`
}

// Forward says whose words a message holds.
type Forward struct {
	Kind string    `json:"kind" doc:"user, hidden_user, chat, channel, or bot for a message sent through another bot."`
	Name string    `json:"name" doc:"The author's name, where Telegram gives one."`
	Time time.Time `json:"time,omitempty,omitzero" doc:"When the author sent it."`
	Link string    `json:"link,omitempty" doc:"The t.me address of the message, or else of its author, if there is one."`
}

// Quote is the message that was swiped.
type Quote struct {
	Kind      string `json:"kind,omitempty" doc:"What it holds, as for a message."`
	Text      string `json:"text" doc:"The part that was selected, or else the whole text."`
	Partial   bool   `json:"partial,omitempty" doc:"Only a part of it was selected."`
	From      string `json:"from,omitempty" doc:"Its author's name."`
	Mine      bool   `json:"from_this_bot,omitempty" doc:"This bot sent it."`
	MessageID int64  `json:"message_id,omitempty" doc:"Telegram's id for it, when it is in this chat."`

	Formatting  *Formatting  `json:"formatting,omitempty" doc:"How the text is formatted, for bridge.text.markdown."`
	URLs        []URL        `json:"urls,omitempty" doc:"The links in it."`
	Attachments []Attachment `json:"attachments,omitempty" doc:"The files in it."`
	Forward     *Forward     `json:"forward,omitempty" doc:"Where it comes from, if it is a forward or in another chat."`
	Location    *Location    `json:"location,omitempty" doc:"A shared place."`
	Contact     *Contact     `json:"contact,omitempty" doc:"A shared contact."`
}

// Location is a shared place.
type Location struct {
	Latitude  float64 `json:"latitude" doc:"Degrees north."`
	Longitude float64 `json:"longitude" doc:"Degrees east."`
	Name      string  `json:"name,omitempty" doc:"A venue's name and address."`
}

// Contact is a shared contact.
type Contact struct {
	Name  string `json:"name" doc:"The contact's name."`
	Phone string `json:"phone" doc:"The phone number."`
	VCard string `json:"vcard,omitempty" doc:"All else about the contact, as a vCard."`
}

// Message is what scripts route: one Telegram message, or several that belong together.
// For a group, URLs and Attachments cover every part.
type Message struct {
	Content
	Place
	MessageID int64           `json:"message_id" doc:"Telegram's id for the message."`
	Owner     bool            `json:"owner" doc:"The owner sent it."`
	Typed     string          `json:"typed" doc:"The sender's own words: the text, less anything forwarded."`
	Command   string          `json:"command,omitempty" doc:"The word of a /command, in lower case."`
	Args      string          `json:"args" doc:"What follows the command, trimmed."`
	Parts     []Content       `json:"parts,omitempty" doc:"Each message of an album, a burst of forwards or a long paste."`
	Edited    bool            `json:"edited,omitempty" doc:"It is a new version of an earlier message."`
	Again     bool            `json:"again,omitempty" doc:"It is being retried, or it is an edit that took the place of a waiting message."`
	Opened    bool            `json:"opened,omitempty" doc:"It was typed outside any topic, so Telegram opened its topic for it."`
	Route     string          `json:"route,omitempty" doc:"The route that a retry asked for."`
	Swiped    *Sent           `json:"swiped,omitempty" doc:"The bot's message that it replies to."`
	Previous  *Sent           `json:"previous,omitempty" doc:"The bot's latest message here before it, or in any topic if it opened its own."`
	Lead      json.RawMessage `json:"lead,omitempty" doc:"For a forward, what the handler of the text just before it gave to inbox.claim."`
	Stopped   int             `json:"stopped,omitempty" doc:"For /stop and PAUSE, how many runs it has already ended."`

	Album string `json:"-"`
}

// Contents returns each Telegram message that m stands for.
func (m *Message) Contents() []Content {
	if len(m.Parts) > 0 {
		return m.Parts
	}
	return []Content{m.Content}
}

// Sent is one of the bot's own messages.
type Sent struct {
	ID     int64           `json:"id" doc:"What chat.send returned for it."`
	Event  int64           `json:"event" doc:"The id of the message or event that caused it."`
	Time   time.Time       `json:"time" doc:"When it was written."`
	Origin json.RawMessage `json:"origin,omitempty" doc:"The origin that it was sent with."`
}

// Button is a button under a message.
type Button struct {
	Text   string          `json:"text" doc:"The label, as plain text."`
	Action string          `json:"action,omitempty" doc:"The name of the bridge.action that a press runs."`
	Copy   string          `json:"copy,omitempty" doc:"Instead of an action, up to 256 characters that a press copies."`
	Style  string          `json:"style,omitempty" enum:"success,danger,primary" doc:"Its colour: green, red or blue."`
	Data   json.RawMessage `json:"data,omitempty" doc:"Plain data for the action. It never leaves this computer."`
	Owner  bool            `json:"owner,omitempty" doc:"Only the owner's press counts."`
	Keep   bool            `json:"keep,omitempty" doc:"A press leaves the message's buttons usable. Otherwise the first press uses them up."`
}

// Press is a tap on a button.
type Press struct {
	Place
	ID        int64   `json:"id" doc:"The number under which the press is stored."`
	From      User    `json:"from" doc:"Who pressed."`
	Owner     bool    `json:"owner" doc:"The owner pressed."`
	MessageID int64   `json:"message_id" doc:"Telegram's id for the message with the button."`
	Refused   string  `json:"refused,omitempty" enum:"expired,owner_only" doc:"Why the press does not count."`
	Button    *Button `json:"button,omitempty" doc:"The button, unless the press was refused."`
	Message   *Sent   `json:"message,omitempty" doc:"The message with the button, if it is still known."`

	Query string `json:"-"` // what Telegram wants answered
	Key   string `json:"-"` // the button's opaque data
}
