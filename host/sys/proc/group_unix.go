//go:build unix

package proc

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// group finds the processes of a tree by process group, by marker and by ancestry. Each alone misses some.
type group struct {
	root  ID
	token string // empty if no marker is known
	// ownsGroup says that the root's PID cannot have become another process group's id.
	ownsGroup bool
}

func startGroup(cmd *exec.Cmd, token string) (*group, error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	// A session has no terminal, so a password prompt fails at once. In a mere group it would hang.
	cmd.SysProcAttr.Setsid, cmd.SysProcAttr.Setpgid = true, false
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &group{root: Identify(cmd.Process.Pid), token: token, ownsGroup: true}, nil
}

func startDetached(cmd *exec.Cmd) (*os.Process, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err := cmd.Start()
	return cmd.Process, err
}

// members lists the running processes of the tree, counting known ones as part of it.
func (g *group) members(known []ID) []ID {
	var queue []info
	children := map[int][]info{}
	for _, p := range processes() {
		if p.exited || p.started < g.root.Started {
			continue
		}
		marker := markerOf(p.pid)
		marked := g.token != "" && slices.Contains(strings.Split(marker, ":"), g.token)
		switch {
		case marked, p.id() == g.root, g.ownsGroup && p.group == g.root.PID, slices.Contains(known, p.id()):
			queue = append(queue, p)
		case marker == "" || !g.isDetached(marker):
			children[p.parent] = append(children[p.parent], p)
		}
	}
	var ids []ID
	for ; len(queue) > 0; queue = queue[1:] {
		p := queue[0]
		queue = append(queue, children[p.pid]...)
		if p.pid != os.Getpid() {
			ids = append(ids, p.id())
		}
	}
	return ids
}

// isDetached reports whether a marker was begun by a Detach below the root. Only Detach writes a marker
// without a colon.
func (g *group) isDetached(marker string) bool {
	return !strings.Contains(marker, ":") && marker != markerOf(g.root.PID)
}

func (g *group) stop(grace time.Duration) {
	// Listed before any signal, because a process without a marker is lost once its parent has gone.
	known := g.members(nil)
	if len(known) == 0 {
		return
	}
	if grace > 0 {
		for _, id := range known {
			send(id, syscall.SIGTERM)
		}
		awaitExit(known, grace)
	}
	killAll(func() []ID { return g.members(known) })
}

func (g *group) killDescendants() {
	// A root that restarts its children is not raced: those born after the first look are its new work.
	known := slices.DeleteFunc(g.members(nil), func(id ID) bool { return id == g.root })
	below := group{root: ID{Started: g.root.Started}}
	killAll(func() []ID { return below.members(known) })
}

func (g *group) release() {}

func stopByID(id ID, grace time.Duration) {
	g := group{root: id, token: ownToken(id), ownsGroup: true}
	g.stop(grace)
}

// ownToken returns the token that was made for a process, or nothing if it only inherited one.
func ownToken(id ID) string {
	marker := markerOf(id.PID)
	for _, p := range processes() {
		older := p.started < id.Started || p.started == id.Started && p.pid < id.PID
		if older && markerOf(p.pid) == marker {
			return ""
		}
	}
	return marker[strings.LastIndex(marker, ":")+1:]
}

func killAbandoned(root ID, token string) int {
	g := group{root: root, token: token, ownsGroup: root.Alive()}
	return killAll(func() []ID { return g.members(nil) })
}

func kill(id ID) { send(id, syscall.SIGKILL) }

func send(id ID, sig syscall.Signal) {
	if id.Alive() {
		_ = syscall.Kill(id.PID, sig) // it has just ended, or belongs to another user
	}
}

// markerOf returns the marker that a process was started with.
func markerOf(pid int) string {
	_, rest, _ := strings.Cut("\x00"+string(environment(pid)), "\x00"+markerVar+"=")
	marker, _, _ := strings.Cut(rest, "\x00")
	return marker
}
