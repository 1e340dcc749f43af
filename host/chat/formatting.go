package chat

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"bridge/host/chat/render"
)

// Formatting is kept apart from a message's text, so that commands and prefixes read the same however they look.
// It has its own copy of the text, which stays right when a script changes the message's.
type Formatting struct {
	Text  string `json:"text" doc:"The text as it came."`
	Spans []Span `json:"spans" doc:"Its formatted stretches."`
}

// Span is a formatted stretch of a text.
type Span struct {
	Kind  string `json:"kind" doc:"Telegram's name for it, such as code, pre, strikethrough or text_link."`
	From  int    `json:"from" doc:"How many bytes come before it."`
	To    int    `json:"to" doc:"How many bytes come before its end."`
	Value string `json:"value,omitempty" doc:"A link's address, a code block's language, a time, or what starts a line."`
}

// spanKinds lists what Markdown shows. Of two spans with the same ends, the earlier kind goes outside.
var spanKinds = []string{
	"item", "blockquote", "heading", "cell", "date_time", "text_link",
	"spoiler", "strikethrough", "marked", "underline", "bold", "italic", "pre", "code",
}

var marks = map[string]string{
	"spoiler": "||", "strikethrough": "~~", "marked": "==", "underline": "__", "bold": "**", "italic": "*",
}

// NewFormatting keeps the spans that Markdown shows, and returns nil if there are none.
func NewFormatting(text string, spans []Span) *Formatting {
	spans = slices.DeleteFunc(slices.Clone(spans), func(s Span) bool { return !slices.Contains(spanKinds, s.Kind) })
	if len(spans) == 0 {
		return nil
	}
	return &Formatting{Text: text, Spans: spans}
}

// JoinFormatting gives the formatting of the parts' texts, joined by line breaks.
func JoinFormatting(parts []Content) *Formatting {
	var text strings.Builder
	var spans []Span
	for _, part := range parts {
		if f := part.Formatting; f != nil {
			from := max(0, strings.LastIndex(f.Text, part.Text))
			spans = append(spans, clip(f.Spans, from, from+len(part.Text), text.Len())...)
		}
		text.WriteString(part.Text + "\n")
	}
	return NewFormatting(text.String(), spans)
}

// Markdown returns words with their formatting. They are the text or its end, such as what follows a prefix;
// any others come back as they are. Addresses that hide behind text are shown only with links.
func (f *Formatting) Markdown(words string, links bool) string {
	if f == nil || words == "" || !strings.Contains(f.Text, words) {
		return words
	}
	from := strings.LastIndex(f.Text, words)
	to := from + len(words)
	for _, s := range f.Spans {
		if s.Kind == "pre" && 0 <= s.From && s.From < from && from < s.To && strings.TrimSpace(f.Text[s.From:from]) == "" {
			from = s.From // trimming took the indent of the code's first line
		}
	}
	spans := slices.DeleteFunc(clip(f.Spans, from, to, 0), func(s Span) bool { return s.Kind == "text_link" && !links })
	return markdown(f.Text[from:to], spans)
}

// clip returns what there is of spans between two offsets, moved so that the first offset becomes start.
func clip(spans []Span, from, to, start int) (inside []Span) {
	for _, s := range spans {
		if s.From, s.To = max(s.From, from)-from+start, min(s.To, to)-from+start; s.From < s.To {
			inside = append(inside, s)
		}
	}
	return inside
}

func outermostFirst(a, b Span) int {
	return cmp.Or(a.From-b.From, b.To-a.To, slices.Index(spanKinds, a.Kind)-slices.Index(spanKinds, b.Kind))
}

func markdown(text string, spans []Span) string {
	slices.SortFunc(spans, outermostFirst)
	var out strings.Builder
	done := 0
	for len(spans) > 0 {
		s, end := spans[0], 1
		for end < len(spans) && spans[end].From < s.To {
			end++
		}
		inner := spans[1:end]
		out.WriteString(text[done:s.From])
		body := text[s.From:s.To]
		if s.Kind != "pre" && s.Kind != "code" {
			body = markdown(body, clip(inner, s.From, s.To, 0))
		}
		if body, done = s.mark(body), s.To; s.Kind == "pre" || s.Kind == "blockquote" {
			body = apart(out.String(), body, text[done:])
		}
		out.WriteString(body)
		// A span that ends after this one goes on from here.
		overhang := clip(inner, s.To, len(text), s.To)
		if spans = spans[end:]; len(overhang) > 0 {
			spans = slices.SortedFunc(slices.Values(append(overhang, spans...)), outermostFirst)
		}
	}
	return out.String() + text[done:]
}

// apart starts a block on a line of its own, and leaves a blank line after it, without which a quote would go on.
func apart(before, block, after string) string {
	if before != "" && !strings.HasSuffix(before, "\n") {
		block = "\n" + block
	}
	if breaks := len(after) - len(strings.TrimLeft(after, "\n")); after != "" && breaks < 2 {
		block += "\n\n"[breaks:]
	}
	return block
}

var (
	inLabel   = strings.NewReplacer("[", `\[`, "]", `\]`, `\`, `\\`)
	inAddress = strings.NewReplacer(" ", "%20", "(", `\(`, ")", `\)`, `\`, "%5C", "<", "%3C", "\n", "%0A")
	inCell    = strings.NewReplacer("|", `\|`, "\n", " ")
)

func (s Span) mark(body string) string {
	switch s.Kind {
	case "pre":
		return render.CodeBlock(body, s.Value)
	case "blockquote":
		return "> " + strings.ReplaceAll(strings.TrimRight(body, "\n"), "\n", "\n> ")
	case "item":
		return strings.ReplaceAll(body, "\n", "\n"+s.Value)
	case "heading":
		return s.Value + body
	case "cell":
		return inCell.Replace(body)
	case "date_time":
		return body + " (" + s.Value + ")"
	}
	// These marks count only within a line, and right beside a word.
	lines := strings.Split(body, "\n")
	for i, line := range lines {
		words := strings.TrimFunc(line, unicode.IsSpace)
		marked := marks[s.Kind] + words + marks[s.Kind]
		switch {
		case words == "":
			continue
		case s.Kind == "code":
			marked = render.Code(words)
		case s.Kind == "text_link":
			marked = "[" + inLabel.Replace(words) + "](" + inAddress.Replace(s.Value) + ")"
		}
		lines[i] = strings.Replace(line, words, marked, 1)
	}
	return strings.Join(lines, "\n")
}
