package snapshot

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"bridge/host/sys/atomicfile"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
	"bridge/host/sys/sandbox"
	"bridge/host/sys/secret"
)

const (
	// maxFile is the size of the largest file that is stored.
	maxFile = 25 << 20
	// maxNew is how many bytes one snapshot may add.
	maxNew = 4 << 30
	// maxLoose is how many files are stored one by one. One pack for more is quicker and smaller.
	maxLoose = 500
	// maxStamped is how many files are looked at in a folder that is left out. Past that, its folders stand for their files.
	maxStamped = 500
	// gitFolder stands for the repository's commits and current branch among what is left out.
	gitFolder = ".git/"
)

// state is a checkout at one moment.
type state struct {
	Tree string
	// Left has a stamp for each file or folder that is not in the tree, to tell whether it has changed: what git
	// ignores, and what is secret, too large or unreadable. A folder's path ends with a slash.
	Left map[string]string
}

// take stores the checkout's files. It starts over once, since a file may change under git's hands, and a power cut
// may have spoilt the index.
func (s scanner) take(ctx context.Context) (now state, err error) {
	for _, afresh := range []bool{false, true} {
		if afresh {
			err = errors.Join(os.RemoveAll(s.path("index")), os.RemoveAll(s.path("index.lock")))
		}
		if now = (state{Left: map[string]string{gitFolder: s.stamp(gitFolder)}}); err == nil {
			err = s.scan(ctx, now.Left)
		}
		if err == nil {
			now.Tree, err = s.Run(ctx, "write-tree")
		}
		if err == nil || ctx.Err() != nil || fault.Code(err) == CodeTooLarge {
			break
		}
	}
	return now, err
}

