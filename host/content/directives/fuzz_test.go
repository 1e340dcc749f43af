package directives

import (
	"slices"
	"strings"
	"testing"
)

// FuzzFile adds an entry and an acknowledgement to any file. They must read back, and change no other entry.
func FuzzFile(f *testing.F) {
	const entry = "## 2030-01-07 09:00 UTC — owner\n\nfirst\n"
	for _, text := range []string{"plain", entry, "> ack: no", "a\r===", "&#35;", "```", "\n \n"} {
		f.Add(entry+text, text)
	}
	f.Fuzz(func(t *testing.T, file, text string) {
		if checkText("directive", text, maxText) != nil {
			return
		}
		before, added, ack := parse(file), order{"2030-01-08 10:00", text}, strings.Join(strings.Fields(text), " ")
		file = withEntry(file, added)
		file = withAck(file, parse(file)[0], ack)
		want := append(before, section{order: added})
		want[0].acks = append(want[0].acks, ack)
		same := func(a, b section) bool { return a.order == b.order && slices.Equal(a.acks, b.acks) }
		if got := parse(file); !slices.EqualFunc(got, want, same) {
			t.Errorf("%q\n got %+v\nwant %+v", file, got, want)
		}
	})
}
