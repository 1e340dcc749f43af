package render

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/util"
)

const longestReference = len("&CounterClockwiseContourIntegral;")

// unescape resolves backslash escapes and character references. A backslash stays where literal says so of its index.
func unescape(s []byte, literal func(int) bool) string {
	var out strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) && util.IsPunct(s[i+1]) && !literal(i) {
			i++
		} else if text, size := reference(s[i:]); size > 0 {
			out.WriteString(text)
			i += size - 1
			continue
		}
		out.WriteByte(s[i])
	}
	return out.String()
}

func never(int) bool { return false }

// reference decodes the &name; or &#number; that s starts with. Its size is 0 if there is none.
func reference(s []byte) (text string, size int) {
	if s[0] != '&' {
		return "", 0
	}
	end := bytes.IndexByte(s[:min(len(s), longestReference)], ';')
	if end < 0 {
		return "", 0
	}
	digits, numeric := strings.CutPrefix(string(s[1:end]), "#")
	if !numeric {
		if entity, ok := util.LookUpHTML5EntityByName(digits); ok {
			return string(entity.Characters), end + 1
		}
		return "", 0
	}
	base := 10
	if hex, ok := strings.CutPrefix(strings.ToLower(digits), "x"); ok {
		digits, base = hex, 16
	}
	code, err := strconv.ParseUint(digits, base, 21)
	if err != nil {
		return "", 0
	}
	return string(rune(code)), end + 1
}

// word remembers the last run of source that was asked about, so that a long one is scanned once.
type word struct {
	start, end int
	path       bool
}

// isPath reports whether pos is in a word such as C:\Users\me\.config, whose backslashes are not escapes.
func (w *word) isPath(source []byte, pos int) bool {
	if pos < w.start || pos >= w.end {
		const boundaries = " \t\n`"
		w.start, w.end = bytes.LastIndexAny(source[:pos], boundaries)+1, len(source)
		if i := bytes.IndexAny(source[pos:], boundaries); i >= 0 {
			w.end = pos + i
		}
		w.path = hasBareBackslash(source[w.start:w.end])
	}
	return w.path
}

// hasBareBackslash finds a backslash that escapes nothing. Whoever wrote it was not escaping the others either.
func hasBareBackslash(s []byte) bool {
	for i := 0; i+1 < len(s); i++ {
		if s[i] == '\\' {
			if i++; !util.IsPunct(s[i]) {
				return true
			}
		}
	}
	return false
}