// scan brings the index up to date. `git add` would run git in nested repositories, under their own configuration.
func (s scanner) scan(ctx context.Context, left map[string]string) error {
	if s.theirs != nil {
		forced, err := s.theirs.List(ctx, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
		if err == nil {
			err = s.stage(ctx, forced, left)
		}
		if err != nil {
			return err
		}
	}
	opened := map[string]bool{}
	for again := true; again; {
		lines, err := s.List(ctx, "status", "--porcelain", "-z", "--untracked-files=all", "--ignored=matching", "--no-renames", "--ignore-submodules=all")
		if err != nil {
			return err
		}
		var changed, marks []string
		for _, line := range lines {
			switch kind, name := line[1], line[3:]; {
			case kind == ' ':
			case kind == '!' || strings.HasSuffix(name, "/") && s.isPrivate(name):
				left[name] = s.stamp(name)
			case !strings.HasSuffix(name, "/"):
				changed = append(changed, name)
			case !opened[name]:
				// Git looks into a nested repository once the index has a file there. The next round drops this one.
				opened[name], marks = true, append(marks, "100644 "+emptyFile+"\t"+name+".bridge-absent")
				left[name+gitFolder] = s.stamp(name + gitFolder)
			}
		}
		if err := s.stage(ctx, changed, left); err != nil {
			return err
		} else if _, err := s.Feed(ctx, marks, "update-index", "--add", "--replace", "-z", "--index-info"); err != nil {
			return err
		}
		again = len(marks) > 0
	}
	return nil
}

const emptyFile = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"

// stage makes the index agree with the checkout at some paths, and adds to left those that are not to be stored.
func (s scanner) stage(ctx context.Context, names []string, left map[string]string) error {
	var stored, dropped []string
	closed := s.closed()
	known := len(closed)
	var size int64
	for _, name := range names {
		info := s.lstat(name)
		switch {
		case info == nil, info.IsDir():
			dropped = append(dropped, name)
		case s.isPrivate(name), info.Size() > maxFile, !s.isReadable(name, info):
			dropped, left[name] = append(dropped, name), s.stamp(name)
		default:
			stored, size = append(stored, name), size+info.Size()
			if info.Mode().Perm()&0o077 == 0 {
				closed[name] = true
			}
		}
		if size > maxNew {
			return fault.New(CodeTooLarge, "%s holds over %d GB that git does not ignore: add the bulk to .gitignore", s.checkout, maxNew>>30)
		}
	}
	if len(closed) > known {
		if err := atomicfile.WriteJSON(s.path("closed.json"), closed); err != nil {
			return err
		}
	}
	if _, err := s.Feed(ctx, dropped, "update-index", "--force-remove", "-z", "--stdin"); err != nil {
		return err
	}
	g := s.Git
	if len(stored) > maxLoose && s.packsAtOnce(ctx) {
		g = g.With(map[string]string{"core.bigFileThreshold": "1"}) // a "big" file goes straight into a pack
	}
	_, err := g.Feed(ctx, stored, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	return err
}

// closed returns the files that have been closed to other users, which a tree cannot say.
func (s Store) closed() map[string]bool {
	names := map[string]bool{}
	_ = atomicfile.ReadJSON(s.path("closed.json"), &names) // most checkouts have none
	return names
}

// packsAtOnce reports whether this git writes one pack for a whole update of the index, and not one for each file.
func (s scanner) packsAtOnce(ctx context.Context) bool {
	var major, minor int
	version, _ := s.Run(ctx, "version") // an unknown one counts as old
	_, _ = fmt.Sscanf(version, "git version %d.%d", &major, &minor)
	return major > 2 || minor >= 37
}

func (s Store) file(name string) string { return filepath.Join(s.checkout, filepath.FromSlash(name)) }

// lstat describes a path of the checkout. It gives nil if that is missing, lies behind a link, or is a sandbox's placeholder.
func (s Store) lstat(name string) fs.FileInfo {
	file := s.file(name)
	info, err := os.Lstat(file)
	if err != nil || !s.isDirect(name) || isPlaceholder(file, info) {
		return nil
	}
	return info
}

// isDirect reports whether no link leads to a path of the checkout.
func (s Store) isDirect(name string) bool {
	for dir := path.Dir(strings.TrimSuffix(name, "/")); dir != "."; dir = path.Dir(dir) {
		if info, err := os.Lstat(s.file(dir)); err == nil && !info.IsDir() && info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
			return false
		}
	}
	return true
}

func isPlaceholder(file string, info fs.FileInfo) bool {
	return info.Mode().IsRegular() && info.Size() == 0 && sandbox.IsPlaceholder(file)
}

func (s Store) isPrivate(name string) bool {
	inHome := files.Within(s.checkout, s.home) && files.Within(s.home, s.file(name))
	return inHome || secret.Is(name) || slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git")
}

func (s Store) isReadable(name string, info fs.FileInfo) bool {
	if info.Mode().Type()&^fs.ModeIrregular != 0 { // on Windows, a synced file is irregular
		return info.Mode()&fs.ModeSymlink != 0
	}
	file, err := os.Open(s.file(name))
	return err == nil && file.Close() == nil
}

// stamp returns a text that changes when a file or folder does, and "" if it holds nothing.
func (s Store) stamp(name string) string {
	top := s.file(name)
	if name == gitFolder {
		repository, _ := sandbox.FindRepository(s.checkout)
		top = filepath.Join(repository.Own, "logs", "HEAD")
	} else if files.Within(s.checkout, s.home) && files.Within(s.home, top) {
		return "" // it changes all the time, and not by the agent's hand
	}
	sum, seen := sha256.New(), 0
	_ = filepath.WalkDir(top, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() && seen < maxStamped {
			return nil
		}
		if info, err := entry.Info(); err == nil && !isPlaceholder(file, info) {
			seen++
			_, _ = fmt.Fprintln(sum, file, info.Size(), info.Mode(), info.ModTime().UnixNano())
		}
		if entry.IsDir() {
			return filepath.SkipDir
		}
		return nil
	})
	if seen == 0 {
		return ""
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}

// covering returns the entry of Left that is name or a folder above it, or "".
func (st state) covering(name string) string {
	for ; name != "./"; name = path.Dir(strings.TrimSuffix(name, "/")) + "/" {
		if st.Left[name] != "" {
			return name
		}
	}
	return ""
}

// change is one path that differs between two trees.
type change struct {
	name     string
	from, to string // mode and id, or "" where it is missing
}

func (s scanner) compare(ctx context.Context, from, to string) (changes []change, err error) {
	fields, err := s.List(ctx, "diff-tree", "-r", "-z", "--no-renames", "--no-abbrev", from, to)
	version := func(mode, id string) string {
		if mode == "000000" {
			return ""
		}
		return mode + " " + id
	}
	for ; len(fields) >= 2; fields = fields[2:] {
		parts := strings.Fields(fields[0][1:])
		changes = append(changes, change{fields[1], version(parts[0], parts[2]), version(parts[1], parts[3])})
	}
	return changes, err
}
