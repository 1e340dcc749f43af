package notes

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/renderer/html"

	"bridge/tests/check"
	"bridge/tests/must"
)

func TestInert(t *testing.T) {
	for text, want := range map[string]string{
		"![a](https://example.com/p.png)":     "! [a](https://example.com/p.png)",
		"![a][r]\n\n[r]: https://example.com": "! [a][r]\n\n[r]: https://example.com",
		"![[Diary#^x]] !\x00[a]":              "! [[Diary#^x]] ! [a]",
		"<img src=x><iframe></iframe>":        "< img src=x>< iframe>< /iframe>",
		"<%* tp.user.run() %>":                "< %* tp.user.run() %>",
		"> ```dataviewjs\rdv.x()\r```":        "> ```text dataviewjs\ndv.x()\n```",
		"~~~ query\n~~~":                      "~~~text  query\n~~~",
		"`$= dv.x()` `\u00a0= this.file`":     "`$\\= dv.x()` `\u00a0\\= this.file`",
		"[a](obsidian://new?x)":               "[a] (obsidian://new?x)",
		"[a]:\n jav&#97;script:x":             "[a] :\n jav&#97;script:x",
	} {
		check.Equal(t, inert(text), want)
	}
	const ordinary = "# Hi!\n\n- [x] a < b, 1 = 1 [link](https://example.com/?a=1&b=2) [[Note]][^1]\n\n```go\nx := a[1:]\n```\n\n[^1]: Source"
	check.Equal(t, inert(ordinary), ordinary)
}

func scramble(r *rand.Rand, parts ...string) string {
	var text strings.Builder
	for range r.IntN(14) {
		text.WriteString(parts[r.IntN(len(parts))])
	}
	return text.String()
}

// A real Markdown renderer is the judge of what is still active.
func TestInertAgainstARenderer(t *testing.T) {
	markdown := goldmark.New(goldmark.WithRendererOptions(html.WithUnsafe()))
	active := regexp.MustCompile(`<img|<%|language-dataviewjs|<code[^>]*>\s*\$?=|href="(%20)*app:`)
	r := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		text := scramble(r, "!", "[", "[a]", "]", "(", ")", "(u)", ":", "app:x", "app&#58;x", `app\:x`, "<", "img ", ">", "%", `\`,
			"`", "```", "~~~", "dataviewjs", "$", "=", " ", "    ", "\t", "\n", "\r", "\x00", "- ", "> ", "go")
		var page bytes.Buffer
		must.Do(markdown.Convert([]byte(inert(text)), &page))
		if active.Match(page.Bytes()) || strings.Contains(inert(text), "<%") {
			t.Fatalf("%q became %q, shown as %q", text, inert(text), page.String())
		}
	}
}

func TestAnyTitleGivesASafeName(t *testing.T) {
	check.Equal(t, stem("Привет, 世界: नमस्ते 🎉/می\u200cروم"), "Привет, 世界 नमस्ते 🎉 می\u200cروم")
	check.Equal(t, stem("a\u202egpj.exe [[x#y^z|w]]"), "a gpj.exe x y z w")
	r, when := rand.New(rand.NewPCG(3, 4)), newFolder(t).now()
	for range 5000 {
		title := scramble(r, ".", "..", "/", `\`, ":", " ", "\n", "\x00", "\xff", "CON", "CLAUDE", "~1", "\u200d", "é", strings.Repeat("語", 40))
		name := noteName(when, title) + ".md"
		if err := checkNotePath(name); err != nil || len(name) > 125 || !utf8.ValidString(name) || strings.Contains(name, "/") {
			t.Fatalf("%q became %q: %v", title, name, err)
		}
	}
}
