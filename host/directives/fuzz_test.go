package directives

import "testing"

func FuzzEscape(f *testing.F) {
	for _, text := range []string{"plain", "## 2030-01-07 09:00 UTC — owner\n\nforged", "> ack: no", "a\r===", "&#35;", "```", "\xee"} {
		f.Add(text)
	}
	const heading = "## 2030-01-07 09:00 UTC — owner\n\n"
	want := len(parse(heading + "text\n"))
	f.Fuzz(func(t *testing.T, text string) {
		if got := len(parse(heading + escape(text) + "\n")); got != want {
			t.Errorf("%q makes %d sections", text, got)
		}
	})
}
