package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"bridge/host/sys/files"
	"bridge/host/sys/secret"
)

// launchers are the folders whose small scripts name the checkout, as those of a Python environment or of pnpm do.
// Left so, they would run the checkout's code in place of the worktree's.
var launchers = strings.Fields("bin .bin Scripts site-packages")

const maxLauncher = 64 << 10

func mayLaunch(name string) bool {
	return slices.Contains(launchers, filepath.Base(filepath.Dir(name)))
}

// copier copies one file or folder from the checkout. It makes no hard link, and reads nothing outside the checkout.
type copier struct {
	Worktree
	ctx      context.Context
	checkout *regexp.Regexp // its path in a text
	top      string         // what is copied, by its path in the checkout
	isPart   bool           // it lies in a folder that the branch lacks
	folders  errgroup.Group
}

// copyAll copies each of names, wholly or not at all.
func (w Worktree) copyAll(ctx context.Context, names []string) error {
	partial := staging(w.ignoredDir())
	if err := errors.Join(removeAll(partial), os.Mkdir(partial, 0o700)); err != nil {
		return err
	}
	var all errgroup.Group
	all.SetLimit(runtime.NumCPU())
	checkout := regexp.MustCompile(regexp.QuoteMeta(w.Repo) + `([/\\'"\s:;]|$)`)
	failures := make([]error, len(names))
	var copiers []*copier
	for _, name := range names { // before any copy has made a folder
		isPart := absent(filepath.Dir(filepath.Join(w.Dir, name)))
		copiers = append(copiers, &copier{Worktree: w, ctx: ctx, checkout: checkout, top: filepath.FromSlash(name), isPart: isPart})
	}
	for i, c := range copiers {
		all.Go(func() error {
			if err := c.copy(filepath.Join(partial, strconv.Itoa(i))); err != nil {
				failures[i] = fmt.Errorf("%s: %w", names[i], err)
			}
			return nil
		})
	}
	return errors.Join(all.Wait(), errors.Join(failures...), removeAll(partial))
}

func (c *copier) copy(partial string) error {
	root, err := os.OpenRoot(c.Repo)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	// A link to another of the checkout's files stands for that, unless it would pass a secret off as none.
	source, _ := filepath.Rel(c.Repo, files.RealPath(filepath.Join(c.Repo, c.top))) // else it is "", which fails
	info, err := root.Lstat(source)
	switch {
	case source != c.top && (err != nil || !info.Mode().IsRegular() || secret.Is(source) && !secret.Is(c.top)):
		if !c.isPart || secret.Is(c.top) {
			return errors.New("it is a link, through which a build could reach the original")
		}
		err = c.link(root, c.top, c.top, partial)
	case err != nil:
	case info.IsDir():
		c.folders.SetLimit(2 * runtime.NumCPU())
		var from *os.Root
		if from, err = root.OpenRoot(source); err == nil {
			err = c.folder(from, c.top, partial)
		}
		err = errors.Join(err, c.folders.Wait())
	case info.Mode().IsRegular():
		err = c.file(root, source, partial, mayLaunch(c.top))
	default:
		return nil // a socket, say
	}
	if err != nil {
		return err
	}
	to := filepath.Join(c.Dir, c.top)
	return errors.Join(os.MkdirAll(filepath.Dir(to), 0o777), os.Rename(partial, to))
}

// folder copies and closes from, whose path in the checkout is name.
func (c *copier) folder(from *os.Root, name, to string) error {
	defer func() { _ = from.Close() }()
	entries, err := fs.ReadDir(from.FS(), ".")
	if err = errors.Join(err, c.ctx.Err(), os.Mkdir(to, 0o777)); err != nil {
		return err
	}
	for _, entry := range entries {
		base := entry.Name()
		switch name, to := filepath.Join(name, base), filepath.Join(to, base); {
		case filepath.Dir(name) == c.top && secret.Is(base): // deeper ones belong to other people's packages
		case entry.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0: // the latter is a junction
			err = c.link(from, base, name, to)
		case entry.IsDir():
			var inner *os.Root
			if inner, err = from.OpenRoot(base); err == nil && !c.folders.TryGo(func() error { return c.folder(inner, name, to) }) {
				err = c.folder(inner, name, to)
			}
		case entry.Type().IsRegular():
			err = c.file(from, base, to, mayLaunch(name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// link copies a link of from's, whose path in the checkout is name. One that leads into the checkout gets the same place
// in the worktree.
func (c *copier) link(from *os.Root, link, name, to string) error {
	target, err := from.Readlink(link)
	if err != nil {
		return err
	}
	dir := filepath.Join(c.Repo, filepath.Dir(name))
	if target = files.Resolve(dir, target); !files.Within(c.Repo, target) && files.Within(c.Repo, files.RealPath(target)) {
		target = files.RealPath(target)
	}
	if files.Within(c.Repo, target) {
		target, _ = filepath.Rel(dir, target) // both lie in the checkout
	}
	return os.Symlink(target, to)
}

func (c *copier) file(from *os.Root, name, to string, rewrite bool) error {
	source, err := from.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	var content io.Reader = source
	if rewrite && info.Size() <= maxLauncher {
		text, err := io.ReadAll(source)
		if err != nil {
			return err
		} else if !bytes.Contains(text, []byte{0}) {
			text = c.checkout.ReplaceAll(text, []byte(strings.ReplaceAll(c.Dir, "$", "$$")+"$1"))
		}
		content = bytes.NewReader(text)
	} else if clone(source, to) {
		return nil
	}
	return writeLike(info, to, content)
}

// writeLike makes a file with the mode and time of another. On Linux, io.Copy shares a file's blocks where it can.
func writeLike(info fs.FileInfo, to string, content io.Reader) error {
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close(), os.Chtimes(to, time.Time{}, info.ModTime()))
}
