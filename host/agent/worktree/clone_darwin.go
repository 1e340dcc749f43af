package worktree

import (
	"os"

	"golang.org/x/sys/unix"
)

// clone makes a copy that shares its blocks with source until either is written, and reports whether it could.
func clone(source *os.File, to string) bool {
	return unix.Fclonefileat(int(source.Fd()), unix.AT_FDCWD, to, 0) == nil
}
