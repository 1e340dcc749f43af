//go:build !darwin

package worktree

import "os"

func clone(*os.File, string) bool { return false }
