//go:build unix

package notes

import (
	"fmt"
	"syscall"
)

// diskOf names the file system that holds dir.
func diskOf(dir string) string {
	var stat syscall.Stat_t
	_ = syscall.Stat(dir, &stat) // writing there says what is wrong
	return fmt.Sprint(stat.Dev)
}
