package telegram

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const maxColumns = 20 // Telegram's limit

// blocks adds the blocks of a rich message. Lists and tables are written as in Markdown.
func (b *body) blocks(list gjson.Result) {
	for i, block := range list.Array() {
		if i == 0 {
			b.block(block.Map()) // it follows a list's label or a quote's start directly
		} else {
			b.paragraph(func() { b.block(block.Map()) })
		}
	}
}

func (b *body) block(f fields) {
	switch kind := f["type"].String(); kind {
	case "heading":
		b.span(kind, strings.Repeat("#", int(min(max(f["size"].Int(), 1), 6)))+" ", func() { b.inline(f["text"]) })
	case "pre":
		b.span(kind, f["language"].String(), func() { b.inline(f["text"]) })
	case "blockquote", "expandable_blockquote", "pullquote":
		b.span("blockquote", "", func() { b.contents(f) })
		return
	case "divider":
		b.WriteString("---")
	case "mathematical_expression":
		b.WriteString("$$" + f["expression"].String() + "$$")
	case "list":
		b.list(f["items"].Array())
	case "table":
		b.table(f["cells"].Array())
	case "map":
		fmt.Fprintf(b, "geo:%s,%s", f["location"].Get("latitude"), f["location"].Get("longitude"))
	case "buttons":
		b.buttons(f["buttons"])
	default:
		b.contents(f)
		return
	}
	b.caption(f)
}

// contents adds what any kind of block may hold, so that one of an unknown kind keeps its words too.
func (b *body) contents(f fields) {
	b.inline(f["summary"])
	b.inline(f["text"])
	if f.has("blocks") && (f.has("summary") || f.has("text")) {
		b.WriteString("\n\n")
	}
	b.blocks(f["blocks"])
	b.attach(f)
	b.caption(f)
}

func (b *body) caption(f fields) {
	for _, text := range []gjson.Result{f["caption"], f["caption"].Get("credit"), f["credit"]} {
		if text.Exists() {
			b.paragraph(func() { b.inline(text) })
		}
	}
}

func (b *body) list(items []gjson.Result) {
	for i, raw := range items {
		item := fields(raw.Map())
		if i > 0 {
			b.WriteByte('\n')
		}
		label := "- "
		if item.has("value") || item.has("type") || strings.ContainsAny(item["label"].String(), "0123456789.)") {
			label = cmp.Or(item["label"].String(), item["value"].String()+".") + " "
		}
		b.WriteString(label)
		if item["has_checkbox"].Bool() {
			b.WriteString(checkbox(item["is_checked"].Bool()))
		}
		b.span("item", strings.Repeat(" ", len(label)), func() { b.blocks(item["blocks"]) })
	}
}

func checkbox(ticked bool) string {
	if ticked {
		return "[x] "
	}
	return "[ ] "
}

// table keeps each cell in its column. Markdown has no merged cells, so what they cover stays empty.
func (b *body) table(rows []gjson.Result) {
	grid, width := make([][]gjson.Result, len(rows)), 0
	covered := map[[2]int]bool{}
	for y, row := range rows {
		for _, cell := range row.Array() {
			for covered[[2]int{y, len(grid[y])}] {
				grid[y] = append(grid[y], gjson.Result{})
			}
			x := len(grid[y])
			for down := range min(max(int(cell.Get("rowspan").Int()), 1), len(rows)-y) {
				for across := range min(max(int(cell.Get("colspan").Int()), 1), maxColumns) {
					covered[[2]int{y + down, x + across}] = true
				}
			}
			grid[y], width = append(grid[y], cell), max(width, x+1)
		}
	}
	if len(grid) > 0 && !slices.ContainsFunc(grid[0], func(cell gjson.Result) bool { return cell.Get("is_header").Bool() }) {
		grid = slices.Insert(grid, 0, nil) // Markdown needs a header
	}
	for y, row := range grid {
		if y > 0 {
			b.WriteByte('\n')
		}
		b.WriteByte('|')
		for _, cell := range append(row, make([]gjson.Result, width-len(row))...) {
			b.WriteByte(' ')
			b.span("cell", "", func() { b.inline(cell.Get("text")) })
			b.WriteString(" |")
		}
		if y == 0 {
			b.WriteString("\n|" + strings.Repeat(" --- |", width))
		}
	}
}

func (b *body) buttons(row gjson.Result) {
	for i, button := range row.Array() {
		if i > 0 {
			b.WriteString(" · ")
		}
		b.inline(button)
	}
}

// inline adds rich text: a string, a list of rich texts, or an object that formats one.
func (b *body) inline(text gjson.Result) {
	if text.IsArray() {
		for _, piece := range text.Array() {
			b.inline(piece)
		}
		return
	} else if !text.IsObject() {
		b.WriteString(text.String())
		return
	}
	f := fields(text.Map())
	write := func() { b.inline(f["text"]) }
	switch kind := f["type"].String(); {
	case f.has("url") && f["url"].String() == f["text"].String():
		b.span("url", "", write)
	case f.has("url"):
		b.span("text_link", f["url"].String(), write)
	case kind == "button":
		b.inline(f["button"])
	case kind == "custom_emoji":
		b.WriteString(f["alternative_text"].String())
	case kind == "mathematical_expression":
		b.WriteString("$" + f["expression"].String() + "$")
	case kind == "superscript", kind == "subscript": // or 10² would read as 102
		b.WriteString(map[string]string{"superscript": "^(", "subscript": "_("}[kind])
		write()
		b.WriteByte(')')
	default:
		from := b.Len()
		b.span(kind, utc(f["unix_time"]), write)
		// Any words can stand for an address or a number.
		if target := f["email_address"].String() + f["phone_number"].String(); target != "" && target != b.String()[from:] {
			b.WriteString(" (" + target + ")")
		}
	}
}
