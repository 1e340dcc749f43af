package render

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Parts of goldmark take quadratic time. Each is charged its worst case against one budget for the document, in
// bytes scanned, and markup that the budget cannot pay for stays as text.
const (
	workBudget  = 1 << 26
	costPerCell = 1 << 10
	maxDepth    = 16
	maxRule     = 200
)

// budget is made at start-up, since making a key races with every other use of goldmark.
var budget = parser.NewContextKey()

// markdown is GFM without raw HTML, which is then ordinary text, and without bare links, which Telegram finds itself.
var markdown = parser.NewParser(
	parser.WithBlockParsers(inOrder(
		parser.NewSetextHeadingParser(), shortRule{parser.NewThematicBreakParser()},
		shallow{parser.NewListParser()}, parser.NewListItemParser(), parser.NewCodeBlockParser(),
		parser.NewATXHeadingParser(), parser.NewFencedCodeBlockParser(), shallow{parser.NewBlockquoteParser()},
		parser.NewParagraphParser())...),
	parser.WithInlineParsers(inOrder(
		extension.NewTaskCheckBoxParser(), metered{parser.NewCodeSpanParser()}, metered{parser.NewLinkParser()},
		metered{parser.NewAutoLinkParser()}, metered{cautious{parser.NewEmphasisParser()}},
		metered{cautious{extension.NewStrikethroughParser()}})...),
	parser.WithParagraphTransformers(inOrder(
		meteredParagraphs{parser.LinkReferenceParagraphTransformer, definitionsCost},
		meteredParagraphs{extension.NewTableParagraphTransformer(), tableCost})...),
)

func inOrder(values ...any) []util.PrioritizedValue {
	ordered := make([]util.PrioritizedValue, len(values))
	for i, value := range values {
		ordered[i] = util.Prioritized(value, i)
	}
	return ordered
}

func parse(source []byte) ast.Node {
	pc := parser.NewContext()
	pc.Set(budget, new(int64(workBudget)))
	root := markdown.Parse(text.NewReader(source), parser.WithContext(pc))
	findFolds(root, source)
	return root
}

func spend(pc parser.Context, cost int64) bool {
	left := pc.Get(budget).(*int64)
	if cost > *left {
		return false
	}
	*left -= cost
	return true
}

func blockSource(n ast.Node, source []byte) []byte {
	lines := n.Lines()
	if lines.Len() == 0 {
		return nil
	}
	return source[lines.At(0).Start:lines.At(lines.Len()-1).Stop]
}

type metered struct{ parser.InlineParser }

func (m metered) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	if !spend(pc, int64(len(blockSource(parent, block.Source())))) {
		return nil
	}
	return m.InlineParser.Parse(parent, block, pc)
}

func (m metered) CloseBlock(parent ast.Node, block text.Reader, pc parser.Context) {
	if closer, ok := m.InlineParser.(parser.CloseBlocker); ok {
		closer.CloseBlock(parent, block, pc)
	}
}

type meteredParagraphs struct {
	parser.ParagraphTransformer
	cost func(source []byte, lines int64) int64
}

func (m meteredParagraphs) Transform(node *ast.Paragraph, reader text.Reader, pc parser.Context) {
	cost := m.cost(blockSource(node, reader.Source()), int64(node.Lines().Len()))
	if cost > 0 && spend(pc, cost) {
		m.ParagraphTransformer.Transform(node, reader, pc)
	}
}

func definitionsCost(source []byte, lines int64) int64 {
	return int64(bytes.Count(source, []byte("]:"))) * lines * 32
}

// tableCost assumes that every row is padded to the widest.
func tableCost(source []byte, lines int64) int64 {
	widest := 0
	for line := range bytes.Lines(source) {
		widest = max(widest, bytes.Count(line, []byte("|")))
	}
	return int64(widest) * lines * costPerCell
}

// shallow stops quotes and lists from nesting without end.
type shallow struct{ parser.BlockParser }

func (s shallow) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for n := parent; n != nil; n = n.Parent() {
		depth++
	}
	if depth > maxDepth {
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, reader, pc)
}

// shortRule takes a very long row of marks for content, not for a rule.
type shortRule struct{ parser.BlockParser }

func (s shortRule) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	if line, _ := reader.PeekLine(); len(line) > maxRule {
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, reader, pc)
}

// cautious keeps the marks that programmers mean as text: 2*3*4, src/*.go, __init__, ~/a and ~5.
type cautious struct{ parser.InlineParser }

func (c cautious) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	before := block.PrecendingCharacter()
	line, _ := block.PeekLine()
	node := c.InlineParser.Parse(parent, block, pc)
	d, ok := node.(*parser.Delimiter)
	if !ok {
		return node
	}
	rest, single := line[d.Length:], d.Length == 1
	switch {
	case d.Char == '~':
		d.CanOpen, d.CanClose = d.CanOpen && !single, d.CanClose && !single
	case isWord(before) && before != '_', strings.ContainsRune("/=)]", before):
		d.CanOpen = false
	case d.Char == '*' && single && bytes.IndexAny(rest[:min(1, len(rest))], "./,)") == 0:
		d.CanOpen = false
	case d.Char == '_' && d.Length == 2 && bytes.HasSuffix(rest[:wordSize(rest)], []byte("__")):
		d.CanOpen = false
	}
	if d.Char == '*' && single && before == '/' {
		d.CanClose = false
	}
	return d
}

// isWord is only for ASCII, since scripts without spaces do put emphasis between letters.
func isWord(r rune) bool {
	return r == '_' || r < 128 && util.IsAlphaNumeric(byte(r))
}

func wordSize(s []byte) int {
	return len(s) - len(bytes.TrimLeftFunc(s, isWord))
}
