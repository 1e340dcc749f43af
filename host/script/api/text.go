package api

import (
	"iter"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"bridge/host/chat"
	"bridge/host/chat/render"
	"bridge/host/script"
)

// Limits on what a text function may make.
const (
	maxBuiltText  = 16 << 20
	maxTextPieces = 1_000_000
)

const ellipsis = "…"

type oneText struct {
	Text string `json:"text" doc:"The text."`
}

type textAndPart struct {
	oneText
	Part string `json:"part" doc:"What to look for, as plain text."`
}

type textAndLimit struct {
	oneText
	N int `json:"n" doc:"The most characters that the result may have, counting the ellipsis."`
}

var textModule = module("text",
	`Text helpers that know UTF-8 and stay fast on any input.

		A character is a Unicode code point. No argument is a pattern. A result may hold 16 MiB or a million pieces.`,
	textMapper("trim", "Removes white space from both ends.", strings.TrimSpace),
	textMapper("squeeze", "Trims, and turns each run of white space into one space.", squeezeText),
	textMapper("lower", "Changes letters of any alphabet to lower case.", strings.ToLower),
	textMapper("upper", "Changes letters of any alphabet to upper case.", strings.ToUpper),
	textTest("starts_with", "Tells whether the text starts with a part.", strings.HasPrefix),
	textTest("ends_with", "Tells whether the text ends with a part.", strings.HasSuffix),
	textTest("contains", "Tells whether the text holds a part.", strings.Contains),
	declare("len", script.Pure, "Counts characters, where `#text` counts bytes.",
		func(_ call, a oneText) (int, error) { return utf8.RuneCountInString(a.Text), nil }),
	declare("sub", script.Pure, "Takes a range of characters, as `string.sub` takes bytes.", textSub),
	textShortener("truncate", "Keeps the start of a long text, and ends it with an ellipsis.", truncateText),
	textShortener("tail", "Keeps the end of a long text, and starts it with an ellipsis.", tailText),
	declare("split", script.Pure, "Cuts the text into pieces at each separator.", textSplit),
	declare("lines", script.Pure, `Cuts the text into lines.

		Returns the lines without their LF or CRLF. A line break at the very end adds no line.`, textLines),
	textMapper("decode", "Turns a file's bytes into text. They are UTF-8, unless a byte order mark says UTF-16.", decodeText),
	declare("replace", script.Pure, "Replaces every occurrence of one text with another.", textReplace),
	textMapper("escape", "Escapes Markdown, so that a message shows the text as it is.", render.Escape),
	textMapper("code", "Makes Markdown that shows the text as inline code.", render.Code),
	declare("code_block", script.Pure, "Makes Markdown that shows the text as a block of code.", textCodeBlock),
	textMapper("fold", "Makes long Markdown a quote that opens on a tap, and leaves short Markdown as it is. It must start a line.", render.Fold),
	declare("local_time", script.Pure, "Makes Markdown for a moment that each phone shows in its own zone.",
		func(_ call, a struct {
			Time float64 `json:"time" doc:"Seconds since 1970."`
			Text string  `json:"text" doc:"The moment as plain text, for an app that cannot do that."`
		}) (string, error) {
			return render.LocalTime(int64(a.Time), a.Text), nil
		}),
	declare("markdown", script.Pure, "Gives words of a message their formatting back, as Markdown.",
		func(_ call, a struct {
			Words      string           `json:"words" doc:"The message's text, or the end of it."`
			Formatting *chat.Formatting `json:"formatting,omitempty" doc:"The message's formatting."`
			Links      bool             `json:"links,omitempty" doc:"Also show the addresses behind link text, which the sender may never have seen."`
		}) (string, error) {
			return a.Formatting.Markdown(a.Words, a.Links), nil
		}),
	textMapper("visible", "Spells out hidden and control characters, so that a reader sees all that is there.",
		render.Visible),
)

