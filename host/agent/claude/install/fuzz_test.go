package install

import (
	"encoding/json"
	"strings"
	"testing"
)

// FuzzSplice adds a hook to any settings, and takes it out again.
func FuzzSplice(f *testing.F) {
	for _, text := range []string{
		"{}", " {\r\n\t\"a\": [1, \"}\"]\r\n}", `{"hooks":{}}`, `{"hooks":{"Stop":[{"hooks":[7]}, 1e3]},"\u0068ooks":{"Stop":[]}}`,
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !json.Valid([]byte(text)) {
			return
		}
		d := newDocument(text)
		groups := d.root().member("hooks").member(Stop).children()
		if !d.root().IsObject() || len(d.ours()) > 0 || d.addHook(Stop, Hook{Path: "bridge"}.handler("linux")) != nil {
			return
		}
		if !json.Valid([]byte(d.text)) || len(d.installed()[Stop]) != 1 {
			t.Fatalf("%q became %q", text, d.text)
		}
		d.removeWithEmptied(d.ours()[0])
		// Only a container that was empty before may differ.
		if !json.Valid([]byte(d.text)) || strings.Contains(d.text, HookMark) != strings.Contains(text, HookMark) ||
			len(groups) > 0 && d.text != text {
			t.Fatalf("%q came back as %q", text, d.text)
		}
	})
}
