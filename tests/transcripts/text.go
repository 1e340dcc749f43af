package transcripts

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
)

const corpusSize = 64 << 10

// corpus holds text to cut pieces from. It has as many quotes, braces and
// newlines as real text does, since those are what slow a scanner down.
type corpus struct{ prose, code, base64 escaped }

func newCorpus(r *rand.Rand) corpus {
	words := strings.Fields(`the a of to and in is that it for with this file test function should error value returns
		when config request usage assistant tokens message change because already running before package 設定 naïve`)
	shapes := []string{
		"func %s(ctx context.Context, %s string) error {\n", "\tif err := %s.Load(%s); err != nil {\n",
		"\t\treturn fmt.Errorf(\"%s %s: %%w\", err)\n\t}\n", "\t// The %s is kept until the next %s has been read.\n",
		"    const %s_list = await client.fetch_all(%s);\n", "  \"%s\": {\"%s\": true},\n",
		"ok  \tsrc/%s/%s\t0.412s\n", "\x1b[32mPASS\x1b[0m C:\\src\\%s\\%s.ts\n", "    self.%s = options.get(%s, None)\n",
	}
	word := func() string { return words[r.IntN(len(words))] }
	var prose, code strings.Builder
	for prose.Len() < corpusSize {
		prose.WriteString(word() + []string{". ", ", ", ".\n\n", " "}[min(r.IntN(30), 3)])
	}
	for code.Len() < corpusSize {
		fmt.Fprintf(&code, shapes[r.IntN(len(shapes))], word(), word())
	}
	noise := make([]byte, corpusSize)
	for i := range noise {
		noise[i] = byte(r.Uint32())
	}
	return corpus{escape(prose.String()), escape(code.String()), escaped(base64.StdEncoding.EncodeToString(noise))}
}

func escape(text string) escaped {
	return escaped(strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`, "\x1b", `\u001b`).Replace(text))
}

// cut returns about size bytes of text, split at spaces so that escapes and characters stay whole.
func (g *generator) cut(text escaped, size int) escaped {
	if size > len(text)/2 {
		return escaped(strings.Repeat(string(text), size/len(text))) + g.cut(text, size%len(text)/2)
	}
	start := g.rand.IntN(len(text) - size)
	piece := string(text[start : start+size])
	if first := strings.IndexByte(piece, ' '); first >= 0 {
		return escaped(piece[first:strings.LastIndexByte(piece, ' ')])
	}
	if text == g.text.base64 {
		return escaped(piece)
	}
	return "ok"
}

// size draws a size with a long tail.
func (g *generator) size(mean int) int { return int(g.rand.ExpFloat64() * float64(mean)) }
