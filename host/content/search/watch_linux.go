package search

import (
	"encoding/binary"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// local lists the file systems on which the kernel hears of every change, as it does not on a network's.
var local = []uint32{
	unix.EXT4_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC,
	0x2fc12fc1, // ZFS
}

// watcher lets the kernel keep a list of what changes in the notes folder, and reads that list only when asked. Unlike
// with fsnotify, no change wakes the daemon, and none can be still on its way during a search.
type watcher struct {
	fd      int
	root    fs.FileInfo
	folders map[int32]string // nil while it cannot be relied on
}

// changes returns the files and folders that may have changed since the last call, none of them inside another.
// For all of them it returns ".". The caller must add each folder that it finds there.
func (w *watcher) changes(root string) []string {
	info, err := os.Stat(root)
	if w.folders != nil && err == nil && os.SameFile(info, w.root) {
		if changed := w.drain(); !changed["."] {
			return slices.DeleteFunc(slices.Collect(maps.Keys(changed)), func(name string) (inside bool) {
				for ; name != "." && !inside; inside = changed[name] {
					name = path.Dir(name)
				}
				return inside
			})
		}
	}
	if w.close(); err == nil {
		if w.fd, err = unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC); err == nil {
			w.root, w.folders = info, map[int32]string{}
		}
	}
	return []string{"."}
}

func (w *watcher) drain() map[string]bool {
	changed, buffer := map[string]bool{}, make([]byte, 64<<10)
	for {
		n, err := unix.Read(w.fd, buffer)
		if err != nil {
			if err != unix.EAGAIN {
				changed["."] = true
			}
			return changed
		}
		for event := buffer[:n]; len(event) > 0; {
			id, mask := int32(binary.NativeEndian.Uint32(event)), binary.NativeEndian.Uint32(event[4:])
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(event[12:])
			if folder, watched := w.folders[id]; watched {
				changed[path.Join(folder, strings.TrimRight(string(event[unix.SizeofInotifyEvent:end]), "\x00"))] = true
			} else if mask&unix.IN_Q_OVERFLOW != 0 {
				changed["."] = true
			}
			if event = event[end:]; mask&unix.IN_IGNORED != 0 {
				delete(w.folders, id)
			}
		}
	}
}

// add watches a folder. One that has moved keeps its watch, under the new name.
func (w *watcher) add(root, name string) {
	if w.folders == nil {
		return
	}
	const events = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MODIFY | unix.IN_MOVE | unix.IN_ATTRIB | unix.IN_ONLYDIR | unix.IN_DONT_FOLLOW
	var disk unix.Statfs_t
	dir := filepath.Join(root, name)
	id, err := unix.InotifyAddWatch(w.fd, dir, events)
	if err == nil && unix.Statfs(dir, &disk) == nil && slices.Contains(local, uint32(disk.Type)) {
		w.folders[int32(id)] = name
	} else if err != unix.EACCES { // its parent tells when it becomes readable
		w.close()
	}
}

func (w *watcher) close() {
	if w.folders != nil {
		_ = unix.Close(w.fd)
	}
	w.folders = nil
}
