package diff

import (
	_ "embed"
	"fmt"
	"html"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"

	"bridge/host/chat/render"
)

const (
	// What a phone's browser takes, and well within what Telegram sends. Files beyond either are only named.
	maxPageLines = 120_000
	maxPageBytes = 8 << 20
	// A file starts folded if it has more lines than this, or if ten times as many came before it.
	foldAfter = 500
	// highlightFor is how long a page is given for its colours. The rest of it is plain.
	highlightFor = 2 * time.Second
)

//go:embed page.css
var style string

// Words are all that a page says of its own, as plain text.
type Words struct {
	Title    string `json:"title" doc:"The page's heading."`
	Binary   string `json:"binary" doc:"What stands for the lines of a binary file."`
	Secret   string `json:"secret" doc:"What stands for those of a secret file."`
	TooLarge string `json:"too_large" doc:"What stands for those that the page has no room for."`
}

type page struct {
	strings.Builder
	words        Words
	lines, bytes int
	deadline     time.Time
}

// Page returns one HTML document that shows the files. It has no script and loads nothing.
func Page(list []File, words Words) string {
	p := &page{words: words, deadline: time.Now().Add(highlightFor)}
	fmt.Fprintf(p, `<!doctype html><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>%s</title><style>%s</style><h1>%[1]s</h1>`+"\n", html.EscapeString(words.Title), style)
	for _, f := range list {
		p.file(f, len(list) == 1)
	}
	return p.String()
}

func (p *page) file(f File, alone bool) {
	name, open, lines := f.Path, "", strings.Count(f.Patch, "\n")
	if f.OldPath != "" {
		name = f.OldPath + " → " + name
	}
	if alone || lines <= foldAfter && p.lines <= 10*foldAfter {
		open = " open"
	}
	fmt.Fprintf(p, "<details%s><summary><span>%s</span>", open, html.EscapeString(render.Visible(name)))
	if !f.Binary {
		fmt.Fprintf(p, "<ins>+%d</ins><del>−%d</del>", f.Insertions, f.Deletions)
	}
	p.WriteString("</summary>\n")
	defer p.WriteString("</details>\n")
	switch {
	case f.Secret:
		p.remark(p.words.Secret)
	case p.lines+lines > maxPageLines || p.bytes+len(f.Patch) > maxPageBytes:
		p.remark(p.words.TooLarge)
	default:
		p.lines, p.bytes = p.lines+lines, p.bytes+len(f.Patch)
		var lexer chroma.Lexer
		if !f.Binary && time.Now().Before(p.deadline) {
			lexer = lexers.Match(path.Base(f.Path))
		}
		for _, h := range f.hunks() {
			p.hunk(h, lexer)
		}
		if f.Binary {
			p.remark(p.words.Binary)
		}
	}
}

func (p *page) remark(text string) { fmt.Fprintf(p, "<h2>%s</h2>\n", html.EscapeString(text)) }

func (p *page) hunk(h hunk, lexer chroma.Lexer) {
	p.remark(h.heading)
	// Each side is code that makes sense, as the two mixed are not.
	coloured := make([]string, len(h.lines))
	for _, side := range []byte{'-', '+'} {
		if side == '-' && !slices.ContainsFunc(h.lines, func(l line) bool { return l.sign == side }) {
			continue
		}
		var code strings.Builder
		var places []int
		for i, l := range h.lines {
			if l.sign == side || l.sign == ' ' {
				code.WriteString(l.text + "\n")
				places = append(places, i)
			}
		}
		for i, text := range strings.Split(p.highlight(lexer, code.String()), "\n")[:len(places)] {
			coloured[places[i]] = text
		}
	}
	for i, l := range h.lines {
		if i%100 == 0 {
			p.WriteString("<div>") // a browser lays out only those in view
		}
		if l.sign == '\\' {
			p.remark(l.text)
		} else {
			fmt.Fprintf(p, "<p%s data-n=%d>%s</p>", map[byte]string{'+': " class=a", '-': " class=d"}[l.sign], l.number, coloured[i])
		}
		if i%100 == 99 || i == len(h.lines)-1 {
			p.WriteString("</div>\n")
		}
	}
}

// highlight returns code as HTML, with the same lines and no element that spans two. The lexer only chooses colours:
// from where it fails, strays from the text or runs out of time, the rest is plain.
func (p *page) highlight(lexer chroma.Lexer, code string) (coloured string) {
	var out strings.Builder
	defer func() {
		_ = recover() // which is how chroma's iterators report an error
		coloured = out.String() + html.EscapeString(code)
	}()
	if lexer == nil || time.Now().After(p.deadline) {
		return
	}
	tokens, err := lexer.Tokenise(code, chroma.WithEnsureLF(false))
	if err != nil {
		return
	}
	for token := range tokens {
		if !strings.HasPrefix(code, token.Value) || time.Now().After(p.deadline) {
			break
		}
		text := html.EscapeString(token.Value)
		if class := classOf(token.Type); class != "" && text != "" {
			text = "<i class=" + class + ">" + strings.ReplaceAll(text, "\n", "</i>\n<i class="+class+">") + "</i>"
		}
		out.WriteString(text)
		code = code[len(token.Value):]
	}
	return
}

func classOf(t chroma.TokenType) string {
	switch {
	case t.InCategory(chroma.Keyword), t == chroma.NameTag, t == chroma.GenericHeading, t == chroma.GenericSubheading:
		return "k"
	case t.InCategory(chroma.Comment):
		return "c"
	case t.InSubCategory(chroma.LiteralString):
		return "s"
	case t.InSubCategory(chroma.LiteralNumber), t == chroma.NameBuiltin, t == chroma.NameAttribute, t == chroma.NameConstant:
		return "n"
	case t == chroma.NameFunction, t == chroma.NameClass, t == chroma.NameDecorator:
		return "f"
	}
	return ""
}
