package render

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/go-telegram/bot/models"
	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"golang.org/x/text/width"
)

const (
	phoneColumns = 36 // of monospace text that a phone shows without wrapping
	columnGap    = "  "
	maxHeading   = 100 // bytes of a heading that is worth repeating in every record
)

// table writes a table that fits a phone as a grid, and any other as one record for each row.
func (w *writer) table(table *gfm.Table) {
	w.inCell = true
	defer func() { w.inCell = false }()
	var rows [][]string
	widths := make([]int, len(table.Alignments))
	fits := true
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		var cells []string
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			c := writer{source: w.source, inCell: true}
			c.inlines(cell)
			text := c.text.String()
			widths[len(cells)] = max(widths[len(cells)], displayWidth(text))
			cells = append(cells, text)
			// A grid is monospace, in which links and struck-out text cannot show.
			fits = fits && !strings.Contains(text, "\n") && !slices.ContainsFunc(c.spans, func(s span) bool {
				return s.url != "" || s.kind == models.MessageEntityTypeStrikethrough
			})
		}
		rows = append(rows, cells)
		fits = fits && w.surplus(row) == ""
	}
	total := -len(columnGap)
	for _, columns := range widths {
		total += columns + len(columnGap)
	}
	if fits && total <= phoneColumns {
		w.monospace(span{kind: models.MessageEntityTypePre}, grid(rows, widths, table.Alignments))
	} else {
		w.records(table, rows)
	}
}

func grid(rows [][]string, widths []int, alignments []gfm.Alignment) string {
	underline := make([]string, len(widths))
	for i, columns := range widths {
		underline[i] = strings.Repeat("-", columns)
	}
	var lines []string
	for _, row := range slices.Insert(rows, 1, underline) {
		for i, cell := range row {
			pad := strings.Repeat(" ", widths[i]-displayWidth(cell))
			if row[i] = cell + pad; alignments[i] == gfm.AlignRight {
				row[i] = pad + cell
			}
		}
		lines = append(lines, strings.TrimRight(strings.Join(row, columnGap), " "))
	}
	return strings.Join(lines, "\n")
}

// records writes each cell on a line after its heading. Headings that cannot be repeated make a record of their own.
func (w *writer) records(table *gfm.Table, rows [][]string) {
	header := table.FirstChild()
	labelled := len(rows) > 1 && !slices.ContainsFunc(rows[0], func(s string) bool { return len(s) > maxHeading })
	first := true
	for i, row := 0, header; row != nil; i, row = i+1, row.NextSibling() {
		if labelled && row == header {
			continue
		}
		if !first {
			w.write("\n\n")
		}
		heading, column := header.FirstChild(), 0
		for cell := row.FirstChild(); cell != nil; cell, heading, column = cell.NextSibling(), heading.NextSibling(), column+1 {
			line := func() {
				if labelled && rows[0][column] != "" {
					w.inlines(heading)
					w.write(": ")
				}
				w.inlines(cell)
			}
			if column == 0 {
				w.styled(span{kind: models.MessageEntityTypeBold}, line)
			} else if rows[i][column] != "" || first { // The first record shows every heading.
				w.write("\n")
				line()
			}
		}
		if rest := w.surplus(row); rest != "" {
			w.write("\n" + rest)
		}
		first = false
	}
}

// surplus returns the source of the cells that a row has beyond the header's, which the parser drops.
func (w *writer) surplus(row ast.Node) string {
	last := row.LastChild().Lines()
	if last.Len() == 0 {
		return ""
	}
	rest, _, _ := bytes.Cut(w.from(last.At(0).Stop), []byte("\n"))
	return string(bytes.Trim(rest, "| \t"))
}

func displayWidth(s string) (columns int) {
	for _, r := range s {
		switch kind := width.LookupRune(r).Kind(); {
		case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
			columns += 2
		case !unicode.In(r, unicode.Mn, unicode.Cf):
			columns++
		}
	}
	return columns
}
