package loader

import (
	"bytes"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
)

// recorder remembers the scripts exactly as the compiler read them, so that a restart in the middle of a broken edit
// does not silently lose the owner's settings.
type recorder struct {
	fs.FS
	files map[string]*bytes.Buffer
}

func newRecorder(files fs.FS) *recorder {
	return &recorder{FS: files, files: map[string]*bytes.Buffer{}}
}

func (r *recorder) same(other *recorder) bool {
	return maps.EqualFunc(r.files, other.files, func(a, b *bytes.Buffer) bool { return bytes.Equal(a.Bytes(), b.Bytes()) })
}

func (r *recorder) Stat(name string) (fs.FileInfo, error) { return fs.Stat(r.FS, name) }

func (r *recorder) ReadDir(name string) ([]fs.DirEntry, error) { return fs.ReadDir(r.FS, name) }

func (r *recorder) Open(name string) (fs.File, error) {
	file, err := r.FS.Open(name)
	if err != nil {
		return nil, err
	}
	r.files[name] = &bytes.Buffer{}
	return recorded{file, r.files[name]}, nil
}

type recorded struct {
	fs.File
	copy *bytes.Buffer
}

func (f recorded) Read(p []byte) (int, error) { return io.TeeReader(f.File, f.copy).Read(p) }

func (r *recorder) save(dir string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	for name, data := range r.files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, data.Bytes(), 0o600); err != nil {
			return err
		}
	}
	return nil
}
