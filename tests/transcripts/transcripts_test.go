package transcripts

import (
	"bytes"
	"os"
	"testing"
)

func TestSameSpecSameBytes(t *testing.T) {
	spec := Spec{Seed: 7, Files: 10, Messages: 200, Bytes: 3e6, Shuffle: true, Damage: true}
	var contents [2][]byte
	for i := range contents {
		history, err := Write(t.TempDir(), spec)
		if err != nil {
			t.Fatal(err)
		}
		if len(history.Paths) != 10 || history.Totals.Messages != 200 || history.Bytes < 2.7e6 || history.Bytes > 3.3e6 {
			t.Fatalf("got %d files, %d messages, %d bytes", len(history.Paths), history.Totals.Messages, history.Bytes)
		}
		for _, path := range history.Paths {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			contents[i] = append(contents[i], data...)
		}
	}
	if !bytes.Equal(contents[0], contents[1]) {
		t.Error("two runs differ")
	}
}
