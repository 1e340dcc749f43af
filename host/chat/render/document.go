package render

import (
	"slices"
	"strings"
	"unicode"

	"github.com/go-telegram/bot/models"
)

const tabWidth = 4

// span is formatting over a range of a document's bytes.
type span struct {
	kind          models.MessageEntityType
	start, end    int
	url, language string
	time          int // of a date_time
	timeFormat    string
	folded        bool // a quote that opens on a tap
}

// document is text of any length with its formatting. Spans nest, and are in order of their start, outermost first.
type document struct {
	text   strings.Builder
	spans  []span
	open   []int // indexes of the spans that have not ended
	column int
}

// write adds text in the form that Telegram would rewrite it to, so that offsets hold. Tabs become spaces here
// because Telegram would shrink each to one.
func (d *document) write(s string) {
	for _, r := range s {
		switch {
		case r == '\n':
			d.text.WriteByte('\n')
			d.column = 0
		case r == '\t':
			d.write("    "[d.column%tabWidth:])
		case r == '\r', '\u2028' <= r && r <= '\u202e':
		default:
			d.text.WriteRune(max(r, ' '))
			d.column++
		}
	}
}

func (d *document) inside(kind models.MessageEntityType) bool {
	return slices.ContainsFunc(d.open, func(i int) bool { return d.spans[i].kind == kind })
}

func (d *document) begin(s span) {
	s.start = d.text.Len()
	d.open = append(d.open, len(d.spans))
	d.spans = append(d.spans, s)
}

func (d *document) end() span {
	s := &d.spans[d.open[len(d.open)-1]]
	s.end = d.text.Len()
	d.open = d.open[:len(d.open)-1]
	return *s
}

// styled formats what body writes, unless that formatting is already on.
func (d *document) styled(s span, body func()) {
	if !d.inside(s.kind) {
		d.begin(s)
		defer d.end()
	}
	body()
}

// monospace writes code. Telegram lets only a quote contain code, so styles pause around it, and a link wins over it.
func (d *document) monospace(s span, text string) {
	if d.inside(models.MessageEntityTypeTextLink) {
		d.write(text)
		return
	}
	var paused []span
	for len(d.open) > 0 && d.spans[d.open[len(d.open)-1]].kind != models.MessageEntityTypeBlockquote {
		paused = append(paused, d.end())
	}
	d.begin(s)
	d.write(text)
	d.end()
	for _, style := range slices.Backward(paused) {
		d.begin(style)
	}
}

// blank reports whether Telegram would call s empty.
func blank(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsSpace(r) && !unicode.Is(unicode.Cf, r) })
}
