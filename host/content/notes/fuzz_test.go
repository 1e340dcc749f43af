package notes

import (
	"strings"
	"testing"
)

// FuzzDocument checks that any note can be given a tag, and keeps its body.
func FuzzDocument(f *testing.F) {
	for _, text := range []string{"---\ntitle: a\ntags: b\n---\n\nbody\n", "---\r\ntags: [a, &x b, *x] # c\r\n---\r\nbody", "---\n: [\n---\n"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d := parseDocument(text)
		d.addTags([]string{"new"})
		written, err := d.render()
		if err != nil || !strings.HasSuffix(written, d.body) {
			t.Errorf("%q is written as %q, %v", text, written, err)
		}
	})
}
