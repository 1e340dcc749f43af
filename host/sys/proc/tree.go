// Package proc starts other programs and makes sure that they end: process trees, detached processes,
// identities that survive the reuse of an id, and the search for leftovers after a crash.
package proc

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"time"

	"bridge/host/sys/backoff"
)

// markerVar lists the trees that a process belongs to, outermost first. Being inherited, it finds
// descendants that have left the process group and lost their parent.
const markerVar = "BRIDGE_TREE"

// pipeDelay is how long output is still read after the root has exited.
const pipeDelay = 2 * time.Second

// Tree is a running process, the root, together with everything that it starts.
type Tree struct {
	root ID
	done chan struct{}
	err  error

	// mu is read-held while the group is signalled, so that the root's exit does not cut a grace period short.
	mu    sync.RWMutex
	group *group // nil once the tree has ended
}

// Start runs cmd in a session and process group of its own, or on Windows in a Job Object and without a window.
// When the root exits, whatever it left running is killed. With a Registry, that holds after our own crash too.
//
// The tree calls cmd.Wait at once, so do not use cmd.StdoutPipe, which that call closes: give cmd.Stdout
// a writer or one end of an os.Pipe.
func Start(cmd *exec.Cmd, reg *Registry) (*Tree, error) {
	return start(cmd, reg, true)
}

func start(cmd *exec.Cmd, reg *Registry, killLeftovers bool) (*Tree, error) {
	token := rand.Text()
	cmd.Env = append(cmd.Environ(), markerVar+"="+os.Getenv(markerVar)+":"+token)
	if cmd.WaitDelay == 0 {
		cmd.WaitDelay = pipeDelay
	}
	started, forget, err := reg.record(token)
	if err != nil {
		return nil, fmt.Errorf("record the process for clean-up after a crash: %w", err)
	}
	g, err := startGroup(cmd, token)
	if err != nil {
		forget()
		return nil, err
	}
	started(g.root)
	t := &Tree{root: g.root, group: g, done: make(chan struct{})}
	go t.watch(cmd, killLeftovers, forget)
	return t, nil
}

func (t *Tree) watch(cmd *exec.Cmd, killLeftovers bool, forget func()) {
	if err := cmd.Wait(); !errors.Is(err, exec.ErrWaitDelay) {
		t.err = err
	}
	t.mu.Lock()
	if killLeftovers {
		t.group.stop(0)
	}
	t.group.release()
	t.group = nil
	t.mu.Unlock()
	forget()
	close(t.done)
}

// ID identifies the root.
func (t *Tree) ID() ID { return t.root }

// Done is closed when Wait would return.
func (t *Tree) Done() <-chan struct{} { return t.done }

// Wait returns what cmd.Wait did, once the tree has ended. Any number of goroutines may call it.
func (t *Tree) Wait() error {
	<-t.done
	return t.err
}

// Stop asks every process of the tree to end, kills those left after grace, and waits for the tree.
// Windows has no way to ask, so there it kills at once. Processes started with Detach are spared.
func (t *Tree) Stop(grace time.Duration) {
	t.whileRunning(func(g *group) { g.stop(grace) })
	<-t.done
}

// Await waits for the tree to end. If ctx ends first, or a limit above zero passes, it stops the tree with grace and
// returns the context's error or ErrTimeout. Wait then tells how the root exited.
func (t *Tree) Await(ctx context.Context, limit, grace time.Duration) error {
	defer t.Stop(grace)
	var late <-chan struct{}
	if limit > 0 {
		timer := backoff.NewTimer(limit)
		defer timer.Stop()
		late = timer.C
	}
	select {
	case <-t.done:
		return nil
	case <-late:
		return ErrTimeout
	case <-ctx.Done():
		return ctx.Err()
	}
}

// KillDescendants kills what Stop would, except the root.
func (t *Tree) KillDescendants() {
	t.whileRunning((*group).killDescendants)
}

func (t *Tree) whileRunning(do func(*group)) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if t.group != nil {
		do(t.group)
	}
}

// Detach starts cmd so that it outlives this process and any tree that this process is part of.
// It gets no window. Its standard streams must be nil or files, and the caller must not call cmd.Wait.
func Detach(cmd *exec.Cmd) (ID, error) {
	cmd.Env = append(cmd.Environ(), markerVar+"="+rand.Text())
	process, err := startDetached(cmd)
	if err != nil {
		return ID{}, err
	}
	id := Identify(process.Pid)
	go func() { _, _ = process.Wait() }() // leaves no zombie
	return id, nil
}
