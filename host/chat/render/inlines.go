package render

import (
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-telegram/bot/models"
	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
)

const maxURL = 2048

func (w *writer) inlines(parent ast.Node) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		w.inline(n)
	}
}

func (w *writer) inline(n ast.Node) {
	switch n := n.(type) {
	case *ast.Text:
		w.prose(n)
	case *ast.CodeSpan:
		w.codeSpan(n)
	case *ast.Emphasis:
		kind := models.MessageEntityTypeItalic
		if n.Level > 1 {
			kind = models.MessageEntityTypeBold
		}
		w.styled(span{kind: kind}, func() { w.inlines(n) })
	case *gfm.Strikethrough:
		w.styled(span{kind: models.MessageEntityTypeStrikethrough}, func() { w.inlines(n) })
	case *ast.Link:
		w.link(n, n.Destination, n.Title, n.Reference != nil)
	case *ast.Image:
		if !w.localTime(n) {
			w.link(n, n.Destination, n.Title, n.Reference != nil)
		}
	case *ast.AutoLink:
		if label := string(n.Label(w.source)); linkable(label) {
			w.write(label)
		} else {
			w.write("<" + label + ">") // More likely <std::string> than a link.
		}
	case *gfm.TaskCheckBox:
		if n.IsChecked {
			w.write("☑ ")
		} else {
			w.write("☐ ")
		}
	}
}

func (w *writer) prose(n *ast.Text) {
	w.write(unescape(w.source[n.Segment.Start:n.Segment.Stop], func(i int) bool {
		return w.word.isPath(w.source, n.Segment.Start+i)
	}))
	// A backslash that ends a line is far more often a path's or a shell's than a line break.
	if rest := w.from(n.Segment.Stop); n.HardLineBreak() && len(rest) > 0 && rest[0] == '\\' {
		w.write(`\`)
	}
	if n.SoftLineBreak() || n.HardLineBreak() {
		w.newline()
	}
}

func (w *writer) codeSpan(n *ast.CodeSpan) {
	var code strings.Builder
	for child := n.FirstChild(); child != nil; child = child.NextSibling() {
		if t, ok := child.(*ast.Text); ok {
			code.Write(t.Segment.Value(w.source))
		}
	}
	text := code.String()
	if w.inCell {
		text = strings.ReplaceAll(text, `\|`, "|")
	}
	w.monospace(span{kind: models.MessageEntityTypeCode}, text)
}

// link writes a link or an image. A target that Telegram would refuse is shown after the label, as is a title,
// unless a definition shows them.
func (w *writer) link(n ast.Node, destination, title []byte, defined bool) {
	if defined && len(destination) > maxURL {
		destination = nil // It may be used any number of times, and can never be a link.
	}
	path := hasBareBackslash(destination)
	target := unescape(destination, func(int) bool { return path })
	start := w.text.Len()
	label := func() string { return w.text.String()[start:] }
	switch pos := n.Pos(); {
	case linkable(target) && !w.inside(models.MessageEntityTypeTextLink):
		w.styled(span{kind: models.MessageEntityTypeTextLink, url: target}, func() { w.inlines(n) })
		if blank(label()) && !defined {
			w.write(target)
		}
	case defined:
		w.bracketed(n)
	case target == "", n.Kind() == ast.KindLink && pos > 0 && pos < len(w.source) && isWord(rune(w.source[pos-1])):
		w.bracketed(n) // Code, such as handlers[name](event).
		w.write("(" + target + ")")
	default:
		w.inlines(n)
		code := span{kind: models.MessageEntityTypeCode}
		if blank(label()) {
			w.monospace(code, target)
		} else if label() != target {
			w.write(" (")
			w.monospace(code, target)
			w.write(")")
		}
	}
	if len(title) > 0 && !defined {
		w.write(" (" + unescape(title, never) + ")")
	}
}

func (w *writer) bracketed(n ast.Node) {
	w.write("[")
	w.inlines(n)
	w.write("]")
}

// linkable reports whether Telegram is sure to take target for a web address.
func linkable(target string) bool {
	if len(target) > maxURL || strings.ContainsFunc(target, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
		return false
	}
	u, err := url.Parse(target)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.User != nil {
		return false
	}
	if u.Host != u.Hostname() {
		if port, err := strconv.ParseUint(u.Port(), 10, 16); err != nil || port == 0 {
			return false
		}
	}
	labels := strings.Split(u.Hostname(), ".")
	for _, label := range labels {
		if label == "" || strings.ContainsFunc(label, func(r rune) bool { return !isWord(r) && r != '-' && !unicode.IsLetter(r) }) {
			return false
		}
	}
	return len(labels) > 1
}
