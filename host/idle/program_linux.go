package idle

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// releaseProgram unmaps the program's own read-only pages, most of which only start-up touched.
// They stay in the page cache, and come back as they are used.
func releaseProgram() {
	program, _ := os.Readlink("/proc/self/exe")
	maps, _ := os.ReadFile("/proc/self/smaps")
	var start, end uintptr
	var ours bool
	for line := range strings.Lines(string(maps)) {
		var mode string
		switch fields := strings.Fields(line); {
		case len(fields) > 0 && !strings.HasSuffix(fields[0], ":"):
			_, err := fmt.Sscanf(line, "%x-%x %s", &start, &end, &mode)
			ours = err == nil && program != "" && !strings.Contains(mode, "w") && strings.HasSuffix(line, " "+program+"\n")
		// A mapping with pages of its own was changed after loading, and could not be read back from the file.
		case ours && len(fields) > 1 && fields[0] == "Anonymous:" && fields[1] == "0":
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED)
		}
	}
}
