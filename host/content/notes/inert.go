package notes

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// plainLanguages are the code block languages that mean highlighting only. Plugins run blocks of
// any name they like, so it is the harmless ones that are listed.
const plainLanguages = "text txt bash sh shell console powershell c cpp csharp css diff go html ini java " +
	"javascript js json kotlin lua php python py ruby rust sql swift toml ts typescript xml yaml"

const blank = `\s\p{Z}\x{FEFF}`

var (
	tagStart = regexp.MustCompile(`<([A-Za-z/!?%])`)
	// Dataview evaluates code of any kind that begins with "=" or "$=".
	queryStart = regexp.MustCompile(`(?m)(^[>` + blank + `]*|(?:\x60|\t| {4})[` + blank + `]*)(\$?)=`)
	fenceStart = regexp.MustCompile(`(?m)\x60{3,}[^\x60\n]*$|~{3,}[^~\n]*`)
	// A link whose target has a scheme, or could spell one with entities.
	schemeLink = regexp.MustCompile(`\][(:][\s>]*(?:<|[\w+.\\-]*[:&])`)
)

// inert defuses whatever a Markdown viewer would load or run: images, embeds, HTML, Templater and
// Dataview code, and links that open other apps. It does not parse, because viewers disagree on
// where code ends and Templater ignores Markdown altogether. Most constructs are broken with a
// space, which reads the same in prose and in code; an image becomes a link.
func inert(text string) string {
	text = strings.ReplaceAll(printable(text), "![", "! [")
	text = tagStart.ReplaceAllString(text, "< $1")
	text = queryStart.ReplaceAllString(text, `$1$2\=`)
	text = fenceStart.ReplaceAllStringFunc(text, plainFence)
	return schemeLink.ReplaceAllStringFunc(text, webLink)
}

func plainFence(opening string) string {
	info := strings.TrimLeft(opening, opening[:1])
	language, _, _ := strings.Cut(strings.Trim(info, " \t"), " ")
	if language == "" || slices.Contains(strings.Fields(plainLanguages), strings.ToLower(language)) {
		return opening
	}
	return opening[:len(opening)-len(info)] + "text " + info
}

func webLink(start string) string {
	switch strings.ToLower(strings.TrimLeft(start[2:], " \t\n>")) {
	case "http:", "https:", "mailto:":
		return start
	}
	return "] " + start[1:]
}

// printable gives valid UTF-8 with one kind of line break and no other control but the tab.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r' || r == '\u2028' || r == '\u2029':
			return '\n'
		case unicode.IsControl(r) && r != '\n' && r != '\t':
			return -1
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}
