package notes

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"bridge/tests/check"
	"bridge/tests/must"
)

// cutPower puts a key's record back where it is until its note is on disk.
func (f Folder) cutPower(key string) {
	must.Get(f.Create(context.Background(), Note{Key: key})) // which waits for the lock
	record := f.record("note", key)
	must.Do(os.Rename(record, pending(record)))
}

func TestAConfirmedNoteOutlastsAPowerCut(t *testing.T) {
	for name, lose := range map[string]func(path string) error{
		"nothing":    func(string) error { return nil },
		"its text":   func(path string) error { return os.Truncate(path, 0) },
		"its end":    func(path string) error { return os.Truncate(path, 9) },
		"its name":   os.Remove,
		"its folder": func(path string) error { return os.RemoveAll(filepath.Dir(path)) },
	} {
		t.Run(name, func(t *testing.T) {
			f, n := newFolder(t), Note{Key: "k", Text: "buy milk"}
			f.Early = true
			saved := must.Get(f.Create(t.Context(), n))
			whole := f.text(saved.Path)
			f.cutPower("k")
			must.Do(lose(filepath.Join(f.Dir, saved.Path)))

			must.Do(f.Recover(t.Context()))
			check.Equal(t, f.text(saved.Path), whole)
			check.Equal(t, len(f.files()), 1)

			must.Do(os.Remove(filepath.Join(f.Dir, saved.Path))) // from here on it is the owner's to remove
			must.Do(f.Recover(t.Context()))
			check.Equal(t, must.Get(f.Create(t.Context(), n)), Saved{Path: saved.Path, Repeat: true})
			check.Equal(t, len(f.files()), 0)
		})
	}
}

func TestARecordThatAPowerCutToreCountsAsNone(t *testing.T) {
	for _, left := range []string{"", `{"Path":"Inb`, "\x00\x00"} {
		f := newFolder(t)
		torn := pending(f.record("note", "k"))
		must.Do(os.MkdirAll(filepath.Dir(torn), 0o700))
		must.Do(os.WriteFile(torn, []byte(left), 0o600))
		must.Do(f.Recover(t.Context()))
		check.Equal(t, len(f.files()), 0)
		check.Equal(t, must.Get(f.Create(t.Context(), Note{Key: "k", Text: "x"})).Repeat, false)
		check.Equal(t, len(f.files()), 1)
	}
}

func TestAPendingNoteWaitsForItsFolder(t *testing.T) {
	f := newFolder(t)
	saved := must.Get(f.Create(t.Context(), Note{Key: "k", Text: "x"}))
	f.cutPower("k")
	f.Chosen = true
	must.Do(os.RemoveAll(f.Dir))
	wantCode(t, f.Recover(t.Context()), Missing)
	f.set("other.md", "")
	must.Do(f.Recover(t.Context()))
	check.Equal(t, frontMatter(f.text(saved.Path))["time"] != nil, true)
}
