package capture_test

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAFullDiskLeavesNoPartOfANote(t *testing.T) {
	const room = 4 << 20
	w := world(t)
	before := strings.Repeat("x", room-10) + "\n"
	path := w.Write("notes/log.md", before)
	w.Lua(`bridge.command { name = "add", run = function(msg)
		msg:reply(select(2, bridge.fs.append(msg.args, "more words than there is room for")) or "added")
	end }`).Start()
	w.Must(unix.Prlimit(w.Daemon().Cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: room, Max: unix.RLIM_INFINITY}, nil))
	result := w.CLI("note", "--to", "log.md", "more words than there is room for")
	if after := w.Read("notes/log.md"); result.Code != 1 || after != before {
		t.Fatalf("the exit code is %d, and the note ends in %q", result.Code, after[room-20:])
	}
	w.TG.Send("/add " + path)
	w.TG.WaitMessage("too large")
	if after := w.Read("notes/log.md"); after != before {
		t.Errorf("after a script's append the note ends in %q", after[room-20:])
	}
}

func TestTheEmptyMountPointOfADiskIsNotTheVault(t *testing.T) {
	w := world(t)
	disk, err := os.MkdirTemp("/dev/shm", "vault")
	var there, here unix.Stat_t
	if err == nil {
		t.Cleanup(func() { _ = os.RemoveAll(disk) })
	}
	if err != nil || unix.Stat(disk, &there) != nil || unix.Stat(w.Home, &here) != nil || there.Dev == here.Dev {
		t.Skip("there is no second file system")
	}
	w.Must(os.Symlink(disk, w.Path("vault")))
	w.Setenv("BRIDGE_NOTES_DIR", w.Path("vault")).CLI("note", "first")
	w.Must(os.Remove(w.Path("vault")))
	w.Must(os.Mkdir(w.Path("vault"), 0o700))
	if w.Contains(w.CLI("note", "second").Stderr, "not on its usual disk", "is kept"); inVault(w) != "" {
		t.Error("a note was written below the mount point")
	}
}
