package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"bridge/host/sys/files"
	"bridge/host/sys/proc"
)

// Program is something to run in a Box.
type Program struct {
	Args           []string // the program, as the PATH in Env finds it in the box, and its arguments
	Dir            string
	Env            []string // less the box's Unset. The box's Script has the last word.
	Stdin          io.Reader
	Stdout, Stderr io.Writer // see proc.Start
	// Allow decides whether it may connect to a host, which has a port unless that is 80 or 443. It is called once for
	// each host, one at a time, and its context ends with the program. Nil allows none.
	Allow    func(ctx context.Context, host string) bool
	Notes    string // the folder for the note of its Litter
	Registry *proc.Registry
}

// Running is a program in its box. When it ends, so does all that it started.
type Running struct {
	*proc.Tree
	release func()
}

// Close ends the program if it still runs, and removes what its box has left on the disk.
func (r *Running) Close() {
	r.Stop(0)
	r.release()
}

// Start runs a program in the box, with a temporary folder of its own, and no network but a proxy for HTTP and CONNECT.
// The caller must Close it. Where no box can be made it fails, and nothing runs.
func (b Box) Start(p Program) (_ *Running, err error) {
	if len(p.Args) == 0 {
		return nil, errors.New("no program to run: the argument list is empty")
	}
	temp, err := os.MkdirTemp(files.RealPath(os.TempDir()), "bridge-") // the path of a socket must be short
	if err != nil {
		return nil, err
	}
	scratch := filepath.Join(temp, "tmp")
	b.Write = append(slices.Clone(b.Write), scratch)
	b.Keep = b.kept()
	release, err := Litter{Temp: temp, Placeholders: b.Keep}.Note(p.Notes)
	if err != nil {
		return nil, errors.Join(err, os.Remove(temp))
	}
	proxy := newProxy(p.Env, p.Allow)
	running := &Running{release: func() {
		proxy.close()
		release()
		Sweep(p.Notes)
	}}
	defer func() {
		if err != nil {
			running.release()
		}
	}()
	launcher, port, err := b.launcher(p, proxy, temp)
	if err != nil {
		return nil, err
	}
	script := `exec "$@"`
	if b.Script != "" {
		script = ". " + Quote(b.Script) + " && " + script
	}
	cmd, err := proc.Command(slices.Concat(launcher, []string{"/bin/sh", "-c", script, "sh"}, p.Args), p.Dir, b.environment(p.Env, scratch, port))
	if err = errors.Join(err, os.Mkdir(scratch, 0o700)); err != nil {
		return nil, err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = p.Stdin, p.Stdout, p.Stderr
	running.Tree, err = proc.Start(cmd, p.Registry)
	return running, err
}

// launcher starts the proxy, and returns the arguments that go before a program's, and the proxy's port in the box.
func (b Box) launcher(p Program, proxy *proxy, temp string) (args []string, port int, err error) {
	switch runtime.GOOS {
	case "linux":
		socket := filepath.Join(temp, "proxy")
		if _, err = proxy.listen("unix", socket); err == nil {
			args, err = b.bubblewrap(p, socket)
		}
		return args, innerPort, err
	case "darwin":
		addr, err := proxy.listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, 0, err
		}
		port = addr.(*net.TCPAddr).Port
		return []string{"/usr/bin/sandbox-exec", "-p", b.seatbelt(port)}, port, nil
	}
	return nil, 0, errNoSandbox
}

// kept returns the paths that need protecting, since they could be written otherwise. What is missing is protected
// from its first missing folder on, and a link stands for its target.
func (b Box) kept() (paths []string) {
	for _, keep := range b.Keep {
		keep = files.RealPath(keep)
		for !files.Exists(filepath.Dir(keep)) {
			keep = filepath.Dir(keep)
		}
		if within(b.Write, keep) {
			paths = append(paths, keep)
		}
		for _, write := range b.Write {
			if files.Within(keep, write) {
				paths = append(paths, write)
			}
		}
	}
	return outermost(paths)
}

func within(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return files.Within(dir, path) })
}

// outermost drops the paths that lie within another.
func outermost(paths []string) (outer []string) {
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if !within(outer, path) {
			outer = append(outer, path)
		}
	}
	return outer
}

func (b Box) environment(env []string, scratch string, port int) []string {
	env = proc.Without(env, func(name string) bool { return slices.Contains(b.Unset, name) })
	address := fmt.Sprint("http://127.0.0.1:", port)
	for name, value := range map[string]string{
		"http_proxy": address, "https_proxy": address, "all_proxy": address, "no_proxy": "localhost,127.0.0.1,::1",
	} {
		env = append(env, name+"="+value, strings.ToUpper(name)+"="+value)
	}
	return append(env, "TMPDIR="+scratch)
}
