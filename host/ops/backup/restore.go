package backup

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"bridge/host/agent"
	"bridge/host/agent/builds"
	"bridge/host/agent/runs"
	"bridge/host/config"
	"bridge/host/store"
	"bridge/host/sys/atomicfile"
	"bridge/host/sys/files"
	"bridge/host/sys/proc"
)

func open(file string) (archive *zip.ReadCloser, about manifest, err error) {
	if archive, err = zip.OpenReader(file); errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil, about, err
	} else if err == nil {
		data, unread := fs.ReadFile(archive, manifestName)
		if err = errors.Join(unread, json.Unmarshal(data, &about)); err == nil && about.Format > 0 {
			return archive, about, nil
		}
		_ = archive.Close()
	}
	return nil, about, fmt.Errorf("%s is not a whole file from `bridge backup`", file)
}

// Restore makes a home from a backup, all at once or not at all, and gives each engine its transcripts. engines gives
// those for a state folder.
func Restore(ctx context.Context, paths config.Paths, engines func(state string) agent.Engines, file string) (Report, error) {
	home := files.RealPath(paths.Home)
	if entries, err := os.ReadDir(home); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Report{}, fmt.Errorf("%s exists already, and is never overwritten: move it away, or set BRIDGE_HOME to another place", paths.Home)
	} else if _, lost := os.Readlink(paths.Home); err != nil && lost == nil {
		return Report{}, fmt.Errorf("%s is a link to a folder that is not there: make or mount that, or remove the link", paths.Home)
	}
	archive, about, err := open(file)
	if err != nil {
		return Report{}, err
	}
	defer func() { _ = archive.Close() }()
	if about.Format > format {
		return Report{}, fmt.Errorf("%s is from a newer bridge: upgrade this one", file)
	} else if err := os.MkdirAll(filepath.Dir(home), 0o700); err != nil {
		return Report{}, err
	}
	draft, err := os.MkdirTemp(filepath.Dir(home), ".bridge-restore-")
	if err != nil {
		return Report{}, err
	}
	defer func() { _ = os.RemoveAll(draft) }() // only a failure leaves it
	r := reader{ctx: ctx, archive: archive}
	if err := r.everything(about, config.PathsIn(draft), folderAt(paths.Home), engines(config.PathsIn(draft).State)); err != nil {
		return Report{}, fmt.Errorf("nothing was restored: %w", err)
	} else if err := atomicfile.Remove(home); err != nil { // an empty folder
		return Report{}, err
	}
	return r.Report, atomicfile.Rename(draft, home)
}

type reader struct {
	Report
	ctx     context.Context
	archive *zip.ReadCloser
}

func (r *reader) everything(about manifest, draft config.Paths, home folder, engines agent.Engines) error {
	if err := errors.Join(proc.MakePrivate(draft.Home), r.unpack(homeFolder, draft.Home, false)); err != nil {
		return err
	} else if err := draft.Create(); err != nil {
		return err
	} else if err := r.adapt(about, draft, home); err != nil {
		return err
	}
	folders, _ := fs.ReadDir(r.archive, engineFolder) // a bot that has had no conversation has none
	for _, folder := range folders {
		engine := engines.Engine
		if folder.Name() != engine.Name() {
			engine, _ = engines.Of(folder.Name() + ":")
		}
		if portable, ok := engine.(agent.Portable); ok {
			dir, _ := portable.Stored(nil)
			if err := r.unpack(engineFolder+"/"+engine.Name(), dir, true); err != nil {
				return err
			}
		}
	}
	return nil
}

// adapt fits the settings and the database to this computer.
func (r *reader) adapt(about manifest, draft config.Paths, home folder) (err error) {
	db, err := store.Open(draft.State, slog.New(slog.DiscardHandler))
	if unusable, ok := errors.AsType[*store.Unusable](err); ok { // its own advice is for a home that exists
		return fmt.Errorf("%s: try another backup, or a newer bridge", strings.Replace(unusable.Problem, filepath.Join(draft.State, store.FileName), "in the backup", 1))
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	// This differs if the home had been moved, and no daemon had run there yet.
	if _, err := saved.Get(db, "folder", &about.Home); err != nil {
		return err
	}
	user, _ := os.UserHomeDir()
	moved := moves{}.with(about.Home, home).with(about.UserHome, folderAt(user))
	if err := draft.MovePaths(about.ListSeparator, moved.text); err != nil {
		r.Skipped = append(r.Skipped, "the paths in .env are as they were: "+err.Error())
	}
	// A build that was open may have ended long ago, or may still be going elsewhere.
	site := builds.Processes{Dir: draft.State}
	open, err := builds.List(db, site, 0)
	for _, b := range open {
		err = errors.Join(err, site.Stop(b.ID, runs.CodeInterrupted))
	}
	return errors.Join(err, moved.apply(db, home))
}

// unpack writes one folder of the archive to dir, which no name or link in it can lead out of. With grow, a file that
// is there already is replaced only by a longer one.
func (r *reader) unpack(prefix, dir string, grow bool) (err error) {
	var root *os.Root
	for _, entry := range r.archive.File {
		name, inside := strings.CutPrefix(strings.TrimSuffix(entry.Name, "/"), prefix+"/")
		if !inside {
			continue
		} else if root == nil {
			if root, err = makeRoot(dir); err != nil {
				return err
			}
			defer func() { _ = root.Close() }()
		}
		local, foreign := filepath.Localize(name)
		have, absent := root.Lstat(local)
		switch {
		case foreign != nil:
			r.Skipped = append(r.Skipped, name+": this system allows no such name")
		case absent != nil, grow && uint64(have.Size()) < entry.UncompressedSize64:
			err = r.extract(root, local, entry)
		case !grow && !have.IsDir():
			r.Skipped = append(r.Skipped, name+": this system takes it for the name of another file")
		}
		if err = errors.Join(err, r.ctx.Err()); err != nil {
			return fmt.Errorf("%s: %w", entry.Name, err)
		}
	}
	return nil
}

func makeRoot(dir string) (*os.Root, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return os.OpenRoot(dir)
}

func (r *reader) extract(root *os.Root, name string, entry *zip.File) error {
	if entry.Mode().IsDir() {
		return root.MkdirAll(name, 0o700)
	} else if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	in, err := entry.Open()
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	if entry.Mode().Type() == fs.ModeSymlink {
		target, err := files.ReadAtMost(in, 1<<16, files.ErrTooLarge)
		if err == nil && root.Symlink(string(target), name) != nil { // on Windows that takes a privilege
			r.Skipped = append(r.Skipped, fmt.Sprintf("%s: a link to %s cannot be made", name, target))
		}
		return err
	}
	// A damaged entry shows only at its end, and must not have replaced a transcript by then.
	draft := filepath.Join(filepath.Dir(name), ".bridge-restoring")
	out, err := root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, entry.Mode().Perm()&0o700|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	if err = errors.Join(err, out.Close(), root.Chtimes(draft, entry.Modified, entry.Modified)); err != nil {
		return errors.Join(err, root.Remove(draft))
	}
	r.Files++
	return root.Rename(draft, name)
}
