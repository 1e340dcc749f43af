// Package files holds the small jobs on paths and files that many packages share.
package files

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// RealPath resolves the symbolic links in as much of path as exists.
func RealPath(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(RealPath(parent), filepath.Base(path))
	}
	return path
}

// Within reports whether path is dir or lies below it. It compares only their names.
func Within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// Resolve returns the clean, absolute form of a path that was given in dir.
func Resolve(dir, path string) string {
	switch {
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	case strings.HasPrefix(filepath.ToSlash(path), "/"): // on Windows, from the root of dir's drive
		dir = filepath.VolumeName(dir) + string(filepath.Separator)
	}
	return filepath.Join(dir, path)
}

// Exists reports whether path leads to anything.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// IsDir reports whether path leads to a folder.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Same reports whether path leads to the same file or folder as any of others. No spelling or link can get around that.
func Same(path string, others ...string) bool {
	info, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(others, func(other string) bool {
		otherInfo, err := os.Stat(other)
		return err == nil && os.SameFile(info, otherInfo)
	})
}

// Lock keeps other processes and goroutines from locking path until unlock is called. It makes the folder, and waits
// for its turn until ctx ends.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path)
	_, err = lock.TryLockContext(ctx, 5*time.Millisecond)
	return func() { _ = lock.Close() }, err
}

// ErrTooLarge means that a file is over the limit given to ReadText.
var ErrTooLarge = errors.New("the file is too large")

// CopyAtMost copies src to its end, or fails with tooLarge as soon as it has passed limit bytes.
func CopyAtMost(dst io.Writer, src io.Reader, limit int64, tooLarge error) error {
	n, err := io.Copy(dst, io.LimitReader(src, limit+1))
	if n > limit {
		return tooLarge
	}
	return err
}

// ReadAtMost is CopyAtMost into memory.
func ReadAtMost(src io.Reader, limit int64, tooLarge error) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(src, limit+1)) // a bytes.Buffer would take twice the memory
	if int64(len(data)) > limit {
		err = tooLarge
	}
	return data, err
}

// ReadText reads a file that people edit, and takes a missing one for empty. A byte order mark, which Windows editors
// write, is dropped, and one that says UTF-16 is obeyed.
func ReadText(path string, limit int64) (string, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	text, err := ReadAtMost(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), limit, ErrTooLarge)
	return string(text), errors.Join(err, file.Close())
}

// CopyTo copies the file at path to dst.
func CopyTo(dst io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(dst, file)
	return errors.Join(err, file.Close())
}

// Write writes a private file, and makes its folders. For one that others read meanwhile, see package atomicfile.
func Write(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

// Create makes dir and a new file in it, named as by os.CreateTemp, and returns its path. If fill fails, no file is left.
func Create(dir, pattern string, fill func(*os.File) error) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, pattern)
	if err != nil {
		return "", err
	}
	if err := errors.Join(fill(file), file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return "", err
	}
	return file.Name(), nil
}
