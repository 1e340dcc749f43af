package voice

import (
	"html"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	table "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// spoken returns what a person reading the Markdown aloud would say, one line for each block.
// Code blocks and HTML are skipped, and a bare link is only its site.
func spoken(markdown string) string {
	source := []byte(markdown)
	var lines []string
	var line strings.Builder
	doc := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(doc, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // the visitor never fails
		switch {
		case entering:
			line.WriteString(words(n, source))
		case n.Kind() == table.KindTableCell:
			if n.NextSibling() != nil {
				line.WriteString(", ")
			}
		case n.Type() == ast.TypeBlock:
			if s := sentence(line.String()); s != "" {
				lines = append(lines, s)
			}
			line.Reset()
		}
		return ast.WalkContinue, nil
	})
	return strings.Join(lines, "\n")
}

func words(n ast.Node, source []byte) string {
	switch n := n.(type) {
	case *ast.Text:
		s := string(n.Value(source))
		if !n.IsRaw() {
			s = html.UnescapeString(string(util.UnescapePunctuations([]byte(s))))
		}
		if n.SoftLineBreak() || n.HardLineBreak() {
			s += " "
		}
		return s
	case *ast.AutoLink:
		if u, err := url.Parse(string(n.URL(source))); err == nil && u.Host != "" {
			return strings.TrimPrefix(u.Hostname(), "www.")
		}
		return string(n.Label(source))
	}
	return ""
}

// sentence ends a heading or a list item with a stop, so that the voice pauses after it.
func sentence(s string) string {
	if !strings.ContainsFunc(s, isWord) {
		return ""
	}
	s = strings.Join(strings.Fields(s), " ")
	if strings.TrimRightFunc(s, isWord) != s {
		s += "."
	}
	return s
}

func isWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

// pieces cuts text into parts of at most limit characters: after a sentence if it can, else
// after a word. A part with nothing to pronounce is dropped.
func pieces(s string, limit int) (parts []string) {
	for rest := []rune(s); len(rest) > 0; {
		cut := len(rest)
		if cut > limit {
			cut = breakPoint(rest[:limit])
		}
		if slices.ContainsFunc(rest[:cut], isWord) {
			parts = append(parts, strings.TrimSpace(string(rest[:cut])))
		}
		rest = rest[cut:]
	}
	return parts
}

func breakPoint(window []rune) int {
	word := len(window)
	for i := len(window) - 1; i > len(window)/2; i-- {
		r := window[i]
		if strings.ContainsRune("\n。！？", r) || r == ' ' && unicode.Is(unicode.Sentence_Terminal, window[i-1]) {
			return i + 1
		}
		if r == ' ' && word == len(window) {
			word = i
		}
	}
	return word
}
