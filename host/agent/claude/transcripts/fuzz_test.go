package transcripts

import (
	"reflect"
	"testing"
	"time"

	"bridge/host/agent/usage"
)

func encode(path string, t *transcript) []byte {
	var c codec
	c.entry(&path, t)
	return c.data
}

// FuzzCache checks that whatever passes for a cache can be summed, and is written back as it was read.
func FuzzCache(f *testing.F) {
	f.Add(encode("a.jsonl", &transcript{
		stamp: stamp{size: 9}, offset: 9, settled: 1, origins: []origin{{"model", "session", "/work"}},
		records: []record{{id: 7, at: 1e12, counts: counts{1, 2, 3, 4}}, {id: 7, at: 5}},
	}))
	f.Fuzz(func(t *testing.T, data []byte) {
		for path, read := range decodeCache(append([]byte(cacheHeader), data...)) {
			again := decodeCache(append([]byte(cacheHeader), encode(path, read)...))[path]
			if !reflect.DeepEqual(again, read) {
				t.Fatalf("%+v is written back as %+v", read, again)
			}
			tally([]file{{path: path, wanted: true, transcript: read}}, usage.Options{Zone: time.UTC})
		}
	})
}
