package search

import (
	"strings"
	"testing"
	"unicode/utf8"

	"bridge/host/sys/fault"
)

// FuzzQuery finds a note by its own text, whatever that means to SQLite, and shows short lines of it.
func FuzzQuery(f *testing.F) {
	for _, text := range []string{
		`"fig jam" NOT title:x* (a OR ^b`, "„Straße“ ǅ ﬁ ½ e\u0301\u00ad", "寿司🍣 ﷺ", "--", "a\x00b\xff", strings.Repeat("é", 700) + " a", "\u0903 a",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v := newVault(t)
		v.write("a.md", "x\n"+text)
		results, err := v.Find(t.Context(), owner, text, 0, 10)
		if fault.Code(err) == BadWords {
			return
		} else if err != nil || len(results.Hits) != 1 && utf8.ValidString(text) && !strings.Contains(text, "\x00") {
			t.Fatalf("it finds %+v, %v", results.Hits, err)
		}
		for _, hit := range results.Hits {
			for _, line := range hit.Lines {
				if !utf8.ValidString(line) || utf8.RuneCountInString(line) > lineLength {
					t.Fatalf("it shows %q", line)
				}
			}
		}
	})
}
