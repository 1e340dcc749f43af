package faketg

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// Messages returns what the bot has sent to any chat, in order, deleted messages included.
func (b *Bot) Messages() []Message {
	defer b.lock()()
	return copies(b.sent)
}

// Texts returns the text of each of the bot's messages that is not deleted.
func (b *Bot) Texts() []string {
	var texts []string
	for _, m := range b.Messages() {
		if !m.Deleted {
			texts = append(texts, m.Text)
		}
	}
	return texts
}

// Chat returns a chat as it now looks: both sides, in order, without deleted messages.
func (b *Bot) Chat(id int64) []Message {
	defer b.lock()()
	return slices.DeleteFunc(copies(b.messages), func(m Message) bool { return m.Chat != id || m.Deleted })
}

// Current returns a message as it is now.
func (b *Bot) Current(m Message) Message {
	b.s.t.Helper()
	defer b.lock()()
	return b.known(m).Message
}

func copies(messages []*message) []Message {
	out := make([]Message, len(messages))
	for i, m := range messages {
		out[i] = m.Message
	}
	return out
}

// Calls returns the calls of a method, or of Any, in order of arrival.
func (b *Bot) Calls(method string) []Call {
	defer b.lock()()
	var calls []Call
	for _, c := range b.calls {
		if is(c.Method, method) {
			calls = append(calls, *c)
		}
	}
	return calls
}

// Refused returns the calls that were answered with an error, whether by a rule or by a fault.
func (b *Bot) Refused() []Call {
	return slices.DeleteFunc(b.Calls(Any), func(c Call) bool { return c.Status <= http.StatusOK })
}

// Toasted reports whether a press was answered with words that contain text.
func (b *Bot) Toasted(text string) bool {
	return slices.ContainsFunc(b.Calls("answerCallbackQuery"), func(c Call) bool { return strings.Contains(c.Params["text"], text) })
}

// Typing reports whether a chat shows the bot at work.
func (b *Bot) Typing(chat int64) bool {
	defer b.lock()()
	return b.chats[chat] != nil && b.now().Before(b.chats[chat].typing)
}

// Commands returns the "/" menu that a chat shows.
func (b *Bot) Commands(chat int64) []Command {
	defer b.lock()()
	if len(b.commands[chat]) == 0 {
		chat = 0
	}
	return slices.Clone(b.commands[chat])
}

// Transcript describes the latest messages and calls, for a failing test to print.
func (b *Bot) Transcript() string {
	defer b.lock()()
	return b.transcript()
}

func (b *Bot) transcript() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%d messages, %d updates not acknowledged, poll parked: %t\n", len(b.messages), len(b.queue.waiting), b.queue.parked != nil)
	for _, m := range b.messages[max(0, len(b.messages)-30):] {
		fmt.Fprintf(&out, "  %s\n", m.Message)
	}
	fmt.Fprintf(&out, "%d calls\n", len(b.calls))
	for _, c := range b.calls[max(0, len(b.calls)-15):] {
		fmt.Fprintf(&out, "  %s %s %.200s -> %d %s\n", c.At.Format("15:04:05.000"), c.Method, fmt.Sprintf("%q", c.Params), c.Status, c.Description)
	}
	return out.String()
}

// String describes the message on one line.
func (m Message) String() string {
	who := fmt.Sprint("user ", m.From)
	if m.ByBot {
		who = "bot"
	}
	line := fmt.Sprintf("#%d %s: %.300q", m.ID, who, m.Text)
	note := func(applies bool, format string, args ...any) {
		if applies {
			line += " [" + fmt.Sprintf(format, args...) + "]"
		}
	}
	note(m.Chat != Owner, "chat %d", m.Chat)
	note(m.Topic != 0, "topic %d", m.Topic)
	note(m.ReplyTo != 0, "reply to #%d", m.ReplyTo)
	note(len(m.Buttons) > 0, "buttons %s", strings.Join(m.Labels(), " | "))
	note(m.Reaction != "", "%s", m.Reaction)
	note(len(m.Edits) > 0, "%d edits", len(m.Edits))
	note(m.Silent, "silent")
	note(m.Deleted, "deleted")
	if m.File != nil {
		note(true, "%s %q, %d bytes", m.File.Kind, m.File.Name, len(m.File.Data))
	}
	return line
}
