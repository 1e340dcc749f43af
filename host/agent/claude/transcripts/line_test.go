package transcripts

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"bridge/tests/transcripts"
)

// FuzzLine checks the parser against encoding/json, on a line whole and in pieces.
func FuzzLine(f *testing.F) {
	a := reply("a", noon, 5)
	f.Add([]byte(a), uint16(0))
	f.Add([]byte(`{"type":"progress","data":{"message":`+a+`}}`), uint16(3))
	for _, key := range []string{`\u0075sage`, `usag\u0065`, `\u0075\u0073\u0061\u0067\u0065`, `Usage`, `\"usage`} {
		f.Add([]byte(strings.Replace(a, `"usage":`, `"`+key+`" : `, 1)), uint16(1))
	}
	for _, value := range []string{
		`-0.5e+3`, `01`, `1.`, `-`, `tru`, `nulll`, `[1,]`, `{"a":1,}`, `{"a"}`, `[[],{}]`, `[}`, `"\x"`, `"\u12g4"`, "\"\t\"", "\"\xff\"", `"\ud800\/"`,
		`1,"type":"user"`, `1,"message":{}`, `1,"message":{"usage":{"input_tokens":1.5,"input_tokens":null}}`, `1}{`,
		`"` + strings.Repeat(`é\u00e9\\ \"`, 4000) + `"`, `[` + strings.Repeat(`{"k" : 123},`, 4000) + `true]`,
		strings.Repeat("[", maxDepth-1) + strings.Repeat("]", maxDepth-1), strings.Repeat("[", maxDepth) + strings.Repeat("]", maxDepth),
	} {
		f.Add([]byte(with(a, `"x":`+value)), uint16(6))
		f.Add([]byte(`{"x":`+value+","+a[1:]), uint16(1000))
	}
	f.Fuzz(func(t *testing.T, line []byte, size uint16) {
		if bytes.Contains(line, bytes.Repeat([]byte("0"), 64)) {
			t.Skip("numbers have a limit")
		}
		id, want, counts := transcripts.Decode(line)
		var p lineParser
		check := func(how string, v verdict) {
			if (v == counted) != counts {
				t.Fatalf("%s: verdict %d, but encoding/json says %v", how, v, counts)
			}
			got := transcripts.Totals{Input: p.Counts.Input, Output: p.Counts.Output, CacheCreation: p.Counts.CacheCreation, CacheRead: p.Counts.CacheRead, Messages: 1}
			if counts && (got != want || len(line) <= maxToken && string([]rune(string(p.id))) != id) {
				t.Fatalf("%s: got %q %v, want %q %v", how, p.id, got, id, want)
			}
		}
		check("whole", p.parse(line, nil))
		rest := line
		check("in pieces", p.parse(nil, func() (piece []byte, last bool) {
			n := min(len(rest), int(size)+1)
			piece, rest = rest[:n], rest[n:]
			return piece, len(rest) == 0
		}))
		equal(t, "valid", p.finish(), json.Valid(line))
	})
}

func TestPlainRunStopsAtEverySpecialByte(t *testing.T) {
	for c := range 256 {
		for at := range 11 {
			text := []byte("!#] \xff\x80\xa2\xdc[a!")
			text[at] = byte(c)
			want := len(text)
			if c < ' ' || c == '"' || c == '\\' {
				want = at
			}
			if got := plainRun(text, 0); got != want {
				t.Fatalf("%q: got %d, want %d", text, got, want)
			}
		}
	}
}
