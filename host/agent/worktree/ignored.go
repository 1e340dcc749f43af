package worktree

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bridge/host/sys/files"
)

const (
	ignoredSuffix = ".ignored"
	ignoredLife   = 14 * 24 * time.Hour
	maxNamed      = 8 // a folder that would take more names than this is named as a whole
)

// Ignored is a file that git ignores, or a folder with many.
type Ignored struct {
	Path  string `json:"path" doc:"Its path. A folder's ends in a slash."`
	Files int    `json:"files" doc:"How many files it stands for."`
}

// ignoredDir holds, between two builds on a branch, the files that no commit does.
func (w Worktree) ignoredDir() string { return w.Dir + ignoredSuffix }

// untracked lists all in g's folder that its index lacks. Once everything is staged, that is what git ignores, and the
// history of nested repositories.
func (g *git) untracked(ctx context.Context) ([]string, error) {
	others, err := g.run(ctx, "ls-files", "-z", "--others", "--directory")
	if err != nil {
		return nil, err
	}
	index, err := g.run(ctx, "ls-files", "-z")
	paths, seen := records(others), map[string]bool{".": true}
	for _, file := range records(index) {
		for dir := path.Dir(file); !seen[dir]; dir = path.Dir(dir) {
			seen[dir] = true
			if !absent(filepath.Join(g.dir, dir, ".git")) {
				paths = append(paths, dir+"/.git")
			}
		}
	}
	for i := range paths {
		paths[i] = filepath.Join(g.dir, paths[i])
	}
	return paths, err
}

// keepIgnored moves paths out of the worktree's folder.
func (w Worktree) keepIgnored(paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	if err := os.MkdirAll(w.ignoredDir(), 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(w.ignoredDir()) // a link that is kept there must not lead the next file outside
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for _, from := range paths {
		name := strings.TrimPrefix(from, w.Dir+string(filepath.Separator))
		if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			return err
		}
		if err := move(from, filepath.Join(w.ignoredDir(), name), true); err != nil {
			return err
		}
	}
	return os.Chtimes(w.ignoredDir(), time.Time{}, time.Now())
}

// restoreIgnored puts back what keepIgnored took. A file whose place the branch has taken since stays where it is.
func (w Worktree) restoreIgnored() error {
	if absent(w.ignoredDir()) {
		return nil
	}
	return move(w.ignoredDir(), w.Dir, false)
}

// move renames from, and merges two folders. It follows no link.
func move(from, to string, replace bool) error {
	source, err := os.Lstat(from)
	if err != nil {
		return err
	}
	target, err := os.Lstat(to)
	switch {
	case err == nil && source.IsDir() && target.IsDir():
		entries, err := os.ReadDir(from)
		for _, entry := range entries {
			err = errors.Join(err, move(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()), replace))
		}
		_ = os.Remove(from) // if that has emptied it
		return err
	case err == nil && !replace:
		return nil
	}
	return os.Rename(from, to)
}

// listIgnored names what is kept, less supplies, single files first, since those are what an agent writes by hand.
func (w Worktree) listIgnored() []Ignored {
	l, _ := w.ledger() // without it supplies are named too
	list := l.nameFiles(os.DirFS(w.ignoredDir()), ".")
	slices.SortStableFunc(list, func(a, b Ignored) int { return cmp.Compare(a.Files, b.Files) })
	return list[:min(len(list), maxListed)]
}

func (l ledger) nameFiles(top fs.FS, dir string) (list []Ignored) {
	entries, err := fs.ReadDir(top, dir)
	if err != nil && dir != "." {
		return []Ignored{{dir + "/", 1}}
	}
	for _, entry := range entries {
		if name := path.Join(dir, entry.Name()); name == ownFolder || l.isSupply(name, entry) {
			continue
		} else if entry.IsDir() {
			list = append(list, l.nameFiles(top, name)...)
		} else {
			list = append(list, Ignored{name, 1})
		}
	}
	if dir == "." || len(list) <= maxNamed && path.Base(dir) != ".git" {
		return list
	}
	whole := Ignored{Path: dir + "/"}
	for _, part := range list {
		whole.Files += part.Files
	}
	return []Ignored{whole}
}

// ExpireIgnored removes the ignored files under parent that have been kept for 14 days, and untouched supplies after one.
func ExpireIgnored(parent string) (err error) {
	parent = files.RealPath(parent)
	entries, _ := os.ReadDir(parent) // no folder, nothing kept
	for _, entry := range entries {
		kept := filepath.Join(parent, entry.Name())
		dir, isKept := strings.CutSuffix(kept, ignoredSuffix)
		switch info, gone := entry.Info(); {
		case gone != nil || !isKept:
		case time.Since(info.ModTime()) > ignoredLife:
			err = errors.Join(err, removeAll(kept))
		case time.Since(info.ModTime()) > suppliesLife && absent(dir):
			err = errors.Join(err, shed(kept, info.ModTime()))
		}
	}
	return err
}
