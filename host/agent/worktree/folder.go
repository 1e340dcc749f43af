package worktree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"bridge/host/sys/atomicfile"
	"bridge/host/sys/files"
)

// marker exists while the folder is being filled or emptied. Without it, a crash in either step would look like a
// build that had deleted half the project.
func (w Worktree) marker() string { return w.Dir + ".partial" }

// holdsWork reports whether the folder may hold something that a build made. A link in its place does not.
func (w Worktree) holdsWork() bool {
	info, err := os.Lstat(w.Dir)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	return info.IsDir() && absent(w.marker())
}

// clear sets the marker and removes the worktree. `git worktree remove` would trust the folder's .git file, and
// `git worktree prune` would also drop the owner's worktrees on a disk that is not plugged in.
func (w Worktree) clear() error {
	if err := files.Write(w.marker(), nil); err != nil {
		return err
	}
	atomicfile.SyncDir(filepath.Dir(w.Dir))
	if err := removeAll(w.admin()); err != nil {
		return err
	}
	return removeAll(w.Dir)
}

func (w Worktree) unmark() error {
	err := os.Remove(w.marker())
	atomicfile.SyncDir(filepath.Dir(w.Dir))
	return err
}

// removeAll also removes read-only folders, such as those of a Go module cache.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
