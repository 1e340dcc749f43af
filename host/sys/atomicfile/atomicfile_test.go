package atomicfile

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestWriteOutlastsAReader(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	if err := Write(path, []byte("old")); err != nil {
		t.Fatal(err)
	}
	reader, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(50*time.Millisecond, func() { _ = reader.Close() })
	err = Write(path, []byte("new"))
	data, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(filepath.Dir(path)); err != nil || string(data) != "new" || len(entries) != 1 {
		t.Errorf("got %q among %v (%v)", data, entries, err)
	}
}

func TestRemoveOutlastsAReader(t *testing.T) {
	reader, err := os.Create(filepath.Join(t.TempDir(), "file"))
	if err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(50*time.Millisecond, func() { _ = reader.Close() })
	for range 2 { // the second finds nothing to do
		if err := Remove(reader.Name()); err != nil {
			t.Error(err)
		}
	}
	if _, err := os.Stat(reader.Name()); err == nil {
		t.Error("the file is still there")
	}
}
