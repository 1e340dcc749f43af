package sandbox

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"bridge/host/sys/atomicfile"
	"bridge/host/sys/files"
)

// Litter is what a sandbox may leave on the disk. To keep a missing file from being made, it puts an empty one there.
type Litter struct {
	Placeholders []string // files and folders, each of which goes only while it is empty
	Temp         string   // a folder that goes with all in it
}

// Note records litter in a folder of such notes, so that Sweep finds it even after a crash. Sweep leaves it alone
// until release is called or the process ends.
func (l Litter) Note(notes string) (release func(), err error) {
	unlock, err := lockNotes(notes)
	if err != nil {
		return nil, err
	}
	defer unlock()
	name := filepath.Join(notes, rand.Text())
	held := flock.New(name + ".held")
	data, _ := json.Marshal(l) // plain data
	if err = held.Lock(); err == nil {
		err = os.WriteFile(name+".json", data, 0o600)
	}
	return func() { _ = held.Close() }, err
}

func lockNotes(notes string) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	return files.Lock(ctx, filepath.Join(notes, "lock"))
}

// Sweep removes the litter of the sandboxes that have ended. A placeholder that another still needs stays, since
// removing it would lift its protection there.
func Sweep(notes string) {
	if !files.IsDir(notes) {
		return
	}
	unlock, err := lockNotes(notes)
	if err != nil {
		return // the next sweep does it
	}
	defer unlock()
	var ended, needed []string
	entries, _ := os.ReadDir(notes)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".held" {
			continue
		}
		var l Litter
		held := flock.New(filepath.Join(notes, entry.Name()))
		note := held.Path()[:len(held.Path())-len("held")] + "json"
		_ = atomicfile.ReadJSON(note, &l) // without one, no sandbox was started
		if free, _ := held.TryLock(); free {
			ended = append(ended, l.Placeholders...)
			defer func() { _, _, _, _ = os.RemoveAll(l.Temp), os.Remove(note), held.Close(), os.Remove(held.Path()) }()
		} else {
			needed = append(needed, l.Placeholders...)
		}
	}
	slices.Sort(ended)
	for _, path := range slices.Backward(ended) { // a folder after what is in it
		if !slices.Contains(needed, path) && IsPlaceholder(path) {
			_ = os.Remove(path) // a folder goes only if it is empty
		}
	}
}

// IsPlaceholder reports whether path is a folder, or an empty file such as a sandbox makes.
func IsPlaceholder(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || files.RealPath(path) != path {
		return false
	}
	return info.IsDir() || info.Size() == 0 && (info.Mode() == fs.FileMode(0o444) || filepath.Base(path) == "config.worktree")
}
