// Package backup puts a home and its conversations into one zip file, and brings them back under any path.
package backup

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"bridge/host/agent"
	"bridge/host/agent/runs"
	"bridge/host/config"
	"bridge/host/store"
	"bridge/host/sys/atomicfile"
	"bridge/host/sys/files"
	"bridge/host/sys/proc"
)

// Warning is what the file says of itself.
const Warning = "This file holds your bot's token, your keys and your conversations. Whoever has it can take over the bot: keep it private."

// What a backup holds besides the Warning.
const (
	manifestName = "backup.json"
	homeFolder   = "home"
	engineFolder = "engines" // and in it a folder of transcripts for each
	databaseName = homeFolder + "/state/" + store.FileName
	format       = 1
)

// manifest says where a backup comes from.
type manifest struct {
	Format         int
	Home, UserHome folder
	ListSeparator  string
}

// leftOut matches what is made again, or means something only to this computer's processes and checkouts. The
// engines' own folders hold their logins.
var leftOut = strings.Fields(`bin caches logs worktrees media/daemon media/console state/lock state/*.lock state/*/*.lock state/*/*.disk
	state/control.json state/service state/processes state/agents state/sandboxes state/builds state/snapshots state/search state/cache
	state/codex state/acp/homes state/console state/terminals state/owed state/backup-* state/*-verdict.json state/` + store.FileName + `* state/` + config.LastGoodFile)

// Report is what was written or restored.
type Report struct {
	Files   int
	Skipped []string // what could not be, and why
}

// Write makes a backup in file, beside a daemon that may be running. It replaces no file but an earlier backup.
func Write(ctx context.Context, paths config.Paths, engines agent.Engines, file string) (Report, error) {
	if err := checkTarget(paths, file); err != nil {
		return Report{}, err
	}
	w := writer{ctx: ctx}
	draft, err := files.Create(filepath.Dir(file), ".bridge-backup-", func(out *os.File) error {
		if err := proc.MakePrivate(out.Name()); err != nil {
			return err
		}
		w.zip, w.self = zip.NewWriter(out), out.Name()
		return errors.Join(w.everything(paths, engines), w.zip.Close(), out.Sync())
	})
	if err != nil {
		return Report{}, fmt.Errorf("no backup was made: %w", err)
	}
	defer func() { _ = os.Remove(draft) }() // only a failure leaves it
	return w.Report, atomicfile.Rename(draft, file)
}

func checkTarget(paths config.Paths, file string) error {
	switch {
	case !files.Exists(paths.Env) && !files.IsDir(paths.State):
		return fmt.Errorf("there is nothing to back up in %s", paths.Home)
	case !files.IsDir(filepath.Dir(file)):
		return fmt.Errorf("there is no folder %s", filepath.Dir(file))
	case files.Within(files.RealPath(paths.Home), files.RealPath(file)):
		return fmt.Errorf("%s is inside the bridge's home, where an agent might read the token in it: choose another place", file)
	case files.Exists(file):
		earlier, _, err := open(file)
		if err != nil {
			return fmt.Errorf("%s exists and is no backup: choose another name", file)
		}
		defer func() { _ = earlier.Close() }()
		// This is how `backup` in place of `restore` looks on a new computer.
		if _, none := fs.Stat(earlier, databaseName); none == nil && !files.Exists(filepath.Join(paths.State, store.FileName)) {
			return fmt.Errorf("%s holds a bot's messages, and %s has none, so it is not replaced: choose another name, or run `bridge restore`", file, paths.Home)
		}
	}
	return nil
}

type writer struct {
	Report
	ctx      context.Context
	zip      *zip.Writer
	self     string   // the file being written
	followed []string // the folders that links have led to
}

func (w *writer) everything(paths config.Paths, engines agent.Engines) error {
	user, _ := os.UserHomeDir() // without it the projects' paths stay as they are
	about := manifest{Format: format, Home: folderAt(paths.Home), UserHome: folderAt(user), ListSeparator: string(filepath.ListSeparator)}
	if err := errors.Join(w.zip.SetComment(Warning), w.text(manifestName, string(store.Encode(about))),
		w.text("README.txt", Warning+"\nBring it back with `bridge restore FILE`.\n")); err != nil {
		return err
	}
	// The database goes first, so that the files that it names are no older than it is.
	sessions, err := w.database(paths)
	if err != nil {
		return fmt.Errorf("the database cannot be copied, and `bridge doctor` checks it: %w", err)
	} else if err := w.tree(homeFolder, paths.Home, "."); err != nil {
		return err
	}
	byEngine, ids := map[string]agent.Engine{}, map[string][]string{}
	for _, session := range sessions {
		engine, id := engines.Of(session)
		byEngine[engine.Name()], ids[engine.Name()] = engine, append(ids[engine.Name()], id)
	}
	for name, engine := range byEngine {
		if portable, ok := engine.(agent.Portable); ok {
			err = errors.Join(err, w.transcripts(name, portable, ids[name]))
		}
	}
	return err
}

