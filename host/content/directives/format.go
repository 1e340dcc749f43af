package directives

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	timeLayout = "2006-01-02 15:04"
	ackPrefix  = "> ack:"
)

// heading is looser than what is written, so that Verify also sees an entry that only looks like one of ours.
var heading = regexp.MustCompile(`(?i)^\x{feff}? {0,3}#+\s+(\d{4}-\d\d-\d\d \d\d:\d\d) UTC.{1,5}owner`)

var reference = regexp.MustCompile(`&#\d{1,7};`)

// order is what identifies an entry.
type order struct {
	At   string `json:"at"`
	Text string `json:"text"`
}

// composed makes the two ways to store an accent one, since an editor may change from one to the other.
func (o order) composed() order { return order{o.At, norm.NFC.String(o.Text)} }

// section is an entry as found in the file.
type section struct {
	order
	acks  []string
	start int // the offset of its heading
	end   int // the offset just past its last line that is not blank, before that line's ending
}

// parse finds the entries. What precedes the first is the owner's own.
func parse(file string) []section {
	var sections []section
	var body []string
	closeSection := func() {
		if len(sections) > 0 {
			sections[len(sections)-1].Text = unescape(strings.Trim(strings.Join(body, "\n"), "\n"))
		}
		body = nil
	}
	offset := 0
	for raw := range strings.Lines(file) {
		line, end := strings.TrimRight(raw, " \t\r\n"), offset+len(strings.TrimRight(raw, "\r\n"))
		start := offset
		offset += len(raw)
		if match := heading.FindStringSubmatch(line); match != nil {
			closeSection()
			sections = append(sections, section{order: order{At: match[1]}, start: start, end: end})
			if rest := line[len(match[0]):]; rest != "" {
				body = append(body, rest)
			}
			continue
		}
		if len(sections) == 0 {
			continue
		}
		last := &sections[len(sections)-1]
		if ack, ok := strings.CutPrefix(line, ackPrefix); ok {
			last.acks = append(last.acks, unescape(strings.TrimSpace(ack)))
		} else {
			body = append(body, line)
		}
		if line != "" {
			last.end = end
		}
	}
	closeSection()
	return sections
}

// ids names each order after its content, so that no other entry's coming or going renames it. Only twins are
// told apart by their position.
func ids(orders []order) []string {
	list, taken := make([]string, len(orders)), names{}
	for i, o := range orders {
		list[i] = taken.next(o)
	}
	return list
}

// names counts how often each id has been given.
type names map[string]int

func (taken names) next(o order) string {
	sum := sha256.Sum256([]byte(o.At + "\n" + o.composed().Text))
	id := hex.EncodeToString(sum[:3])
	if taken[id]++; taken[id] > 1 {
		id += "-" + strconv.Itoa(taken[id])
	}
	return id
}

// escape writes as character references whatever could give text a structure of its own, to this parser or to a
// Markdown reader, and the space that editors trim. Ordinary prose and lists stay as they are.
func escape(text string) string {
	text = strings.ToValidUTF8(text, "\ufffd")
	var out strings.Builder
	start, end := len(text)-len(strings.TrimLeft(text, "\n")), len(strings.TrimRight(text, "\n"))
	out.WriteString(strings.Repeat("&#10;", start))
	for line := range strings.Lines(text[start:max(start, end)]) {
		content, ended := strings.CutSuffix(line, "\n")
		escapeLine(&out, content)
		if ended {
			out.WriteByte('\n')
		}
	}
	out.WriteString(strings.Repeat("&#10;", len(text)-max(start, end)))
	return out.String()
}

func escapeLine(out *strings.Builder, line string) {
	// Before the first letter, list markers can lead up to a heading, a quote or a fence.
	lead := strings.IndexFunc(line, unicode.IsLetter)
	if lead < 0 {
		lead = len(line)
	}
	underline := strings.TrimFunc(line, func(r rune) bool { return r == '-' || r == '=' || unicode.IsSpace(r) }) == ""
	for i, r := range line {
		rest := line[i+utf8.RuneLen(r):]
		var special bool
		switch r {
		case '#', '>':
			special = i < lead
		case '`', '~':
			special = i < lead && strings.HasPrefix(rest, string([]rune{r, r}))
		case '-', '=':
			special = underline
		case '<':
			special = rest != "" && !strings.ContainsAny(rest[:1], " =0123456789")
		case '&':
			special = strings.HasPrefix(rest, "#")
		case ' ', '\t':
			special = rest == ""
		default:
			special = unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) || r == '\ufeff'
		}
		if special {
			out.WriteString("&#" + strconv.Itoa(int(r)) + ";")
		} else {
			out.WriteRune(r)
		}
	}
}

func unescape(text string) string {
	return reference.ReplaceAllStringFunc(text, func(ref string) string {
		code, _ := strconv.Atoi(ref[2 : len(ref)-1])
		return string(rune(code))
	})
}

// withEntry returns file with o at its end, after a blank line.
func withEntry(file string, o order) string { return file + entryText(gap(file), o, lineEnding(file)) }

// gap is what must stand between file and a new entry.
func gap(file string) string {
	switch {
	case file == "":
		return ""
	case strings.HasSuffix(file, "\n"):
		return "\n"
	}
	return "\n\n"
}

func entryText(gap string, o order, ending string) string {
	return strings.ReplaceAll(gap+"## "+o.At+" UTC — owner\n\n"+escape(o.Text)+"\n", "\n", ending)
}

// without returns file less s, and less the blank lines that set s apart.
func without(file string, s section) string {
	before, after := file[:s.start], strings.TrimLeft(file[s.end:], " \t\r\n")
	if after == "" && before != "" {
		return strings.TrimRight(before, "\r\n") + lineEnding(file)
	}
	return before + after
}

// withAck returns file with one more line at the end of s.
func withAck(file string, s section, text string) string {
	return file[:s.end] + lineEnding(file) + ackPrefix + " " + escape(text) + file[s.end:]
}

func lineEnding(file string) string {
	if strings.Contains(file, "\r\n") {
		return "\r\n"
	}
	return "\n"
}
