package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"bridge/host/config"
	"bridge/host/control"
)

// ErrRunning means that another process holds the lock.
var ErrRunning = errors.New("another bridge is already running")

// Lock is the right to poll and to write the database in a state folder. The system frees it if the process dies.
type Lock struct {
	Dir  string
	file *flock.Flock
}

// Acquire makes the bridge's folders and takes the lock of dir, or names the process that has it.
func Acquire(ctx context.Context, paths config.Paths, dir string) (*Lock, error) {
	if err := errors.Join(paths.Create(), os.MkdirAll(dir, 0o700)); err != nil {
		return nil, err
	}
	file := flock.New(filepath.Join(dir, "lock"))
	// A holder that is no daemon yet, or no longer, is starting or stopping: give it a moment.
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		locked, err := file.TryLock()
		if locked || err != nil {
			return &Lock{Dir: dir, file: file}, err
		}
		if holder, err := control.Find(dir); err == nil {
			return nil, fmt.Errorf("%w as process %d, with its state in %s", ErrRunning, holder.Process.PID, dir)
		}
		if time.Now().After(deadline) || ctx.Err() != nil {
			return nil, fmt.Errorf("%w with its state in %s; it may be waiting to be paired", ErrRunning, dir)
		}
	}
}

// Release frees the lock.
func (l *Lock) Release() { _ = l.file.Close() }
