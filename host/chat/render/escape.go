package render

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/util"
)

// Escape returns Markdown that renders as exactly text, wherever it is put outside code: in a sentence, a heading, a
// list item, a table cell, a link's label or bold. The result is one line.
func Escape(text string) string {
	text = mend(text)
	afterNumber := len(text) - len(strings.TrimLeft(text, "0123456789"))
	var out strings.Builder
	for i, r := range text {
		first, last := i == 0, i+utf8.RuneLen(r) == len(text)
		switch {
		case r == '\n', (first || last) && unicode.IsSpace(r), last && (r == '\\' || r == '/'):
			out.WriteString("&#" + strconv.Itoa(int(r)) + ";")
			continue
		case strings.ContainsRune("\\`*_[]<>~|&", r),
			first && r < utf8.RuneSelf && util.IsPunct(byte(r)),
			i == afterNumber && (r == '.' || r == ')'),
			last && (r == '!' || r == '#'):
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// Code returns Markdown that shows text as inline code, whatever backticks or line breaks it holds. In a table cell,
// where a pipe would end it, use Escape.
func Code(text string) string {
	lines := strings.Split(mend(text), "\n")
	for i, line := range lines {
		if strings.TrimSpace(line) == "" {
			lines[i] = Escape(line)
			continue
		}
		fence := fenceFor(line, 1)
		if strings.Trim(line, "` ") != line {
			line = " " + line + " "
		}
		lines[i] = fence + line + fence
	}
	return strings.Join(lines, "&#10;")
}

// CodeBlock returns Markdown that shows text as a block of code, whatever backticks it holds. It must stand on lines
// of its own, outside any list or quote. A language that is not a plain name is left out.
func CodeBlock(text, language string) string {
	if !isLanguage(language) {
		language = ""
	}
	fence := fenceFor(text, 3)
	return fence + language + "\n" + strings.TrimSuffix(mend(text), "\n") + "\n" + fence
}

// fenceFor returns more backticks than any run in text.
func fenceFor(text string, size int) string {
	run := 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		size = max(size, run+1)
	}
	return strings.Repeat("`", size)
}

// Visible spells out what Telegram would drop, change or hide, as \t, \x1b or \u202e: control, bidi and zero-width
// characters, unusual spaces and invalid bytes. Newlines stay. It is for showing exactly what would run.
func Visible(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case r != '\n' && hidden(r):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}

func hidden(r rune) bool {
	const blankBraille = '\u2800'
	return !unicode.IsPrint(r) || r == blankBraille ||
		r >= utf8.RuneSelf && unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}