func textMapper(name, doc string, change func(string) string) script.Func {
	return declare(name, script.Pure, doc, func(_ call, a oneText) (string, error) {
		changed := change(a.Text)
		return changed, checkBuiltText(len(changed))
	})
}

func textTest(name, doc string, test func(text, part string) bool) script.Func {
	return declare(name, script.Pure, doc, func(_ call, a textAndPart) (bool, error) {
		return test(a.Text, a.Part), nil
	})
}

func textShortener(name, doc string, shorten func(text string, n int) string) script.Func {
	return declare(name, script.Pure, doc, func(_ call, a textAndLimit) (string, error) {
		return shorten(a.Text, a.N), nil
	})
}

func checkBuiltText(bytes int) error {
	if bytes > maxBuiltText {
		return script.Misuse("the result would be larger than %d MiB", maxBuiltText>>20)
	}
	return nil
}

func decodeText(data string) string {
	text, _, _ := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // bad bytes become U+FFFD
	return text
}

func squeezeText(text string) string {
	var out strings.Builder
	for word := range strings.FieldsSeq(text) {
		out.WriteByte(' ')
		out.WriteString(word)
	}
	return strings.TrimPrefix(out.String(), " ")
}

// skipChars returns the byte offset after the first n characters.
func skipChars(text string, n int) int {
	for offset := range text {
		if n--; n < 0 {
			return offset
		}
	}
	return len(text)
}

func textSub(_ call, a struct {
	oneText
	First int  `json:"first" doc:"The first character, from 1. A negative number counts from the end."`
	Last  *int `json:"last" doc:"The last character; by default -1, the end."`
}) (string, error) {
	length := utf8.RuneCountInString(a.Text)
	first, last := a.First, length
	if a.Last != nil {
		last = *a.Last
	}
	if first < 0 {
		first += length + 1
	}
	if last < 0 {
		last += length + 1
	}
	head := a.Text[:skipChars(a.Text, last)]
	return head[skipChars(head, first-1):], nil
}

func truncateText(text string, n int) string {
	switch {
	case n <= 0:
		return ""
	case skipChars(text, n) == len(text):
		return text
	}
	return text[:skipChars(text, n-1)] + ellipsis
}

func tailText(text string, n int) string {
	extra := utf8.RuneCountInString(text) - n
	switch {
	case n <= 0:
		return ""
	case extra <= 0:
		return text
	}
	return ellipsis + text[skipChars(text, extra+1):]
}

func collectPieces(pieces iter.Seq[string]) ([]string, error) {
	var list []string
	for piece := range pieces {
		if len(list) == maxTextPieces {
			return nil, script.Misuse("the result would have more than %d pieces", maxTextPieces)
		}
		list = append(list, piece)
	}
	return list, nil
}

func textSplit(_ call, a struct {
	oneText
	Separator *string `json:"separator" doc:"Plain text to cut at. By default the pieces are words; an empty separator gives characters."`
}) ([]string, error) {
	if a.Separator == nil {
		return collectPieces(strings.FieldsSeq(a.Text))
	}
	return collectPieces(strings.SplitSeq(a.Text, *a.Separator))
}

func textLines(_ call, a oneText) ([]string, error) {
	lines, err := collectPieces(strings.Lines(a.Text))
	for i, line := range lines {
		lines[i] = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
	}
	return lines, err
}

func textReplace(_ call, a struct {
	oneText
	Old string `json:"old" doc:"What to replace, as plain text."`
	New string `json:"new" doc:"What to put there, as plain text."`
}) (string, error) {
	if err := checkBuiltText(len(a.Text) + strings.Count(a.Text, a.Old)*(len(a.New)-len(a.Old))); err != nil {
		return "", err
	}
	return strings.ReplaceAll(a.Text, a.Old, a.New), nil
}

func textCodeBlock(_ call, a struct {
	oneText
	Language string `json:"language,omitempty" doc:"The language to highlight, such as \"lua\"."`
}) (string, error) {
	block := render.CodeBlock(a.Text, a.Language)
	return block, checkBuiltText(len(block))
}
