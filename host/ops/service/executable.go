package service

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"bridge/host/sys/files"
	"bridge/host/sys/proc"
)

// ErrTemporary means that the executable was made by "go run" and will be deleted.
var ErrTemporary = errors.New("this binary comes from `go run` and will be deleted: " +
	"run `go install ./cmd/bridge`, then repeat this with `bridge`")

// Executable returns a path by which other programs can start this one later, or ErrTemporary.
func Executable() (string, error) {
	path, err := lastingExecutable(nil)
	if err == nil && isTemporary(path) {
		return "", ErrTemporary
	}
	return path, err
}

// lastingExecutable prefers a link on PATH to the file behind it, which an upgrade may move.
func lastingExecutable(env []string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if link, err := proc.LookPath("bridge", env); err == nil && !isTemporary(self) && files.Same(self, link) {
		return link, nil
	}
	return self, nil
}

// isTemporary recognises the go command's work folder (go-build123/b001/exe) and its cache (ab/HASH-d).
func isTemporary(executable string) bool {
	dir := filepath.Dir(executable)
	const cacheName = 64 + len("-d")
	name := filepath.Base(dir)
	return name == "exe" && strings.Contains(dir, string(filepath.Separator)+"go-build") ||
		len(name) == cacheName && strings.HasSuffix(name, "-d")
}
