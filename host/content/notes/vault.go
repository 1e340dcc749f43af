package notes

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"bridge/host/sys/atomicfile"
	"bridge/host/sys/fault"
)

// maxRead bounds a note that has to be read whole.
const maxRead = 64 << 20

// vault is the open notes folder. The root stops any escape from it. Links are refused even when
// they stay inside, since they could lead into a dot folder or to an instruction file.
type vault struct {
	root   *os.Root
	early  bool         // see Folder.Early
	finish func() error // what an early write has yet to do, before the lock is released
}

func (v *vault) makeDirs(dir string) error {
	if dir == "." {
		return nil
	}
	if err := v.makeDirs(path.Dir(dir)); err != nil {
		return err
	}
	made := v.root.Mkdir(dir, 0o755)
	if made == nil {
		return nil
	}
	info, err := v.root.Lstat(dir)
	if err != nil {
		return made
	}
	if !info.IsDir() {
		return fault.New(BadPath, "%q is a link or a file, not a folder: choose another path", dir)
	}
	return nil
}

// open opens a file that exists and is an ordinary one.
func (v *vault) open(rel string, flag int) (*os.File, int64, error) {
	info, err := v.root.Lstat(rel)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() {
		return nil, 0, fault.New(BadPath, "%q is a link or a folder, not a note: choose another path", rel)
	}
	file, err := v.root.OpenFile(rel, flag, 0)
	return file, info.Size(), err
}

func (v *vault) read(rel string) (string, error) {
	file, size, err := v.open(rel, os.O_RDONLY)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	if size > maxRead {
		return "", fault.New(TooBig, "%q is over %d MB: split it", rel, maxRead>>20)
	}
	data, err := io.ReadAll(file)
	return string(data), err
}

// ending returns a note's size and the line breaks that a new paragraph needs after it.
func (v *vault) ending(rel string) (size int64, gap string, err error) {
	file, size, err := v.open(rel, os.O_RDONLY)
	if err != nil {
		return 0, "", err
	}
	defer func() { _ = file.Close() }()
	if size == 0 {
		return 0, "\n", nil // so that the text cannot pose as front matter
	}
	last := make([]byte, 1)
	if _, err = file.ReadAt(last, size-1); last[0] == '\n' {
		return size, "\n", err
	}
	return size, "\n\n", err
}

// freeName numbers a name that is taken, and turns to chance rather than probe a long run.
func (v *vault) freeName(base string) (string, error) {
	name := base + ".md"
	for n := 2; ; n++ {
		if _, err := v.root.Lstat(name); errors.Is(err, fs.ErrNotExist) {
			return name, nil
		} else if err != nil {
			return "", err
		}
		if name = fmt.Sprintf("%s %d.md", base, n); n > 9 {
			name = base + " " + strings.ToLower(rand.Text()[:6]) + ".md"
		}
	}
}

// put creates a file that must not exist, or appends to one that must, and syncs it. A failure leaves nothing of data.
func (v *vault) put(rel string, create bool, data io.Reader) error {
	flush, err := v.begin(rel, create, data)
	if err != nil {
		return err
	}
	return flush()
}

// begin is put, except that a new file is not on disk until the caller has called flush.
func (v *vault) begin(rel string, create bool, data io.Reader) (flush func() error, err error) {
	if err := v.makeDirs(path.Dir(rel)); err != nil {
		return nil, err
	}
	if !create {
		return func() error { return nil }, atomicfile.Append(func(flag int) (*os.File, error) {
			file, _, err := v.open(rel, flag)
			return file, err
		}, data)
	}
	file, err := v.root.OpenFile(rel, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return nil, err
	}
	if _, err = io.Copy(file, data); err != nil {
		return nil, errors.Join(err, file.Close(), v.root.Remove(rel))
	}
	return func() error {
		if err := syncAndClose(file, v.folders(rel)...); err != nil {
			return errors.Join(err, v.root.Remove(rel))
		}
		return nil
	}, nil
}

// folders lists every folder on the way to a file, since any of them may be as new as the file.
func (v *vault) folders(rel string) (dirs []string) {
	for rel != "." {
		rel = path.Dir(rel)
		dirs = append(dirs, filepath.Join(v.root.Name(), rel))
	}
	return dirs
}

// syncAndClose puts a new file and its folders on disk side by side, so that a slow disk is waited for once.
func syncAndClose(file *os.File, dirs ...string) error {
	var syncs sync.WaitGroup
	defer syncs.Wait()
	syncs.Go(func() { syncDirs(dirs...) })
	return errors.Join(file.Sync(), file.Close())
}

func syncDirs(dirs ...string) {
	var syncs sync.WaitGroup
	for _, dir := range dirs {
		syncs.Go(func() { atomicfile.SyncDir(dir) })
	}
	syncs.Wait()
}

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
