package script

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"

	"bridge/host/sys/files"
)

// settle is how long the folder must be quiet before a change is reported: one save is several events.
const settle = 100 * time.Millisecond

// Watch calls changed after the Lua files under dir may have changed, until ctx ends; then it returns nil. It follows
// links, and dir may be absent, deleted or replaced. changed runs on Watch's goroutine. It fails only when the system
// refuses to watch any more files. dir may also be a single file, of any kind.
// started is called once the watching has begun, to look for changes from before that.
func Watch(ctx context.Context, dir string, started, changed func()) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	// Each round starts a new watcher before the scripts are read. That needs no account of which folders were moved
	// or relinked, and whatever happens between two watchers is seen by the reading.
	for report := started; ctx.Err() == nil; report = changed {
		notifier, err := fsnotify.NewWatcher()
		if err != nil {
			return fmt.Errorf("watch %s for changes: %w", dir, err)
		}
		w := watcher{notifier: notifier, folders: map[string]bool{}, paths: map[string]bool{}}
		w.follow(dir, 0)
		w.addTree(dir)
		report()
		if w.exhausted != nil {
			_ = notifier.Close()
			return fmt.Errorf("watch %s for changes: %w; raise the system's limit on watched or open files", dir, w.exhausted)
		}
		w.wait(ctx)
		_ = notifier.Close()
	}
	return nil
}

// watcher knows folders by their real paths, because a folder has one watch however many links lead to it.
type watcher struct {
	notifier *fsnotify.Watcher
	folders  map[string]bool // folders that hold scripts
	paths    map[string]bool // single entries that matter: the root, links, their targets, and subfolders
	entries  int

	exhausted error // the system has no more watches to give
}

// follow watches the entry at path from its parent, or from the nearest ancestor that exists, and then whatever the
// entry links to.
func (w *watcher) follow(path string, hops int) {
	const maxHops = 16
	parent, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil && filepath.Dir(path) != path {
		w.follow(filepath.Dir(path), hops)
		parent, err = filepath.EvalSymlinks(filepath.Dir(path)) // it may have come before that watch began
	}
	if err != nil {
		return
	}
	path = filepath.Join(parent, filepath.Base(path))
	w.paths[path] = true
	w.add(parent)
	if target, err := os.Readlink(path); err == nil && hops < maxHops {
		if !filepath.IsAbs(target) {
			target = filepath.Join(parent, target)
		}
		w.follow(target, hops+1)
	}
}

// add goes on after a failure: a folder that has just gone is reported by its parent, and an unreadable one by Compile.
func (w *watcher) add(dir string) {
	if err := w.notifier.Add(dir); errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EMFILE) {
		w.exhausted = err
	}
}

func (w *watcher) addTree(dir string) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil || w.folders[dir] || !files.IsDir(dir) {
		return
	}
	w.folders[dir] = true
	w.add(dir)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if w.entries++; w.entries > maxEntries {
			return
		}
		if ignored(entry.Name()) || entry.Type().IsRegular() {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		w.follow(path, 0)
		w.addTree(path)
	}
}

func (w *watcher) matters(event fsnotify.Event) bool {
	if w.paths[event.Name] || w.folders[event.Name] {
		return true
	}
	return w.folders[filepath.Dir(event.Name)] && !ignored(filepath.Base(event.Name)) &&
		(strings.HasSuffix(event.Name, ".lua") || files.IsDir(event.Name))
}

// wait returns once something has changed and settled, or ctx has ended.
func (w *watcher) wait(ctx context.Context) {
	var quiet <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-quiet:
			return
		case <-w.notifier.Errors: // events may have been lost
			quiet = time.After(settle)
		case event := <-w.notifier.Events:
			// Indexers and backups touch attributes all the time.
			if event.Op != fsnotify.Chmod && w.matters(event) {
				quiet = time.After(settle)
			}
		}
	}
}
