package diff

import (
	"regexp"
	"strconv"
	"strings"

	"bridge/host/chat/render"
)

// hunk is a run of changed lines with those around them. One with no lines says what else happened to the file.
type hunk struct {
	heading string
	lines   []line
}

type line struct {
	sign   byte // ' ', '+', '-', or '\\' for git's remark that a newline is missing
	number int  // in the new file, or in the old one if it was removed
	text   string
}

var (
	hunkStart = regexp.MustCompile(`^@@ -(\d+)\S* \+(\d+)`)
	// A mode tells of a link, a submodule or a program, which the lines alone would not show.
	notableMode = regexp.MustCompile(`^(?:(?:old|new|deleted file) mode |new file mode (?:100755|1[26]))`)
)

// hunks parses the file's patch. Nothing in the result is hidden from a reader: see render.Visible.
func (f File) hunks() (hunks []hunk) {
	var before, after int
	inHunk, allCRLF := false, true
	for text := range strings.Lines(f.Patch) {
		text = strings.TrimSuffix(text, "\n")
		if strings.HasPrefix(text, "diff --git ") {
			inHunk = false
		} else if start := hunkStart.FindStringSubmatch(text); start != nil {
			before, _ = strconv.Atoi(start[1])
			after, _ = strconv.Atoi(start[2])
			hunks, inHunk = append(hunks, hunk{heading: readable(strings.TrimSuffix(text, "\r"))}), true
		} else if !inHunk && notableMode.MatchString(text) {
			hunks = append(hunks, hunk{heading: text})
		} else if inHunk {
			l := line{sign: ' ', number: after} // git can be set to leave an empty line without its sign
			if text != "" {
				l.sign, l.text = text[0], text[1:]
			}
			switch l.sign {
			case '-':
				l.number, before = before, before+1
			case '+':
				after++
			case ' ':
				before, after = before+1, after+1
			}
			allCRLF = allCRLF && (l.sign == '\\' || strings.HasSuffix(text, "\r"))
			hunks[len(hunks)-1].lines = append(hunks[len(hunks)-1].lines, l)
		}
	}
	for _, h := range hunks {
		for i, l := range h.lines {
			if allCRLF { // or else the endings may be the very change
				l.text = strings.TrimSuffix(l.text, "\r")
			}
			h.lines[i].text = readable(l.text)
		}
	}
	return hunks
}

func readable(text string) string { return render.Visible(strings.ReplaceAll(text, "\t", "  ")) }

// Text returns the file's hunks as a chat shows them.
func (f File) Text() string {
	var out strings.Builder
	for _, h := range f.hunks() {
		out.WriteString(h.heading + "\n")
		for _, l := range h.lines {
			out.WriteString(string(l.sign) + l.text + "\n")
		}
	}
	return strings.TrimSuffix(out.String(), "\n")
}
