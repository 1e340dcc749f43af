package harness

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"bridge/host/control"
	"bridge/host/daemon"
	"bridge/host/remote"
	"bridge/host/sys/proc"
	"bridge/host/sys/sandbox"
	"bridge/tests/tools"
)

// Computer returns another computer, with a home and a model of its own and no token. It is not running.
func (w *World) Computer() *World {
	if runtime.GOOS == "windows" {
		w.T.Skip("a shell script stands in for ssh")
	}
	other := New(w.T)
	other.Write(".env", "BRIDGE_JOINED=yes\n")
	return other
}

// WithSSH has the hub's ssh be a shell line for one target. It must be called before the hub starts.
func (w *World) WithSSH(target, line string) {
	dir := filepath.Join(w.Model.Home, "ssh")
	if _, err := os.Stat(dir); err != nil {
		w.WriteAt(filepath.Join(dir, "ssh"), "#!/bin/sh\nfor word; do target=$last last=$word; done\nexec \"$(dirname \"$0\")/to-$target\" \"$@\"\n")
		w.Setenv("PATH", dir+":"+proc.Getenv(w.Env, "PATH"))
	}
	w.WriteAt(filepath.Join(dir, "to-"+target), "#!/bin/sh\n"+line+"\n")
}

// Line stands in for ssh and the network between a hub and another computer.
type Line struct {
	Delay   atomic.Int64 // each way, in nanoseconds
	Carried Output       // all that the hub has sent
	Back    atomic.Int64 // how many bytes it has been sent

	asleep sync.RWMutex
	mu     sync.Mutex
	down   bool
	conns  []net.Conn
}

// Reach lets the hub reach another computer as target. It must be called before the hub starts.
func (w *World) Reach(target string, other *World) *Line {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.Must(err)
	w.WithSSH(target, fmt.Sprintf("exec %s -t0 - TCP:%s", sandbox.Quote(tools.Need(w.T, "socat")), listener.Addr()))
	line := &Line{}
	var serving sync.WaitGroup
	serving.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			line.mu.Lock()
			if line.conns = append(line.conns, conn); line.down {
				_ = conn.Close()
			} else {
				serving.Go(func() { line.serve(conn, other) })
			}
			line.mu.Unlock()
		}
	})
	w.T.Cleanup(func() {
		_ = listener.Close()
		line.Cut()
		serving.Wait()
	})
	return line
}

func (l *Line) serve(conn net.Conn, other *World) {
	defer func() { _ = conn.Close() }()
	cmd := other.Command("computer", "serve")
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if cmd.Start() == nil {
		go l.carry(in, conn, func(data []byte) { _, _ = l.Carried.Write(data) })
		l.carry(conn, out, func(data []byte) { l.Back.Add(int64(len(data))) })
		_ = cmd.Wait()
	}
}

// carry copies, with each piece arriving one delay after it was sent.
func (l *Line) carry(to io.WriteCloser, from io.Reader, note func([]byte)) {
	defer func() { _ = to.Close() }()
	pieces := make(chan func(), 1000)
	go func() {
		defer close(pieces)
		for {
			data := make([]byte, 32<<10)
			n, err := from.Read(data)
			if err != nil {
				return
			}
			note(data[:n])
			due := time.Now().Add(time.Duration(l.Delay.Load()))
			pieces <- func() {
				time.Sleep(time.Until(due))
				l.asleep.RLock()
				defer l.asleep.RUnlock()
				_, _ = to.Write(data[:n])
			}
		}
	}()
	for deliver := range pieces {
		deliver()
	}
}

// Cut breaks the connection, and refuses others until Mend.
func (l *Line) Cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, conn := range l.conns {
		_ = conn.Close()
	}
	l.down, l.conns = true, nil
}

// Sleep carries nothing until wake is called, and closes nothing.
func (l *Line) Sleep() (wake func()) {
	l.asleep.Lock()
	return sync.OnceFunc(l.asleep.Unlock)
}

// Mend admits connections again.
func (l *Line) Mend() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.down = false
}

// Add adds a computer to a hub that is running, under its target's name.
func (w *World) Add(name string) string {
	w.T.Helper()
	added := w.CLI("computer", "add", name, name)
	if added.Code != 0 {
		w.T.Fatalf("cannot add %s: %s", name, added.Stderr)
	}
	return added.Stdout
}

// WaitComputer waits until a hub says that a computer is online, or offline.
func (w *World) WaitComputer(name string, online bool) {
	w.T.Helper()
	w.Eventually(fmt.Sprint(name, " to be online: ", online), func() bool {
		var all []remote.Computer
		_ = control.Call(w.T.Context(), w.Path("state"), daemon.ListComputersMethod, nil, &all)
		return slices.ContainsFunc(all, func(c remote.Computer) bool { return c.Name == name && c.Online == online })
	})
}
