package snapshot

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bridge/host/sys/fault"
	"bridge/host/sys/files"
)

// halfWritten is the name under which a file is written before it takes its place.
const halfWritten = ".bridge-undo"

// Undone is what came of an order.
type Undone struct {
	Changes
	Restored Paths `json:"restored" doc:"The files that are as they were."`
	Kept     Paths `json:"kept" doc:"Those that have changed since, and were left alone."`
	Failed   Paths `json:"failed" doc:"Those that could not be written, or of which there is no copy."`

	Conversation, Session string `json:"-"`
}

// Undo puts each file that a turn has changed back as it was, unless it has changed again. With o.Redo it goes the other way.
func (s Store) Undo(ctx context.Context, o Order) (done Undone, err error) {
	if _, err := s.find(o); err != nil {
		return done, err
	}
	looked := time.Now()
	err = s.look(ctx, func(ctx context.Context, sc scanner, now state) error {
		t, err := s.find(o)
		if err != nil {
			return err
		} else if t.Undone != o.Redo && t.By != o.Key {
			return fault.New(CodeDone, "that has been done already")
		}
		// This is stored first, so that after a crash the same order finishes this turn and takes no other.
		done, t.By = Undone{Changes: t.Changes, Conversation: t.Conversation, Session: t.Session}, o.Key
		if err = s.save(t); err == nil && t.Error == "" {
			err = sc.revert(ctx, t, o.Redo, now, looked, &done)
		}
		if err != nil {
			return err
		}
		t.Undone = !o.Redo
		return s.save(t)
	})
	return done, err
}

func (s scanner) revert(ctx context.Context, t turn, redo bool, now state, looked time.Time, done *Undone) error {
	have, want := t.Range.To, t.Range.From
	if redo {
		have, want = want, have
	}
	changes, err := s.compare(ctx, have, want)
	since, again := s.compare(ctx, have, now.Tree)
	root, unopened := os.OpenRoot(s.checkout)
	if unopened == nil {
		defer func() { _ = root.Close() }()
	}
	if err = errors.Join(err, again, unopened, s.unpack(ctx, changes)); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(s.path("scratch")) }() // or else the next snapshot does
	current, spared, later, closed := map[string]string{}, setOf(t.Spared), setOf(t.Later), s.closed()
	for _, c := range since {
		current[c.name] = c.to
	}
	// Deletions come first, since a file may have to give way to a folder, or a folder to a file.
	slices.SortStableFunc(changes, func(a, b change) int { return min(len(a.to), 1) - min(len(b.to), 1) })
	for _, c := range changes {
		version, differs := current[c.name]
		info := s.lstat(c.name)
		switch {
		case spared[c.name]:
			done.Failed.add(c.name)
		case differs && version == c.to && now.Left[c.name] == "":
			done.Restored.add(c.name)
		case differs, later[c.name], !s.isDirect(c.name), info != nil && (c.from == "" || justWritten(info, looked)):
			done.Kept.add(c.name)
		case s.put(root, c, info, closed[c.name]) != nil:
			done.Failed.add(c.name)
		default:
			done.Restored.add(c.name)
		}
	}
	return nil
}

// justWritten reports whether a file may have been saved after the snapshot saw it.
func justWritten(info fs.FileInfo, looked time.Time) bool {
	return info.ModTime().After(looked) && !info.ModTime().After(time.Now())
}

func setOf(names []string) map[string]bool {
	set := map[string]bool{}
	for _, name := range names {
		set[name] = true
	}
	return set
}

// unpack writes the wanted versions into the store's scratch folder, each under its id.
func (s scanner) unpack(ctx context.Context, changes []change) error {
	var entries []string
	for _, c := range changes {
		if _, id, wanted := strings.Cut(c.to, " "); wanted {
			entries = append(entries, "100644 "+id+"\t"+id)
		}
	}
	g := s.With(nil, "GIT_INDEX_FILE="+s.path("scratch/index"), "GIT_WORK_TREE="+s.path("scratch"))
	err := os.MkdirAll(s.path("scratch"), 0o700)
	if err == nil {
		_, err = g.Feed(ctx, entries, "update-index", "--add", "-z", "--index-info")
	}
	if err == nil {
		_, err = g.Run(ctx, "-C", s.path("scratch"), "checkout-index", "--all")
	}
	return err
}

// put makes one path as c wants it, in one step. old describes what is there. root keeps a link from leading elsewhere.
func (s scanner) put(root *os.Root, c change, old fs.FileInfo, closed bool) error {
	name, dir := filepath.FromSlash(c.name), filepath.FromSlash(path.Dir(c.name))
	if c.to == "" {
		err := root.Remove(name)
		for err == nil && dir != "." && root.Remove(dir) == nil { // only an empty one goes
			dir = filepath.Dir(dir)
		}
		return err
	}
	mode, id, _ := strings.Cut(c.to, " ")
	temp := filepath.Join(dir, halfWritten)
	_ = root.Remove(temp) // a crash may have left it
	err := root.MkdirAll(dir, 0o777)
	if err == nil {
		err = write(root, temp, s.path("scratch/"+id), mode, old, closed)
	}
	if err == nil {
		err = root.Rename(temp, name)
	}
	if err != nil {
		_ = root.Remove(temp)
	}
	return err
}

// write makes a file or link of one of git's modes. A file keeps the permissions of the one that it replaces.
func write(root *os.Root, name, source, mode string, old fs.FileInfo, closed bool) error {
	if mode == "120000" {
		target, err := os.ReadFile(source)
		if err != nil {
			return err
		}
		return root.Symlink(filepath.FromSlash(string(target)), name)
	}
	perm := map[bool]fs.FileMode{true: 0o777, false: 0o666}[mode == "100755"]
	if closed {
		perm &= 0o700
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	if old != nil && old.Mode().IsRegular() {
		kept := old.Mode().Perm() &^ 0o111
		_ = file.Chmod(kept | kept>>2&perm&0o111) // some disks have no permissions
	}
	return errors.Join(files.CopyTo(file, source), file.Sync(), file.Close())
}
