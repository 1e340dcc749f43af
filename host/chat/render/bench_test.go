package render

import (
	"strings"
	"testing"
)

const sampleAnswer = "## What changed\n\nThe **login** test failed because `session.Expire` ran twice. See [the report](https://example.com/r/1).\n\n" +
	"1. Guard the call in [auth.go](src/auth.go)\n2. Add a test\n   - [x] expiry\n   - [ ] renewal\n\n" +
	"```go\nif s.expired {\n\treturn nil\n}\n```\n\n| Test | Time |\n|---|--:|\n| login | 12 ms |\n| logout | 3 ms |\n\n> Run it again before merging.\n\n"

func benchmark(b *testing.B, name, source string) {
	b.Run(name, func(b *testing.B) {
		b.SetBytes(int64(len(source)))
		b.ReportAllocs()
		for b.Loop() {
			Markdown(source)
		}
	})
}

func BenchmarkMarkdown(b *testing.B) {
	benchmark(b, "plain", "All 42 tests pass, and the branch is ready.")
	benchmark(b, "answer", sampleAnswer)
	benchmark(b, "long", strings.Repeat(sampleAnswer, 300))
}

func BenchmarkPathological(b *testing.B) {
	for name, source := range pathological(maxSource) {
		benchmark(b, name, source)
	}
}
