// Package atomicfile replaces a file in one step, also while other processes read it.
package atomicfile

import (
	"bytes"
	"runtime"
	"time"

	"github.com/natefinch/atomic"
)

// Write puts data on disk and then in path's place. A new file is private; an existing one keeps its mode.
func Write(path string, data []byte) error {
	// Windows refuses for as long as any reader, such as a command or a virus scanner, has the file open.
	for pause := time.Millisecond; ; pause *= 2 {
		if err := atomic.WriteFile(path, bytes.NewReader(data)); err == nil || runtime.GOOS != "windows" || pause > time.Second {
			return err
		}
		time.Sleep(pause)
	}
}
