package worktree

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bridge/host/sys/atomicfile"
	"bridge/host/sys/files"
)

const (
	// ownFolder is our part of the folder of kept files. It has the one name that no file from a worktree can have.
	ownFolder = ".git"
	// suppliesLife is how long supplies wait for a follow-up. They are large, and can be had again.
	suppliesLife = 24 * time.Hour
)

// caches are folders among the dependencies that tools write to whenever they run.
var caches = strings.Fields(".cache .vite .vite-temp .vitest .tmp __pycache__")

// ledger tells supplies, which are what a worktree was given, from a build's work.
type ledger struct {
	Paths   map[string]time.Time // when each was supplied
	Secrets []string             // copies that go when the build ends
	Digests map[string]int64     // the size of each secret's content, by its hash
	Setup   string               // the command that has succeeded

	kept string // the folder of kept files
}

func (w Worktree) ledger() (ledger, error) { return readLedger(w.ignoredDir()) }

func readLedger(kept string) (ledger, error) {
	l := ledger{Paths: map[string]time.Time{}, Digests: map[string]int64{}, kept: kept}
	if absent(l.file()) {
		return l, nil
	}
	return l, atomicfile.ReadJSON(l.file(), &l)
}

func (l ledger) file() string { return filepath.Join(l.kept, ownFolder, "supplies.json") }

// staging holds what is half copied or half removed, which must not be taken for whole.
func staging(kept string) string { return filepath.Join(kept, ownFolder, "partial") }

func (l ledger) save() error {
	data, _ := json.Marshal(l) // plain data
	return errors.Join(os.MkdirAll(filepath.Dir(l.file()), 0o700), atomicfile.Write(l.file(), data))
}

// withholds reports whether a new file in dir stays out of commits, whatever git ignores: a supply, a secret under any
// name, or one of the empty files with which a sandbox protects a name.
func (l ledger) withholds(dir, name string) bool {
	if _, supplied := lookUp(l.Paths, name); supplied || slices.Contains(l.Secrets, name) {
		return true
	}
	info, err := os.Lstat(filepath.Join(dir, name))
	if err != nil || !slices.Contains(slices.Collect(maps.Values(l.Digests)), info.Size()) {
		return err == nil && info.Size() == 0 && info.Mode() == 0o444
	}
	_, sum := digest(filepath.Join(dir, name))
	return l.Digests[sum] > 0
}

// digest returns the size and hash of a regular file, and zero for anything else.
func digest(file string) (size int64, sum string) {
	hash := sha256.New()
	if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() && files.CopyTo(hash, file) == nil {
		return info.Size(), hex.EncodeToString(hash.Sum(nil))
	}
	return 0, ""
}

// dropSecrets removes the copies of secret files from the worktree, and returns the ledger, which still names them.
func (w Worktree) dropSecrets() (ledger, error) {
	l, err := w.ledger()
	err = errors.Join(err, removeAll(staging(l.kept)))
	for _, name := range l.Secrets {
		if file, ok := inside(w.Dir, name); ok && !files.IsDir(file) && !absent(file) {
			err = errors.Join(err, os.Remove(file))
		}
	}
	return l, err
}

// isSupply reports whether an entry is as it was supplied, or a cache among the supplies.
func (l ledger) isSupply(name string, entry fs.DirEntry) bool {
	at, supplied := lookUp(l.Paths, name)
	if !supplied || entry.IsDir() {
		return supplied && slices.Contains(caches, entry.Name())
	}
	info, err := entry.Info()
	return err == nil && (!info.Mode().IsRegular() || !info.ModTime().After(at))
}

// untouched returns the supplies in top that hold nothing of a build's.
func (l ledger) untouched(top string) (names []string) {
	for name := range l.Paths {
		start, ok := inside(top, name)
		if ok && filepath.WalkDir(start, func(file string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case !entry.IsDir() && !l.isSupply(filepath.ToSlash(file[len(top)+1:]), entry):
				return fs.ErrExist
			case entry.IsDir() && slices.Contains(caches, entry.Name()):
				return fs.SkipDir
			}
			return nil
		}) == nil {
			names = append(names, name)
		}
	}
	return names
}

// shed removes the untouched supplies from a folder of kept files, and leaves its age as it is.
func shed(kept string, modified time.Time) error {
	l, err := readLedger(kept)
	names := l.untouched(kept)
	if err != nil || len(names) == 0 {
		return err
	}
	l.Setup = ""
	if err := l.save(); err != nil {
		return err
	}
	for _, name := range names {
		delete(l.Paths, name)
		if from := filepath.Join(kept, name); !absent(from) {
			err = errors.Join(err, os.Rename(from, staging(kept)), removeAll(staging(kept)))
		}
	}
	if err != nil {
		return err
	}
	return errors.Join(l.save(), os.Chtimes(kept, time.Time{}, modified))
}
