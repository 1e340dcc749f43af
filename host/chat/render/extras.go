package render

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-telegram/bot/models"
	"github.com/yuin/goldmark/ast"
)

// Two things that Markdown has no way to say: a quote that opens on a tap, and a time that the phone puts in its own zone.

const (
	foldMark = "[!fold]"
	// Anything within both of these is no longer than a folded quote and its button.
	foldLines, foldChars = 6, 400
)

// Fold returns Markdown that shows long Markdown as a folded quote, and short Markdown as it is. It must start a line.
func Fold(markdown string) string {
	if strings.Count(markdown, "\n") <= foldLines && utf8.RuneCountInString(markdown) <= foldChars {
		return markdown
	}
	return "> " + foldMark + "\n>\n> " + strings.ReplaceAll(mend(markdown), "\n", "\n> ") + "\n>"
}

// findFolds takes the mark out of each outermost quote that starts with it, and notes that the quote is folded.
func findFolds(root ast.Node, source []byte) {
	for n := root.FirstChild(); n != nil; n = n.NextSibling() {
		if n.Kind() == ast.KindBlockquote && n.ChildCount() > 1 && n.FirstChild().Kind() == ast.KindParagraph &&
			string(bytes.TrimSpace(blockSource(n.FirstChild(), source))) == foldMark {
			n.RemoveChild(n, n.FirstChild())
			n.SetAttributeString(foldMark, true)
		}
	}
}

func isFolded(quote ast.Node) bool {
	_, folded := quote.AttributeString(foldMark)
	return folded
}

// LocalTime returns Markdown for a moment that each phone shows in its own zone. An older one shows the text.
func LocalTime(unix int64, text string) string {
	if unix <= 0 || unix > math.MaxInt32 {
		return Escape(text)
	}
	return fmt.Sprintf("![%s](tg://time?unix=%d&format=wdt)", Escape(text), unix)
}

// timeAddress is how Telegram's own Markdown names a time.
var timeAddress = regexp.MustCompile(`^tg://time\?unix=([1-9]\d{0,9})(?:&format=(r|w?[dD]?[tT]?))?$`)

// localTime writes an image that is really a time, and reports whether it was.
func (w *writer) localTime(n *ast.Image) bool {
	found := timeAddress.FindSubmatch(n.Destination)
	if found == nil || !n.HasChildren() || len(n.Title) > 0 {
		return false
	}
	label := writer{source: w.source, inCell: w.inCell}
	label.inlines(n)
	const maxLabel = 100 // the phone hides it
	unix, err := strconv.ParseInt(string(found[1]), 10, 32)
	if text := label.text.String(); err != nil || len(text) > maxLabel {
		w.write(text)
	} else {
		w.monospace(span{kind: models.MessageEntityTypeDateTime, time: int(unix), timeFormat: string(found[2])}, text)
	}
	return true
}
