package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"bridge/host/sys/files"
	"bridge/host/sys/proc"
)

// innerPort is where the proxy is in a box that has a network of its own.
const innerPort = 31280

// forward joins that port to the proxy's socket, and starts the program once the box's table of sockets has an entry.
const forward = `%s TCP-LISTEN:%d,bind=127.0.0.1,fork,backlog=256 UNIX-CONNECT:/dev/proxy </dev/null >/dev/null 2>&1 &
until { read -r _ && read -r _; } </proc/net/tcp || ! kill -0 $!; do sleep 0.01; done
exec "$@"`

// bubblewrap returns the arguments that put a program in the box on Linux. It starts from an empty root, on which a
// later mount covers an earlier one.
func (b Box) bubblewrap(p Program, socket string) ([]string, error) {
	bwrap, err := proc.LookPath("bwrap", p.Env)
	socat, again := proc.LookPath("socat", p.Env)
	if err := errors.Join(err, again); err != nil {
		return nil, err
	}
	args := []string{
		bwrap, "--unshare-user", "--unshare-net", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--die-with-parent",
		"--cap-drop", "ALL", // or root could undo the mounts
		"--dir", "/tmp",
	}
	if home := proc.Getenv(p.Env, "HOME"); filepath.IsAbs(home) {
		args = append(args, "--dir", home) // empty, and gone with the box
	}
	for _, path := range outermost(append(slices.Clone(b.Read), socat)) {
		args = append(args, "--ro-bind-try", path, path)
	}
	for _, path := range outermost(b.Write) {
		args = append(args, "--bind", path, path)
	}
	for _, path := range b.pinned() {
		if !slices.Contains(b.Write, path) && files.IsDir(path) && files.RealPath(path) == path {
			args = append(args, "--bind", path, path) // a mount point cannot be renamed
		}
	}
	for _, path := range b.Keep {
		if _, err := os.Lstat(path); errors.Is(err, os.ErrNotExist) {
			args = append(args, "--tmpfs", path, "--remount-ro", path) // leaves an empty folder, which git never sees
		} else if files.Exists(path) {
			args = append(args, "--ro-bind", path, path)
		}
	}
	for _, path := range outermost(b.Hide) {
		if !within(b.Read, path) && !within(b.Write, path) {
			continue
		} else if path = files.RealPath(path); files.IsDir(path) {
			args = append(args, "--tmpfs", path, "--remount-ro", path)
		} else if files.Exists(path) {
			args = append(args, "--ro-bind", os.DevNull, path)
		}
	}
	return append(args, "--dev", "/dev", "--proc", "/proc", "--ro-bind", socket, "/dev/proxy", "--chdir", p.Dir,
		"--", "/bin/sh", "-c", fmt.Sprintf(forward, Quote(socat), innerPort), "sh"), nil
}
