package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"bridge/host/sys/files"
)

// Registry remembers running trees in a folder, so that they can be ended after their owner has crashed.
//
// A record is an empty file whose name says everything. It cannot be half written, and it needs no sync,
// because a power cut ends the processes too.
type Registry struct{ dir string }

// recordFormat holds the token, the owner, the root and the boot, which ends in a dash so that it is never empty.
const recordFormat = "%s %d %d %d %d %s"

func recordName(token string, owner, root ID) string {
	return fmt.Sprintf(recordFormat, token, owner.PID, owner.Started, root.PID, root.Started, root.Boot+"-")
}

// NewRegistry returns the registry kept in dir, which is created when first needed.
func NewRegistry(dir string) *Registry { return &Registry{dir: dir} }

// record notes a tree before it starts, so that after a crash at any moment its token finds it. started adds the root
// to the note, and forget removes that.
func (r *Registry) record(token string) (started func(root ID), forget func(), err error) {
	if r == nil {
		return func(ID) {}, func() {}, nil
	}
	pathOf := func(root ID) string { return filepath.Join(r.dir, recordName(token, Self(), root)) }
	path := pathOf(ID{Boot: BootID()})
	started = func(root ID) {
		if os.Rename(path, pathOf(root)) == nil { // or else the token must do
			path = pathOf(root)
		}
	}
	return started, func() { _ = os.Remove(path) }, files.Write(path, nil) // Sweep removes a record that stays
}

// Sweep kills what is left of the trees whose owner is gone, and returns how many processes that was.
func (r *Registry) Sweep() int {
	entries, _ := os.ReadDir(r.dir) // no folder, no records
	killed := 0
	for _, entry := range entries {
		var token, boot string
		var owner, root ID
		_, err := fmt.Sscanf(entry.Name(), recordFormat, &token, &owner.PID, &owner.Started, &root.PID, &root.Started, &boot)
		owner.Boot = strings.TrimSuffix(boot, "-")
		root.Boot = owner.Boot
		if err != nil || owner.Alive() {
			continue
		}
		if root.Boot == BootID() {
			killed += killAbandoned(root, token)
		}
		_ = os.Remove(filepath.Join(r.dir, entry.Name())) // tried again at the next sweep
	}
	return killed
}
