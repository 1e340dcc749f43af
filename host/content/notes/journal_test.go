package notes

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"bridge/tests/must"
)

// cutPower puts a key's record back where it is until its note is on disk.
func (f Folder) cutPower(key string) {
	must.Get(f.Create(context.Background(), Note{Key: key})) // which waits for the lock
	record := f.record("note", key)
	check(os.Rename(record, pending(record)))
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
			check(lose(filepath.Join(f.Dir, saved.Path)))

			check(f.Recover(t.Context()))
			equal(t, f.text(saved.Path), whole)
			equal(t, len(f.files()), 1)

			check(os.Remove(filepath.Join(f.Dir, saved.Path))) // from here on it is the owner's to remove
			check(f.Recover(t.Context()))
			equal(t, must.Get(f.Create(t.Context(), n)), Saved{Path: saved.Path, Repeat: true})
			equal(t, len(f.files()), 0)
		})
	}
}

func TestARecordThatAPowerCutToreCountsAsNone(t *testing.T) {
	for _, left := range []string{"", `{"Path":"Inb`, "\x00\x00"} {
		f := newFolder(t)
		torn := pending(f.record("note", "k"))
		check(os.MkdirAll(filepath.Dir(torn), 0o700))
		check(os.WriteFile(torn, []byte(left), 0o600))
		check(f.Recover(t.Context()))
		equal(t, len(f.files()), 0)
		equal(t, must.Get(f.Create(t.Context(), Note{Key: "k", Text: "x"})).Repeat, false)
		equal(t, len(f.files()), 1)
	}
}

func TestAPendingNoteWaitsForItsFolder(t *testing.T) {
	f := newFolder(t)
	saved := must.Get(f.Create(t.Context(), Note{Key: "k", Text: "x"}))
	f.cutPower("k")
	f.Chosen = true
	check(os.RemoveAll(f.Dir))
	wantCode(t, f.Recover(t.Context()), Missing)
	f.set("other.md", "")
	check(f.Recover(t.Context()))
	equal(t, frontMatter(f.text(saved.Path))["time"] != nil, true)
}
