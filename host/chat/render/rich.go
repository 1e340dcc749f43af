package render

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-telegram/bot/models"
	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
)

// Limits of one rich message. Telegram takes four times the text, but phones have been seen to hide what is past this.
const (
	maxRichChars   = 8000
	maxRichBlocks  = 500
	maxRichColumns = 20
)

type object = map[string]any

// Rich is Markdown, with a rich message for each stretch that has a table or a heading. Those are built from the syntax
// tree, so that no text can fetch an image or make a button, as it could through Telegram's own Markdown.
func Rich(source string) []Part {
	if source = mend(source); len(source) > maxSource || strings.Count(source, "\n") > maxLines {
		return Plain(source)
	}
	text := []byte(strings.TrimSuffix(source, "\n") + "\n")
	stretches := cut(parse(text), text)
	if !slices.ContainsFunc(stretches, (*stretch).isWorthIt) {
		return Markdown(source)
	}
	var all []Part
	for _, s := range stretches {
		w := writer{source: text}
		for _, n := range s.nodes {
			w.separate(n)
			w.block(n)
		}
		parts := w.split()
		if len(parts) > 0 && s.isWorthIt() {
			parts[0].Rich, _ = json.Marshal(object{"blocks": s.blocks}) // plain data
			parts[0].Covers = len(parts) - 1
		}
		all = append(all, parts...)
	}
	return all
}

// stretch is some blocks in a row, as one rich message.
type stretch struct {
	nodes  []ast.Node
	blocks []object
	builder
}

// builder makes rich blocks, and counts what they hold.
type builder struct {
	source       []byte
	chars, count int
	gains        bool // it has a table or a heading
	unfit        bool // it has what a rich message would lose
}

func (b *builder) fits() bool { return !b.unfit && b.chars <= maxRichChars && b.count <= maxRichBlocks }

func (s *stretch) isWorthIt() bool { return s.gains && s.fits() }

// cut groups a document's blocks into stretches that are as long as fits.
func cut(root ast.Node, source []byte) []*stretch {
	all := []*stretch{{}}
	for n := root.FirstChild(); n != nil; n = n.NextSibling() {
		one, last := builder{source: source}, all[len(all)-1]
		blocks := one.block(n)
		both := builder{chars: last.chars + one.chars, count: last.count + one.count, gains: last.gains || one.gains, unfit: last.unfit || one.unfit}
		if both.fits() {
			last.nodes, last.blocks, last.builder = append(last.nodes, n), append(last.blocks, blocks...), both
		} else {
			all = append(all, &stretch{[]ast.Node{n}, blocks, one})
		}
	}
	return all
}

func (b *builder) blocks(parent ast.Node) (blocks []object) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		blocks = append(blocks, b.block(n)...)
	}
	return blocks
}

func (b *builder) block(n ast.Node) []object {
	w := &writer{source: b.source}
	switch n := n.(type) {
	case *ast.Heading:
		w.inlines(n)
		b.gains = b.gains || !blank(w.text.String())
		return b.leaf(object{"type": "heading", "size": n.Level}, w.text.String(), w.spans)
	case *ast.ThematicBreak:
		b.count++
		return []object{{"type": "divider"}}
	case *ast.Blockquote:
		b.unfit = b.unfit || isFolded(n)
		if inner := b.blocks(n); len(inner) > 0 {
			b.count++
			return []object{{"type": "blockquote", "blocks": inner}}
		}
		return nil
	case *ast.List:
		if n.Marker != '+' { // which is likely to be a diff
			return []object{b.list(n)}
		}
	case *gfm.Table:
		return []object{b.table(n)}
	}
	w.block(n)
	text := w.text.String()
	if len(w.spans) == 1 && w.spans[0].kind == models.MessageEntityTypePre && w.spans[0].end == len(text) {
		code := w.spans[0]
		above := b.leaf(object{"type": "paragraph"}, strings.TrimSpace(text[:code.start]), nil)
		return append(above, b.leaf(object{"type": "pre", "language": code.language}, text[code.start:], nil)...)
	}
	return b.leaf(object{"type": "paragraph"}, text, w.spans)
}

// leaf gives a block its text, or returns no block if there is none.
func (b *builder) leaf(block object, text string, spans []span) []object {
	if blank(text) {
		return nil
	}
	b.count++
	block["text"] = b.inline(text, spans)
	return []object{block}
}

func (b *builder) list(list *ast.List) object {
	var items []object
	for item, number := list.FirstChild(), list.Start-1; item != nil; item = item.NextSibling() {
		entry := object{}
		if isTask(item) {
			// The box is the item's own here, and goes back into the text for the fallback.
			text, box := item.FirstChild(), item.FirstChild().FirstChild().(*gfm.TaskCheckBox)
			entry["has_checkbox"], entry["is_checked"] = true, box.IsChecked
			text.RemoveChild(text, box)
			defer text.InsertBefore(text, text.FirstChild(), box)
		}
		blocks := b.blocks(item)
		entry["blocks"], b.count, b.unfit = blocks, b.count+1, b.unfit || len(blocks) == 0
		if list.IsOrdered() {
			number = (&writer{source: b.source}).number(list, item, number)
			entry["value"], entry["type"] = number, "1"
		}
		items = append(items, entry)
	}
	b.count++
	return object{"type": "list", "items": items}
}

func (b *builder) table(table *gfm.Table) object {
	var rows [][]object
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		var cells []object
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			w := &writer{source: b.source, inCell: true}
			w.inlines(cell)
			align := table.Alignments[len(cells)]
			if align == gfm.AlignNone {
				align = gfm.AlignLeft
			}
			cells = append(cells, object{
				"text": b.inline(w.text.String(), w.spans), "is_header": len(rows) == 0, "align": align.String(), "valign": "top",
			})
		}
		rows = append(rows, cells)
		b.unfit = b.unfit || len(cells) > maxRichColumns || (&writer{source: b.source}).surplus(row) != ""
	}
	b.count, b.gains = b.count+1+len(rows), true
	return object{"type": "table", "cells": rows, "is_bordered": true, "is_striped": true}
}

// inline turns a text with its spans into rich text: a string, an object that formats some, or a list of those.
func (b *builder) inline(text string, spans []span) any {
	b.chars += utf8.RuneCountInString(text)
	spans = slices.DeleteFunc(spans, func(s span) bool { return s.start == s.end })
	var within func(from, to int) any
	within = func(from, to int) any {
		var pieces []any
		for len(spans) > 0 && spans[0].start < to {
			s := spans[0]
			if spans = spans[1:]; from < s.start {
				pieces = append(pieces, text[from:s.start])
			}
			piece := object{"type": s.kind, "text": within(s.start, s.end)}
			switch s.kind {
			case models.MessageEntityTypeTextLink:
				piece["type"], piece["url"] = "url", s.url
			case models.MessageEntityTypeDateTime:
				piece["unix_time"], piece["date_time_format"] = s.time, s.timeFormat
			case models.MessageEntityTypePre, models.MessageEntityTypeBlockquote:
				b.unfit = true
			default:
			}
			pieces, from = append(pieces, piece), s.end
		}
		if from < to || len(pieces) == 0 {
			pieces = append(pieces, text[from:to])
		}
		if len(pieces) == 1 {
			return pieces[0]
		}
		return pieces
	}
	return within(0, len(text))
}
