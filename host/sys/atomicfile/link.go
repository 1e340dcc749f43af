package atomicfile

import (
	"cmp"
	"os"
	"path/filepath"
)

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
