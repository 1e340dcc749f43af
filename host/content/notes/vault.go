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

	"bridge/host/sys/atomicfile"
	"bridge/host/sys/fault"
)

// maxRead bounds a note that has to be read whole.
const maxRead = 64 << 20

// vault is the open notes folder. The root stops any escape from it. Links are refused even when
// they stay inside, since they could lead into a dot folder or to an instruction file.
type vault struct{ root *os.Root }

func (v *vault) makeDirs(dir string) error {
	if dir == "." {
		return nil
	}
	if err := v.makeDirs(path.Dir(dir)); err != nil {
		return err
	}
	made := v.root.Mkdir(dir, 0o755)
	if made == nil {
		v.syncName(dir)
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
	if err := v.makeDirs(path.Dir(rel)); err != nil {
		return err
	}
	if !create {
		return atomicfile.Append(func(flag int) (*os.File, error) {
			file, _, err := v.open(rel, flag)
			return file, err
		}, data)
	}
	file, err := v.root.OpenFile(rel, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, data)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, v.root.Remove(rel))
	}
	v.syncName(rel)
	return nil
}

// syncName makes a new file's or folder's name durable.
func (v *vault) syncName(rel string) { atomicfile.SyncDir(filepath.Join(v.root.Name(), path.Dir(rel))) }
