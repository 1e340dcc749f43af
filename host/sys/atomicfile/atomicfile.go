// Package atomicfile replaces or removes a file in one step, also while other processes read it.
package atomicfile

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/natefinch/atomic"
)

// Write puts data on disk and then in path's place. A new file is private; an existing one keeps its mode.
func Write(path string, data []byte) error {
	return patiently(func() error { return atomic.WriteFile(path, bytes.NewReader(data)) })
}

// WriteAll is Write after making the file's folders.
func WriteAll(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return Write(path, data)
}

// WriteJSON is WriteAll for a value.
func WriteJSON(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return WriteAll(path, data)
}

// ReadJSON reads what WriteJSON wrote.
func ReadJSON(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}

// Rename puts a file in another's place.
func Rename(from, to string) error {
	return patiently(func() error { return os.Rename(from, to) })
}

// Remove removes a file, if it is there.
func Remove(path string) error {
	return patiently(func() error {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
}

// patiently retries on Windows, which refuses for as long as any reader, such as a virus scanner, has the file open.
func patiently(change func() error) error {
	for pause := time.Millisecond; ; pause *= 2 {
		if err := change(); err == nil || runtime.GOOS != "windows" || pause > time.Second {
			return err
		}
		time.Sleep(pause)
	}
}

// WriteThrough is Write for a file that people also keep by hand. A link, as into a folder of dotfiles, stays a link, and
// a read-only file is refused. The folder must exist, and the result outlasts a power cut.
func WriteThrough(path string, data []byte) error {
	// Opening creates the target of a dangling link.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	target, err := filepath.EvalSymlinks(path)
	if err = cmp.Or(file.Close(), err); err != nil {
		return err
	}
	defer SyncDir(filepath.Dir(target))
	return Write(target, data)
}

// SyncDir makes a folder's list of names outlast a power cut, where that is possible: Windows and some network drives
// cannot sync a folder.
func SyncDir(path string) {
	if dir, err := os.Open(path); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
}

// ReplaceProgram moves fresh to the place of a program that may be running. Windows lets that be renamed but not
// overwritten, so it is moved aside, and a later call removes it.
func ReplaceProgram(fresh, path string) error {
	dir, name := filepath.Dir(path), filepath.Base(path)
	earlier, _ := fs.Glob(os.DirFS(dir), name+"*.old")
	for _, old := range earlier {
		_ = os.Remove(filepath.Join(dir, old)) // it may still run
	}
	if err := os.Rename(fresh, path); err == nil || runtime.GOOS != "windows" {
		return err
	}
	if err := os.Rename(path, path+"."+rand.Text()+".old"); err != nil {
		return err
	}
	return os.Rename(fresh, path)
}

// Append puts all of data on disk at the end of a file or, as on a full disk, none of it. open opens the file with a flag.
func Append(open func(flag int) (*os.File, error), data io.Reader) error {
	file, err := open(os.O_WRONLY | os.O_APPEND)
	if err != nil {
		return err
	}
	before, err := file.Stat()
	if err != nil {
		return errors.Join(err, file.Close())
	}
	written, err := io.Copy(file, data)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil || written == 0 {
		return err
	}
	// Windows cannot shorten a file that is open for appending.
	file, failed := open(os.O_WRONLY)
	if failed != nil {
		return errors.Join(err, failed)
	}
	// What another program has added meanwhile must stay.
	if now, _ := file.Stat(); now != nil && now.Size() == before.Size()+written {
		failed = file.Truncate(before.Size())
	}
	return errors.Join(err, failed, file.Close())
}
