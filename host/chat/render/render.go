// Package render turns Markdown into what Telegram takes: plain text plus entities, in parts that each fit a message.
// It would rather show a stray asterisk than lose a character.
package render

import (
	"encoding/json"
	"strings"

	"github.com/go-telegram/bot/models"
)

// Limits of the Markdown that is parsed. Longer text is sent as it stands.
const (
	maxSource = 1 << 20
	maxLines  = 20000
)

// Part is one message. Entity offsets and lengths count UTF-16 units.
type Part struct {
	Text     string
	Entities []models.MessageEntity
	// Rich, if set, is a rich message that can go in place of this part and the next Covers ones.
	Rich   json.RawMessage
	Covers int
}

// Markdown renders GitHub-flavoured Markdown. Single newlines stay, and raw HTML is text. Blank input gives no parts.
func Markdown(source string) []Part {
	if source = mend(source); len(source) > maxSource || strings.Count(source, "\n") > maxLines {
		return Plain(source)
	}
	// Without a last newline, goldmark can overlook the last character.
	w := writer{source: []byte(strings.TrimSuffix(source, "\n") + "\n")}
	w.blocks(parse(w.source))
	if parts := w.split(); len(parts) > 0 || len(Plain(unescape(w.source, never))) == 0 {
		return parts
	}
	return Plain(source) // Nothing but markup, such as a lone "#".
}

// Plain splits text into parts with no formatting.
func Plain(text string) []Part {
	var d document
	d.write(mend(text))
	return d.split()
}

// mend makes text valid UTF-8 with one kind of line break.
func mend(s string) string {
	s = strings.ToValidUTF8(s, "\uFFFD")
	for _, lineBreak := range [...]string{"\r\n", "\r", "\u2028", "\u2029"} {
		s = strings.ReplaceAll(s, lineBreak, "\n")
	}
	return s
}
