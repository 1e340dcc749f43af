package render

import (
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// The command line can still override these.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var pieces = []string{
	"a", "word", "Z", "é", "字", "😀", "7", " ", " ", "  ", "\n", "\n", "\n\n", "*", "**", "_", "__", "~", "~~", "`", "```", "\\", "/",
	"[", "]", "(", ")", "](", "![", "<", ">", "\n> ", "\n- ", "\n  - ", "\n1. ", "\n    ", "#", "\n# ", "---", "=", "|", "\n|-|-|\n", "\na|b\n-|-\n", ":", "!", ".",
	"[ ] ", "\n[r]: ", "[r]", "\"", "+", "&", ";", "&amp;", "<b>", "](src/f.go)", "](https://example.com/)",
}

func soup(extra ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(append(extra, pieces...)), 0, 60), func(s []string) string { return strings.Join(s, "") })
}

var awkward = []string{"\t", "\r", "\x00", "\xff", "\u202e", "\u2028", "\u200b", "\u00a0", "\f"}

// letters keeps what is never markup: letters, and symbols such as emoji.
func letters(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.Is(unicode.So, r) && r != unicode.ReplacementChar {
			return r
		}
		return -1
	}, s)
}

func subsequence(want, in string) bool {
	for _, r := range want {
		_, rest, ok := strings.Cut(in, string(r))
		if in = rest; !ok {
			return false
		}
	}
	return true
}

// notText matches the letters that are markup: references, ticks and the labels of reference links.
var notText = regexp.MustCompile(`&#?\w+;|\[[xX]\]|\]\[[^\]]*\]`)

var drawnKind = regexp.MustCompile(`‹(bold|italic|strikethrough|code|pre|blockquote|text_link)`)

// checkNothingLost counts letters, since a table's records and a link's target change their order.
func checkNothingLost(t failer, source string) {
	t.Helper()
	count := map[rune]int{}
	for _, r := range letters(notText.ReplaceAllString(source, "")) {
		count[r]++
	}
	drawn := show(t, Markdown(source))
	for _, r := range drawnKind.ReplaceAllString(drawn, "") {
		count[r]--
	}
	for r, missing := range count {
		if missing > 0 {
			t.Fatalf("%q lost %c: %q", source, r, drawn)
		}
	}
}

func TestNoTextIsLost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkNothingLost(t, soup(awkward...).Draw(t, "source")) })
}

func TestSplittingKeepsEveryCharacterInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// There is always more text than one message holds.
		unit := soup().Draw(t, "unit") + strings.Repeat("語", rapid.IntRange(20, 100).Draw(t, "filler"))
		source := strings.Repeat(unit, 1+maxUnits/strings.Count(unit, "語"))
		w := writer{source: []byte(source)}
		w.blocks(parse(w.source))
		parts := w.split()
		show(t, parts)
		squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
		if squeeze(joined(parts, "")) != squeeze(w.text.String()) {
			t.Fatal("the parts differ from the whole")
		}
		if got, want := strings.Count(joined(parts, ""), "語"), strings.Count(source, "語"); got < want {
			t.Fatalf("%d parts hold %d of %d characters", len(parts), got, want)
		}
	})
}

func TestEscapeRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := soup().Filter(func(s string) bool { return !blank(s) }).Draw(t, "text")
		for _, place := range [][2]string{
			{"%", "%"}, {"a % b", "a % b"}, {"a\n%\nb", "a\n%\nb"}, {"a **%** b", "a % b"}, {"a *%* b", "a % b"}, {"# %", "%"}, {"- %", "• %"},
			{"> %", "%"}, {"a [%](https://example.com) b", "a % b"}, {"%[a](https://example.com)", "%a"}, {"[a]%", "[a]%"},
			{"h|i\n-|-\n~~a~~|%|", "h: a\ni: %"},
		} {
			source := strings.Replace(place[0], "%", Escape(text), 1)
			want := strings.TrimSpace(strings.Replace(place[1], "%", text, 1))
			if got := joined(Markdown(source), ""); got != want {
				t.Fatalf("%q\n got %q\nwant %q", source, got, want)
			}
		}
	})
}

func TestCodeShowsExactlyItsText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := Visible(soup(awkward...).Filter(func(s string) bool { return !blank(s) }).Draw(t, "text"))
		inline := strings.Split(text, "\n")
		for i, line := range inline {
			if !blank(line) {
				inline[i] = "‹code:" + line + "›"
			}
		}
		for source, want := range map[string]string{
			"a " + Code(text) + " *b*":                    "a " + strings.Join(inline, "\n") + " ‹italic:b›",
			"a\n" + CodeBlock(text, "sh") + "\n*b*":       "a\n‹pre sh:" + strings.TrimSuffix(text, "\n") + "›\n‹italic:b›",
			"a\n" + CodeBlock(text, "x\n```\n") + "\n*b*": "a\n‹pre:" + strings.TrimSuffix(text, "\n") + "›\n‹italic:b›",
		} {
			if got := show(t, Markdown(source)); got != want {
				t.Fatalf("%q\n got %q\nwant %q", source, got, want)
			}
		}
	})
}

func FuzzMarkdown(f *testing.F) {
	f.Add(sampleAnswer)
	f.Add(strings.Join(pieces, ""))
	f.Add(strings.Join(awkward, "*"))
	link := regexp.MustCompile(`\[([^\[\]]+)\]\(([^()]+)\)`)
	f.Fuzz(func(t *testing.T, source string) {
		if slices.ContainsFunc(link.FindAllStringSubmatch(source, -1), func(m []string) bool { return m[1] == m[2] }) {
			return // a target that repeats its label is shown once
		}
		checkNothingLost(t, source)
		show(t, Plain(source))
		if got, want := show(t, Markdown(Escape(source))), show(t, Plain(source)); got != want {
			t.Fatalf("escaped: got %q, want %q", got, want)
		}
	})
}
