package atomicfile

import "os"

// SyncDir makes a folder's list of names outlast a power cut, where that is possible: Windows and some network drives
// cannot sync a folder.
func SyncDir(path string) {
	if dir, err := os.Open(path); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
}
