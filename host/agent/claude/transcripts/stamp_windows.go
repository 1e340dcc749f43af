package transcripts

import (
	"os"
	"syscall"
)

// stampOf describes a regular file without reading it.
// A folder's listing will not do: it lags behind a file that is being written.
func stampOf(path string) (stamp, error) {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}, err
	}
	if !info.Mode().IsRegular() {
		return stamp{}, errNotRegular
	}
	s := stamp{Size: info.Size(), Modified: info.ModTime().UnixNano()}
	if data, ok := info.Sys().(*syscall.Win32FileAttributeData); ok {
		s.Identity = data.CreationTime.Nanoseconds()
	}
	return s, nil
}
