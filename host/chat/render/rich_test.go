package render

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bridge/tests/faketg"
)

func TestRichBlocks(t *testing.T) {
	for source, want := range map[string]string{
		"no table, and **no** heading": "",
		"## A *b*":                     `{"size":2,"text":["A ",{"text":"b","type":"italic"}],"type":"heading"}`,
		"a|b\n-|-:\n`1`|":              `{"align":"left","is_header":false,"text":{"text":"1","type":"code"},"valign":"top"},{"align":"right"`,
		"# a\n- [x] b":                 `{"blocks":[{"text":"b","type":"paragraph"}],"has_checkbox":true,"is_checked":true}`,
		"# a\n3. b\n7. c":              `"type":"1","value":7}`,
		"# a\n```go\nb\n```":           `{"language":"go","text":"b","type":"pre"}`,
		"# ![a](https://example.com/)": `{"text":"a","type":"url","url":"https://example.com/"}`,
		"# a\n<tg-button>b":            `{"text":"\u003ctg-button\u003eb","type":"paragraph"}`,
		"# " + LocalTime(60, "soon"):   `{"date_time_format":"wdt","text":"soon","type":"date_time","unix_time":60}`,
		"a|b\n-|-\n1|2|lost":           "",
	} {
		if got := string(Rich(source)[0].Rich); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%q\n got %s\nwant %s", source, got, want)
		}
	}
}

func TestALongAnswerIsSeveralRichMessages(t *testing.T) {
	parts, words := Rich(strings.Repeat("# Part\n\n"+strings.Repeat("word ", 500)+"\n\n", 9)), 0
	for i := 0; i < len(parts); i += 1 + parts[i].Covers {
		text, err := faketg.ReadRich(string(parts[i].Rich))
		if words += strings.Count(text, "word"); err != nil || len(text) > maxRichChars+100 {
			t.Fatalf("part %d has %d bytes: %v", i, len(text), err)
		}
	}
	if words != 4500 {
		t.Errorf("%d words arrived", words)
	}
}

func TestARichMessageIsValidAndLosesNoWordOfItsFallback(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source := "# h\n" + soup(awkward...).Draw(t, "source")
		parts, shown := Rich(source), ""
		if show(t, parts); letters(joined(parts, "")) != letters(joined(Markdown(source), "")) {
			t.Fatalf("the fallback is %q", joined(parts, ""))
		}
		for i := 0; i < len(parts); i += 1 + parts[i].Covers {
			text, err := parts[i].Text, error(nil)
			if parts[i].Rich != nil {
				text, err = faketg.ReadRich(string(parts[i].Rich))
			}
			if shown += text; err != nil {
				t.Fatalf("%v: %s", err, parts[i].Rich)
			}
		}
		// A table's records repeat its headings, so only what is there at all can be compared.
		for _, r := range letters(joined(parts, "")) {
			if !strings.ContainsRune(shown+"☐☑─◦", r) {
				t.Fatalf("%c is missing from %q", r, shown)
			}
		}
	})
}

func TestFoldsAndLocalTimes(t *testing.T) {
	log := strings.Repeat("> a\n\n", 5) + "```"
	for source, want := range map[string]string{
		"x\n" + Fold(CodeBlock(log, "")) + "\ny": "x\n‹expandable_blockquote:‹pre:" + log + "››\n\ny",
		Fold("short"):                            "short",
		"at " + LocalTime(60, "1*2"):             "at ‹date_time:1*2›",
		LocalTime(1<<40, "far"):                  "far",
	} {
		if got := show(t, Markdown(source)); got != want {
			t.Errorf("%q\n got %q\nwant %q", source, got, want)
		}
	}
}
