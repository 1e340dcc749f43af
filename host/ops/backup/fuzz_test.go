package backup

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"bridge/host/sys/files"
	"bridge/tests/must"
)

// FuzzUnpack reads an archive with a link and then a file, under any names. Nothing outside its folder changes.
func FuzzUnpack(f *testing.F) {
	for _, seed := range [][3]string{
		{"a", "b", "c/d"}, {"a", "..", "a/mine"}, {"a", "../mine", "a"}, {".bridge-restoring", "../mine", "b"}, {"../a", "b", "../mine"}, {"a/", "", `..\mine`},
	} {
		f.Add(seed[0], seed[1], seed[2])
	}
	f.Fuzz(func(t *testing.T, link, target, name string) {
		top := t.TempDir()
		var data bytes.Buffer
		out := zip.NewWriter(&data)
		header := &zip.FileHeader{Name: homeFolder + "/" + link}
		header.SetMode(fs.ModeSymlink)
		for i, header := range []*zip.FileHeader{header, {Name: homeFolder + "/" + name}} {
			entry, err := out.CreateHeader(header)
			if err != nil {
				return // no archive has such a name
			}
			_, _ = entry.Write([]byte([]string{target, "theirs"}[i])) // a folder takes nothing
		}
		must.Do(out.Close())
		must.Do(files.Write(filepath.Join(top, "mine"), []byte("mine")))
		must.Do(files.Write(filepath.Join(top, "b.zip"), data.Bytes()))
		archive := must.Get(zip.OpenReader(filepath.Join(top, "b.zip")))
		defer func() { _ = archive.Close() }()
		r := reader{ctx: t.Context(), archive: archive}
		if err := r.unpack(homeFolder, filepath.Join(top, "home"), false); err == nil && r.Files == 1 && len(r.Skipped) == 0 {
			if got, _ := os.ReadFile(filepath.Join(top, "home", name)); string(got) != "theirs" {
				t.Errorf("the file holds %q", got)
			}
		}
		if entries := must.Get(os.ReadDir(top)); len(entries) > 3 || string(must.Get(os.ReadFile(filepath.Join(top, "mine")))) != "mine" {
			t.Errorf("it wrote outside its folder, among %v", entries)
		}
	})
}
