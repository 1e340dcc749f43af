package notes

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"bridge/host/sys/atomicfile"
	"bridge/host/sys/fault"
)

// Check fails with Missing if a chosen folder has vanished. It changes nothing.
func (f Folder) Check() error {
	if !f.Chosen {
		return nil
	}
	dir, err := os.Open(f.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return fault.New(Missing, "the notes folder %s does not exist: bring it back, create it, or correct BRIDGE_NOTES_DIR", f.Dir)
	} else if err != nil {
		return fault.New(Missing, "cannot open the notes folder: %w", err)
	}
	defer func() { _ = dir.Close() }()
	// A disk that is not mounted leaves an empty folder on the disk below it.
	last, unknown := os.ReadFile(f.diskRecord())
	if _, err := dir.Readdirnames(1); errors.Is(err, io.EOF) && unknown == nil && string(last) != diskOf(f.Dir) {
		return fault.New(Missing, "the notes folder %s is empty and not on its usual disk: mount that, or put any file there to use it as it is", f.Dir)
	}
	return nil
}

// open makes sure of the folder before a write, and opens it.
func (f Folder) open() (*os.Root, error) {
	err := f.Check()
	if !f.Chosen {
		err = os.MkdirAll(f.Dir, 0o700)
	} else if last, _ := os.ReadFile(f.diskRecord()); err == nil && string(last) != diskOf(f.Dir) {
		err = atomicfile.Write(f.diskRecord(), []byte(diskOf(f.Dir)))
	}
	if err != nil {
		return nil, err
	}
	return os.OpenRoot(f.Dir)
}

// diskRecord names the file that remembers which disk the folder was on.
func (f Folder) diskRecord() string { return filepath.Join(f.State, digest(f.Dir)+".disk") }
