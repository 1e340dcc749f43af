package link

import (
	"context"
	"encoding/binary"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"bridge/host/sys/files"
	"bridge/tests/must"
)

// FuzzFrame sends any frame and any bytes after it. Each file that is received holds the bytes that were sent, and lies
// in the call's folder, and nothing is written elsewhere.
func FuzzFrame(f *testing.F) {
	for _, text := range []string{
		`{"body":{"Dir":"desk:/a","Files":["../../a","C:\\b\\.."]},"sizes":[1,3]}`, `{"body":{"Files":["/etc/hosts"]}}`, `{"body":null}`,
		`{"body":{"Files":["a"]},"sizes":[4294967295]}`, `{"body":{"Files":["a\u0000"]},"sizes":[5]}`, `{"code":"x","error":{"exit":0}}`, `{"body":`,
	} {
		f.Add(text, int8(0), "figs")
	}
	f.Fuzz(func(t *testing.T, text string, skew int8, content string) {
		top, done := t.TempDir(), make(chan parcel, 1)
		dir := filepath.Join(top, "a", "call")
		hub := pair(t, func(_ context.Context, s *Stream) (any, error) {
			var p parcel
			if s.Dir = dir; s.Receive(&p) != nil {
				p = parcel{}
			}
			s.Dir = "" // keeps the files
			done <- p
			return nil, nil
		})
		s := must.Get(hub.Open("m"))
		_, _ = s.conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(text)+int(skew))), text+content...)) // it may refuse early
		s.Close()
		var received []byte
		for _, path := range (<-done).Files {
			if path == "" {
				continue
			} else if !files.Within(dir, path) {
				t.Fatalf("it names %q", path)
			}
			received = append(received, must.Get(os.ReadFile(path))...)
		}
		if skew == 0 && content[:len(received)] != string(received) {
			t.Errorf("its files hold %q", received)
		}
		must.Do(filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && !files.Within(dir, path) {
				t.Errorf("it wrote %q", path)
			}
			return err
		}))
	})
}