func (w *writer) text(name, text string) error {
	entry, err := w.zip.Create(name)
	if err == nil {
		_, err = io.WriteString(entry, text)
	}
	return err
}

// database adds a copy of it, and returns the sessions that it knows.
func (w *writer) database(paths config.Paths) (sessions []string, err error) {
	db, err := store.OpenReadOnly(paths.State)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	scratch, err := os.MkdirTemp(paths.State, "backup-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if err := db.CopyTo(w.ctx, filepath.Join(scratch, store.FileName)); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(scratch)
	if err != nil {
		return nil, err
	} else if err := errors.Join(w.file(databaseName, root, store.FileName), root.Close()); err != nil {
		return nil, err
	}
	return runs.Sessions(db)
}

func (w *writer) transcripts(name string, engine agent.Portable, sessions []string) error {
	dir, names := engine.Stored(sessions)
	for _, found := range names {
		if err := w.tree(path.Join(engineFolder, name), dir, found); err != nil {
			return err
		}
	}
	return nil
}

// tree adds start, which is a name in dir, with all that is below it. No link can lead the reading out of dir.
func (w *writer) tree(prefix, dir, start string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	return fs.WalkDir(root.FS(), start, func(name string, entry fs.DirEntry, err error) error {
		as := path.Join(prefix, name)
		switch {
		case w.ctx.Err() != nil:
			return w.ctx.Err()
		case isLeftOut(as) && entry != nil && entry.IsDir():
			return fs.SkipDir
		case isLeftOut(as):
		case err != nil:
			w.skip(err)
		case entry.Type() == fs.ModeSymlink:
			return w.link(as, filepath.Join(dir, name))
		case entry.IsDir() || entry.Type().IsRegular():
			return w.file(as, root, name)
		}
		return nil
	})
}

func isLeftOut(name string) bool {
	return slices.ContainsFunc(leftOut, func(pattern string) bool {
		matched, _ := path.Match(homeFolder+"/"+pattern, name) // the patterns are valid
		return matched
	})
}

func (w *writer) skip(err error) {
	if !errors.Is(err, fs.ErrNotExist) { // a running bridge removes files
		w.Skipped = append(w.Skipped, err.Error())
	}
}

// link adds what a link leads to if only the owner can have made it, as into a folder of dotfiles. An agent's link
// could lead to any secret, and stays a link.
func (w *writer) link(as, link string) error {
	if path.Dir(as) == homeFolder || strings.HasPrefix(as, homeFolder+"/lua/") {
		switch target := files.RealPath(link); {
		case !files.Exists(link), slices.Contains(w.followed, target):
		case files.IsDir(target):
			w.followed = append(w.followed, target)
			defer func() { w.followed = w.followed[:len(w.followed)-1] }()
			return w.tree(as, target, ".")
		default:
			root, err := os.OpenRoot(filepath.Dir(target))
			if err != nil {
				return err
			}
			return errors.Join(w.file(as, root, filepath.Base(target)), root.Close())
		}
	}
	target, err := os.Readlink(link)
	if err != nil {
		w.skip(err)
		return nil
	}
	header := &zip.FileHeader{Name: as}
	header.SetMode(fs.ModeSymlink | 0o700)
	entry, err := w.zip.CreateHeader(header)
	if err == nil {
		_, err = io.WriteString(entry, target)
	}
	return err
}

// file adds a file or an empty folder.
func (w *writer) file(as string, root *os.Root, name string) error {
	in, err := root.Open(name)
	if err != nil {
		w.skip(err)
		return nil
	}
	defer func() { _ = in.Close() }()
	info, err := in.Stat()
	if self, _ := os.Stat(w.self); err != nil || os.SameFile(info, self) {
		return err
	}
	header := &zip.FileHeader{Name: as, Method: zip.Deflate, Modified: info.ModTime()}
	if header.SetMode(info.Mode()); info.IsDir() {
		header.Name += "/"
	}
	entry, err := w.zip.CreateHeader(header)
	if err == nil && !info.IsDir() {
		w.Files++
		_, err = io.Copy(entry, in)
	}
	return err
}
