package diff

import (
	"regexp"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"bridge/host/agent/worktree"
)

var ourTags = regexp.MustCompile(`</?(details|summary|span|ins|del|h2|div|p|i)( open| class=\w| data-n=-?\d+)*>`)

// FuzzPatch shows each line of a change under its own number, whatever it holds, and lets no text become a page's markup.
func FuzzPatch(f *testing.F) {
	f.Add("a\nb\nc\n", "a\ndiff --git a/x b/x\n@@ -7 +9 @@\nc")
	f.Add("-- a\r\n\r\n", "++ b\r\n<script>\u202e\t\n")
	f.Add("", "@@ -1 +1 @@\n\n\\ No\nnew mode 100755\n<b")
	f.Fuzz(func(t *testing.T, before, after string) {
		patch := "diff --git a/a.js b/a.js\n" + udiff.Unified("a/a.js", "b/a.js", before, after)
		if parts := split(patch + "diff --git a/b b/b\n"); len(parts) != 2 || parts[0] != patch {
			t.Fatalf("it is split into %q", parts)
		}
		old, fresh := strings.Split(before, "\n"), strings.Split(after, "\n")
		for _, h := range (File{Patch: patch}).hunks() {
			for _, l := range h.lines {
				side := map[byte][]string{'-': old, '+': fresh}[l.sign]
				if side != nil && l.text != readable(side[l.number-1]) && l.text != readable(strings.TrimSuffix(side[l.number-1], "\r")) {
					t.Fatalf("line %c%d of %q is shown as %q", l.sign, l.number, patch, l.text)
				}
			}
		}
		page := Page([]File{{Change: worktree.Change{Path: "a.js", OldPath: before}, Patch: patch}, {Patch: after}}, Words{})
		if _, body, _ := strings.Cut(page, "</h1>"); strings.ContainsAny(ourTags.ReplaceAllString(body, ""), "<>") {
			t.Fatalf("the page has %s", body)
		}
	})
}
