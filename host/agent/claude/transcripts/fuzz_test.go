package transcripts

import (
	"bytes"
	"encoding/gob"
	"reflect"
	"testing"
	"time"

	"bridge/host/agent/usage"
	"bridge/tests/must"
)

func encode(path string, t *transcript) []byte {
	var data bytes.Buffer
	must.Do(gob.NewEncoder(&data).Encode(cached{path, *t}))
	return data.Bytes()
}

// FuzzCache checks that whatever passes for a cache can be summed, and is written back as it was read.
func FuzzCache(f *testing.F) {
	f.Add(encode("a.jsonl", &transcript{
		Stamp: stamp{Size: 9}, Offset: 9, Settled: 1, Origins: []origin{{"model", "session", "/work"}},
		Records: []record{{ID: 7, At: 1e12, Counts: Counts{1, 2, 3, 4}}, {ID: 7, At: 5}},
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
