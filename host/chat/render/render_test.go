package render

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"bridge/tests/faketg"
)

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

// show checks parts as Telegram would, and draws their entities as ‹kind:text›.
func show(t failer, parts []Part) string {
	t.Helper()
	var drawn []string
	for _, part := range parts {
		if err := faketg.CheckText(part.Text, part.Entities); err != nil {
			t.Fatalf("%v\n%q\n%+v", err, part.Text, part.Entities)
		}
		if units(part.Text) > maxUnits {
			t.Fatalf("a part has %d units", units(part.Text))
		}
		before, after := map[int]string{}, map[int]string{}
		for _, e := range part.Entities {
			before[e.Offset] += "‹" + strings.TrimSpace(string(e.Type)+" "+e.URL+e.Language) + ":"
			after[e.Offset+e.Length] += "›"
		}
		var out strings.Builder
		at := 0
		for _, r := range part.Text {
			out.WriteString(before[at] + string(r))
			at += utf16.RuneLen(r)
			out.WriteString(after[at])
		}
		drawn = append(drawn, out.String())
	}
	return strings.Join(drawn, "⁂")
}

func joined(parts []Part, separator string) string {
	var texts []string
	for _, part := range parts {
		texts = append(texts, part.Text)
	}
	return strings.Join(texts, separator)
}

func TestFormatting(t *testing.T) {
	for _, c := range [][2]string{
		{"", ""},
		{Escape(" \n"), ""},
		{Escape("\x01 "), ""},
		{"one\n```C", "one\nC"},
		{" \n\t\u200b\n", ""},
		{"😀 **b** *i* _u_ ~~s~~ `c`", "😀 ‹bold:b› ‹italic:i› ‹italic:u› ‹strikethrough:s› ‹code:c›"},
		{"这是**重点**内容", "这是‹bold:重点›内容"},
		{"**/stop** and **src/** and **A**pple", "‹bold:/stop› and ‹bold:src/› and ‹bold:A›pple"},
		{"**run `go test` now**", "‹bold:run ›‹code:go test›‹bold: now›"},
		{"# Title\ntext\n\n## **Two**\n\nmore", "‹bold:Title›\ntext\n\n‹bold:Two›\n\nmore"},
		{"*one*\r\ntwo  \nthree\n\n\n\nfour", "‹italic:one›\ntwo\nthree\n\nfour"},
		{"a\n\n---\n\nb", "a\n\n" + rule + "\n\nb"},
		{"Try:\n```go\n\tif x {\n\t\ty()\n```\ndone", "Try:\n‹pre go:    if x {\n        y()›\ndone"},
		{"```\n  indented\n```", "‹pre:  indented›"},
		{"```sh title=x\nls", "sh title=x\n‹pre sh:ls›"},
		{"- a\n  more\n  - b\n- c\n\n- d", "• a\n   more\n   ◦ b\n• c\n\n• d"},
		{"1. a\n1. b\n7. c", "1. a\n2. b\n7. c"},
		{"1. run\n\n   ```\n   ls\n   ```\n2. end", "1. run\n\n‹pre:ls›\n2. end"},
		{"- [x] done\n- [ ] open", "☑ done\n☐ open"},
		{"> a `b`\n>\n> > c\n\nd", "‹blockquote:a ‹code:b›\n\n> c›\n\nd"},
		{"[`a`](https://example.com/?a=1&amp;b=2 'T')", "‹text_link https://example.com/?a=1&b=2:a› (T)"},
		{"[a](src/a.go) [b.go](b.go) [c](http://localhost:3000)", "a (‹code:src/a.go›) b.go c (‹code:http://localhost:3000›)"},
		{`[f](C:\Users\me\.x)`, `f (‹code:C:\Users\me\.x›)`},
		{"![cat](https://example.com/c.png) ![](c.png) [](https://example.com)", "‹text_link https://example.com/c.png:cat› ‹code:c.png› https://example.com"},
		{"[a][1]\n\n[1]: https://example.com\n[2]: b.go 'T'", "‹text_link https://example.com:a›\n\n[1]: https://example.com\n[2]: b.go 'T'"},
		{"<https://example.com> \\*a\\* &lt; &#x41;", "https://example.com *a* < A"},
		{"T:\n\n| a | 数 |\n|---|--:|\n| `x\\|y` | 5 |", "T:\n\n‹pre:a    数\n---  --\nx|y   5›"},
		{
			"| Name | Why |\n|-|-|\n| one | because it is **much** too wide for a phone |\n| two | | extra |",
			"‹bold:Name: one›\nWhy: because it is ‹bold:much› too wide for a phone\n\n‹bold:Name: two›\nextra",
		},
		{"*a*\xff\x00b\u202ec", "‹italic:a›\uFFFD bc"},
	} {
		if got := show(t, Markdown(c[0])); got != c[1] {
			t.Errorf("%q\n got %q\nwant %q", c[0], got, c[1])
		}
	}
}

