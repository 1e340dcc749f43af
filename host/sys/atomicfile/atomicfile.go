// Package atomicfile replaces or removes a file in one step, also while other processes read it.
package atomicfile

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"time"

	"github.com/natefinch/atomic"
)

// Write puts data on disk and then in path's place. A new file is private; an existing one keeps its mode.
func Write(path string, data []byte) error {
	return patiently(func() error { return atomic.WriteFile(path, bytes.NewReader(data)) })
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
