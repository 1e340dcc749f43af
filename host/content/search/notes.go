package search

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"bridge/host/content/handout"
	"bridge/host/store"
	"bridge/host/sys/files"
)

const (
	notePrefix = "note:"
	// A larger note is found only by its name.
	maxNote = 16 << 20
	// A file that was changed this recently may change again and keep its time, so its stamp is not trusted.
	unsettled = 2 * time.Second
)

// isNote also takes the irregular files that a cloud folder has on Windows.
func isNote(name string, mode fs.FileMode) bool {
	return mode.Type()&^fs.ModeIrregular == 0 && slices.Contains([]string{".md", ".markdown", ".txt"}, strings.ToLower(path.Ext(name)))
}

// isHidden reports whether a path in the notes folder has a part such as .obsidian or .trash.
func isHidden(name string) bool { return name != "." && strings.Contains("/"+name, "/.") }

// note is a file that a walk has come across.
type note struct {
	name    string // in the notes folder, with forward slashes
	file    fs.DirEntry
	stamp   int64
	changed time.Time
}

// updateNotes looks at the paths that the watcher has seen change, or at the whole folder.
func (x *Index) updateNotes() error {
	root, guard := files.RealPath(x.NotesDir), handout.NewGuard(x.Paths)
	changed := slices.DeleteFunc(x.watcher.changes(root), isHidden)
	var found []note
	var walk sync.WaitGroup
	walk.Go(func() {
		for _, name := range changed {
			if info, err := os.Lstat(filepath.Join(root, name)); err == nil {
				found = x.walk(found, guard, root, name, fs.FileInfoToDirEntry(info))
			}
		}
		stampAll(found)
	})
	old, err := x.knownNotes(changed)
	if walk.Wait(); err != nil {
		return err
	}
	// A file that the watcher names has changed, whatever its size and time say.
	for _, name := range changed {
		if e, ok := old[notePrefix+name]; ok {
			e.stamp = 0
			old[e.name] = e
		}
	}
	fresh, err := x.changedNotes(found, old)
	if err != nil {
		return err
	}
	return x.replace(old, fresh, func(e *entry) error {
		name := strings.TrimPrefix(e.name, notePrefix)
		settled := time.Since(e.changed).Abs() > unsettled
		text, problem := files.ReadText(filepath.Join(root, name), maxNote)
		if e.title = strings.TrimSuffix(path.Base(name), path.Ext(name)); problem == nil {
			e.body = text
		}
		if !settled || problem != nil && !errors.Is(problem, files.ErrTooLarge) {
			e.stamp = 0 // the next walk reads it again
		}
		return nil
	})
}

// walk adds the notes at or below a name to found. It follows no link.
func (x *Index) walk(found []note, guard handout.Guard, root, name string, file fs.DirEntry) []note {
	if !file.IsDir() {
		if isNote(name, file.Type()) {
			found = append(found, note{name: name, file: file})
		}
		return found
	}
	if info, err := file.Info(); err != nil || guard.IsPrivate(info) {
		return found
	}
	x.watcher.add(root, name) // before the listing, so that nothing falls between the two
	dir, err := os.Open(filepath.Join(root, name))
	if err != nil {
		return found
	}
	entries, _ := dir.ReadDir(-1) // what cannot be listed cannot be searched
	_ = dir.Close()
	for _, e := range entries {
		if !isHidden(e.Name()) {
			found = x.walk(found, guard, root, path.Join(name, e.Name()), e)
		}
	}
	return found
}

// stampAll gives each note a number that changes with its content, and stays when its folder is renamed.
func stampAll(notes []note) {
	var workers sync.WaitGroup
	for part := range slices.Chunk(notes, len(notes)/runtime.GOMAXPROCS(0)+1) {
		workers.Go(func() {
			for i := range part {
				n := &part[i]
				if info, err := n.file.Info(); err == nil {
					hash := fnv.New64a()
					_, _ = fmt.Fprintln(hash, info.Name(), info.Size(), info.ModTime().UnixNano())
					n.changed, n.stamp = info.ModTime(), int64(hash.Sum64())
				}
			}
		})
	}
	workers.Wait()
}

// knownNotes returns the entries of the notes at or below some names.
func (x *Index) knownNotes(names []string) (map[string]entry, error) {
	if slices.Contains(names, ".") {
		return x.known(notePrefix, notePrefix+"\xff\xff")
	}
	all := map[string]entry{}
	for _, name := range names {
		name = notePrefix + name
		file, err := x.known(name, name+"\x01")
		below, failed := x.known(name+"/", name+"0") // 0 follows the slash
		if err = cmp.Or(err, failed); err != nil {
			return nil, err
		}
		maps.Copy(all, file)
		maps.Copy(all, below)
	}
	return all, nil
}

// changedNotes returns the notes that must be read, oldest first, and takes all others out of old. One that has only
// moved keeps its entry.
func (x *Index) changedNotes(found []note, old map[string]entry) (fresh []entry, err error) {
	found = slices.DeleteFunc(found, func(n note) bool {
		e, same := old[notePrefix+n.name]
		if same = same && e.stamp == n.stamp && n.stamp != 0; same {
			delete(old, e.name)
		}
		return same
	})
	slices.SortFunc(found, func(a, b note) int { return a.changed.Compare(b.changed) })
	byStamp := map[int64]entry{}
	for _, e := range old {
		byStamp[e.stamp] = e
	}
	var moves []store.Write
	for _, n := range found {
		name := notePrefix + n.name
		e, moved := byStamp[n.stamp]
		if _, taken := old[name]; moved && !taken && n.stamp != 0 {
			delete(byStamp, n.stamp)
			delete(old, e.name)
			moves = append(moves, store.Exec("UPDATE search_entries SET name = ? WHERE id = ?", name, e.id))
		} else {
			fresh = append(fresh, entry{name: name, reader: ofNotes, stamp: n.stamp, changed: n.changed})
		}
	}
	return fresh, x.db.Do(store.All(moves...))
}

func (x *Index) openNote(r Reader, guard handout.Guard, name string) (Hit, error) {
	file := filepath.Join(files.RealPath(x.NotesDir), name)
	info, err := os.Lstat(file)
	if err != nil || r.Notes == nil || !filepath.IsLocal(name) || isHidden(filepath.ToSlash(name)) || !isNote(name, info.Mode()) ||
		files.RealPath(file) != file || guard.Refuses(filepath.Join(x.NotesDir, name), file) || !r.Notes(file) {
		return Hit{}, gone(name)
	}
	hit := Hit{ID: notePrefix + name, Kind: "note", Title: name, Time: info.ModTime(), File: filepath.Join(x.NotesDir, name)}
	text, err := files.ReadText(file, maxNote)
	if err == nil {
		hit.Text = strings.ToValidUTF8(text, "\ufffd")
	}
	return hit, err
}
