package render

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/go-telegram/bot/models"
	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
)

const (
	rule        = "──────────"
	listIndent  = "   "
	maxLanguage = 32
)

// writer lays out a syntax tree as a document.
type writer struct {
	document
	source []byte
	depth  int  // of lists
	inCell bool // where a pipe is escaped even in code
	word   word
}

func (w *writer) newline() {
	w.write("\n" + strings.Repeat(listIndent, w.depth))
}

func (w *writer) blocks(parent ast.Node) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		w.separate(n)
		w.block(n)
	}
}

// separate starts a new line for n, after a blank one if the source had one.
func (w *writer) separate(n ast.Node) {
	if n.PreviousSibling() == nil {
		return
	}
	if w.followsBlankLine(n) {
		w.write("\n")
	}
	switch n.(type) {
	case *ast.FencedCodeBlock, *ast.CodeBlock, *ast.Blockquote, *gfm.Table:
		w.write("\n") // Telegram sets these off itself.
	default:
		w.newline()
	}
}

func (w *writer) followsBlankLine(n ast.Node) bool {
	pos := n.Pos()
	if table, ok := n.(*gfm.Table); ok {
		pos = table.FirstChild().FirstChild().Pos()
	} else if n.Lines().Len() > 0 && n.Kind() != ast.KindFencedCodeBlock {
		pos = n.Lines().At(0).Start
	}
	end := bytes.LastIndexByte(w.source[:len(w.source)-len(w.from(pos))], '\n')
	if end < 0 {
		return false
	}
	previous := w.source[bytes.LastIndexByte(w.source[:end], '\n')+1 : end]
	return len(bytes.Trim(previous, " \t>")) == 0
}

// from returns the source from a node's position, which goldmark can overstate after a tab.
func (w *writer) from(pos int) []byte {
	return w.source[min(max(pos, 0), len(w.source)):]
}

func (w *writer) block(n ast.Node) {
	switch n := n.(type) {
	case *ast.Heading:
		w.styled(span{kind: models.MessageEntityTypeBold}, func() { w.inlines(n) })
	case *ast.ThematicBreak:
		w.write(rule)
	case *ast.CodeBlock:
		w.monospace(span{kind: models.MessageEntityTypePre}, w.lines(n))
	case *ast.FencedCodeBlock:
		w.fenced(n)
	case *ast.Blockquote:
		if w.inside(models.MessageEntityTypeBlockquote) {
			w.write("> ") // Telegram's quotes do not nest.
		}
		w.styled(span{kind: models.MessageEntityTypeBlockquote, folded: isFolded(n)}, func() { w.blocks(n) })
	case *ast.List:
		w.list(n)
	case *ast.LinkReferenceDefinition:
		for i, line := range n.Lines().Sliced(0, n.Lines().Len()) {
			if i > 0 {
				w.newline()
			}
			w.write(strings.TrimSpace(string(line.Value(w.source))))
		}
	case *gfm.Table:
		w.table(n)
	default:
		w.inlines(n)
	}
}

func (w *writer) lines(n ast.Node) string {
	return strings.TrimSuffix(string(n.Lines().Value(w.source)), "\n")
}

// fenced writes a code block. Whatever follows the fence and is more than a language's name is shown above it.
func (w *writer) fenced(n *ast.FencedCodeBlock) {
	code, info := w.lines(n), ""
	if n.Info != nil {
		info = string(n.Info.Segment.Value(w.source))
	}
	language, _, _ := strings.Cut(info, " ")
	if !isLanguage(language) {
		language = ""
	}
	if info != language || info != "" && blank(code) {
		w.write(info + "\n")
	}
	w.column = 0
	w.monospace(span{kind: models.MessageEntityTypePre, language: language}, code)
}

func isLanguage(s string) bool {
	return len(s) <= maxLanguage && !strings.ContainsFunc(s, func(r rune) bool { return !isWord(r) && !strings.ContainsRune("+#-", r) })
}

func (w *writer) list(list *ast.List) {
	number := list.Start - 1
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		w.separate(item)
		switch {
		case list.IsOrdered():
			number = w.number(list, item, number)
			w.write(strconv.Itoa(number) + string(list.Marker) + " ")
		case isTask(item):
		case list.Marker == '+':
			w.write("+ ") // Beside "-" lines it is likely to be a diff.
		case w.depth%2 == 0:
			w.write("• ")
		default:
			w.write("◦ ")
		}
		w.depth++
		w.blocks(item)
		w.depth--
	}
}

// number is that of an item. Items keep their own, except in a list that repeats its first.
func (w *writer) number(list *ast.List, item ast.Node, previous int) int {
	digits := bytes.TrimLeft(w.from(item.Pos()), " \t")
	if own, err := strconv.Atoi(string(digits[:wordSize(digits)])); err == nil && own != list.Start {
		return own
	}
	return previous + 1
}

func isTask(item ast.Node) bool {
	if !item.HasChildren() {
		return false
	}
	_, ok := item.FirstChild().FirstChild().(*gfm.TaskCheckBox)
	return ok
}
