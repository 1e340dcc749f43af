package service

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"bridge/host/config"
	"bridge/host/sys/atomicfile"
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

// The task runs the windowless copy. The plain one beside it is what agents find on their PATH, since
// shells do not wait for a windowless program.
const (
	windowlessName = config.WindowlessName
	consoleName    = "bridge.exe"
)

func copyPrograms(executable string, dir stateDir) error {
	image, err := os.ReadFile(executable)
	if err != nil {
		return err
	}
	patched, err := windowless(image)
	if err != nil {
		return fmt.Errorf("%s: %w", executable, err)
	}
	if err := replaceProgram(dir.path(windowlessName), patched); err != nil {
		return err
	}
	return replaceProgram(dir.path(consoleName), image)
}

// copiesOutdated reports whether the installed program exists and differs from the task's copy.
func copiesOutdated(executable string, dir stateDir) bool {
	image, err := os.ReadFile(executable)
	copied, _ := os.ReadFile(dir.path(consoleName))
	return err == nil && !bytes.Equal(image, copied)
}

// windowless returns a copy of a Windows executable for which the system opens no console.
// It changes the one header field that the linker's -H=windowsgui does.
func windowless(image []byte) ([]byte, error) {
	const (
		headerPointer   = 0x3c
		subsystemOffset = 4 + 20 + 68 // past the signature and the file header, into the optional header
		subsystemGUI    = 2
	)
	if len(image) >= headerPointer+4 && bytes.HasPrefix(image, []byte("MZ")) {
		header := int64(binary.LittleEndian.Uint32(image[headerPointer:]))
		if header+subsystemOffset+2 <= int64(len(image)) && bytes.HasPrefix(image[header:], []byte("PE\x00\x00")) {
			patched := bytes.Clone(image)
			binary.LittleEndian.PutUint16(patched[header+subsystemOffset:], subsystemGUI)
			return patched, nil
		}
	}
	return nil, errors.New("not a Windows executable")
}

func replaceProgram(path string, image []byte) error {
	if err := os.WriteFile(path+".new", image, 0o700); err != nil {
		return err
	}
	return atomicfile.ReplaceProgram(path+".new", path)
}