func TestTextThatOnlyLooksLikeMarkupStays(t *testing.T) {
	for _, text := range []string{
		"snake_case_name and __init__.py", "2*3*4 and 2**3**4 and (a+b)*c*(d)", "a * b * c", "src/*.go, lib/*.go, **/*.ts",
		"*.go or main.*", "~/a and ~/b take ~5 min~", `C:\Users\me\.config\_x\*`, `\\server\share`, "C:\\dir\\\nnext",
		"<div class=\"a\">\n<b>x</b> <!-- y -->\n</div>", "List<String> and <std::string>", "handlers[name](event) a[0][1] f[x]()",
		"https://example.com/_a_/b?c=*d*&copy=1", "AT&T &nothing;", "#", "```", "#hashtag", "2024. A year",
	} {
		if got := show(t, Markdown(text)); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestSplitting(t *testing.T) {
	words := func(n int) string { return strings.TrimSpace(strings.Repeat("word ", n)) }
	code := strings.TrimSuffix(strings.Repeat("  line\n", 400), "\n")
	family := "👨\u200d👩\u200d👧"
	for name, c := range map[string]struct {
		source string
		want   []string
	}{
		"exactly full":   {strings.Repeat("a", 4096), []string{strings.Repeat("a", 4096)}},
		"at a block":     {words(500) + "\n\n" + words(200) + "\n" + words(200), []string{words(500), words(200) + "\n" + words(200)}},
		"at a word":      {"**" + words(900) + "**", []string{"‹bold:" + words(819) + "›", "‹bold:" + words(81) + "›"}},
		"before code":    {words(500) + "\n```\n" + code + "\n```", []string{words(500), "‹pre:" + code + "›"}},
		"between emoji":  {"a" + strings.Repeat(family, 512), []string{"a" + strings.Repeat(family, 511), family}},
		"after 100 bold": {strings.Repeat("**a** ", 101), []string{strings.Repeat("‹bold:a› ", 99) + "‹bold:a›", "‹bold:a›"}},
		"keeping indent": {"```go\n" + code + "\n" + code + "\n```", []string{"‹pre go:" + code + "\n" + code[:185*7-1] + "›", "‹pre go:" + code[185*7:] + "›"}},
	} {
		if got := strings.Split(show(t, Markdown(c.source)), "⁂"); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestLongLinksAreSpreadOverParts(t *testing.T) {
	link := "[a](https://example.com/" + strings.Repeat("x", 1000) + ") "
	if got := strings.Count(show(t, Markdown(strings.Repeat(link, 30))), "‹text_link"); got != 30 {
		t.Errorf("%d links of 30", got)
	}
}

func TestPlainFormatsNothing(t *testing.T) {
	if got := show(t, Plain("\n**a**\tb\r\n")); got != "**a**   b" {
		t.Errorf("got %q", got)
	}
}

func TestVisible(t *testing.T) {
	got := Visible("rm\t-rf\r\x1b[2K\u202e\u200b\u00a0\u3164\ufe0f\U000e0041\xff\n'é' \\ 😀")
	if want := `rm\t-rf\r\x1b[2K\u202e\u200b\u00a0\u3164\ufe0f\U000e0041\xff` + "\n'é' \\ 😀"; got != want {
		t.Errorf("got %s", got)
	}
}

// pathological returns texts of about size bytes that a Markdown parser takes quadratic time over.
func pathological(size int) map[string]string {
	texts := map[string]string{}
	for _, unit := range []string{
		"[", "*", ">", "`", "[a](", "[a](<", "*a_ ", "a** ", "> ", "- ", "![[]()", "[a]\n", "<a", "&", `\*`, "[a]: b\n", "- a\n", "`a` ", "a\n", "~~a ", "a\n=\n",
	} {
		texts[fmt.Sprintf("%q", unit)] = strings.Repeat(unit, size/len(unit))
	}
	texts["nested"] = strings.Repeat("*a **b ", size/14) + strings.Repeat(" b** a*", size/14)
	texts["table"] = strings.Repeat("a|", size/6) + "\n" + strings.Repeat("-|", size/6) + strings.Repeat("\nb", size/6)
	texts["references"] = "[a]: " + strings.Repeat("b", size/2) + "\n\n" + strings.Repeat("[a]\n\n", size/10-1)
	return texts
}

func TestPathologicalInputKeepsItsText(t *testing.T) {
	for name, source := range pathological(30000) {
		parts := Markdown(source)
		show(t, parts)
		if len(parts) == 0 || !subsequence(letters(source), joined(parts, "")) {
			t.Errorf("%s lost text", name)
		}
	}
	for _, mark := range []string{"[", "*", ">", "`"} {
		if source := strings.Repeat(mark, 2*maxSource); joined(Markdown(source), "") != source {
			t.Errorf("megabytes of %s changed", mark)
		}
	}
}
