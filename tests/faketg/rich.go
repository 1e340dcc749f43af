package faketg

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// richReader checks the blocks of a rich message, and collects their words.
type richReader struct {
	strings.Builder
	blocks int
	err    error
}

// ReadRich returns the words of a rich message, a line for each block or row, or why Telegram would refuse it.
func ReadRich(message string) (string, error) {
	var r richReader
	if !gjson.Get(message, "blocks.0").Exists() || gjson.Get(message, "markdown").Exists() || gjson.Get(message, "html").Exists() {
		return "", badRequest("can't parse rich message: this server takes blocks only")
	}
	r.list(gjson.Get(message, "blocks"))
	r.need(r.blocks <= 500 && utf8.RuneCountInString(r.String()) <= 32768, "it is too long")
	return strings.TrimSpace(r.String()), r.err
}

func (r *richReader) need(ok bool, otherwise string) {
	if !ok {
		r.err = badRequest("can't parse rich message: " + otherwise)
	}
}

func (r *richReader) list(blocks gjson.Result) {
	r.need(blocks.Get("0").Exists(), "blocks must be non-empty")
	for _, block := range blocks.Array() {
		switch r.blocks++; block.Get("type").Str {
		case "heading":
			r.need(block.Get("size").Int() >= 1 && block.Get("size").Int() <= 6, "invalid heading size")
			fallthrough
		case "paragraph", "pre":
			r.text(block.Get("text"))
			r.WriteByte('\n')
		case "divider":
		case "blockquote":
			r.list(block.Get("blocks"))
		case "list":
			for _, item := range block.Get("items").Array() {
				r.blocks++
				r.list(item.Get("blocks"))
			}
		case "table":
			for _, row := range block.Get("cells").Array() {
				r.row(row.Array())
			}
		default:
			r.need(false, "unsupported block type")
		}
	}
}

func (r *richReader) row(cells []gjson.Result) {
	r.blocks++
	r.need(len(cells) <= 20, "too many columns")
	for i, cell := range cells {
		r.need(slices.Contains([]string{"left", "center", "right"}, cell.Get("align").Str), "invalid alignment")
		if i > 0 {
			r.WriteString(" | ")
		}
		r.text(cell.Get("text"))
	}
	r.WriteByte('\n')
}

func (r *richReader) text(text gjson.Result) {
	switch kind := text.Get("type").Str; {
	case text.Type == gjson.String:
		r.WriteString(text.Str)
	case text.IsArray():
		for _, piece := range text.Array() {
			r.text(piece)
		}
	case slices.Contains([]string{"bold", "italic", "strikethrough", "code", "url", "date_time"}, kind):
		r.need(kind != "url" || webAddress(text.Get("url").Str), "Wrong HTTP URL")
		r.text(text.Get("text"))
	default:
		r.need(false, "unsupported text type")
	}
}
