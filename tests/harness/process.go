package harness

import (
	"bytes"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// Process is a command that was started. It is killed when the test ends.
type Process struct {
	Cmd            *exec.Cmd
	t              testing.TB
	stdout, stderr Output
	exited         chan struct{}
}

// Result is how a command ended.
type Result struct {
	Code           int
	Stdout, Stderr string
}

// Spawn starts a command, keeping the output that it does not already send elsewhere.
func (w *World) Spawn(cmd *exec.Cmd) *Process {
	w.T.Helper()
	p := &Process{Cmd: cmd, t: w.T, exited: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &p.stderr
	}
	cmd.WaitDelay = 5 * time.Second
	w.Must(cmd.Start())
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // the exit code says it
	}()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.all = append(w.all, p)
	return p
}

// Wait waits for the command to end.
func (p *Process) Wait() Result {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(Patience):
		p.Kill()
		p.t.Fatalf("%v did not end\n%s%s", p.Cmd.Args, p.Stdout(), p.Stderr())
	}
	return Result{Code: p.Cmd.ProcessState.ExitCode(), Stdout: p.Stdout(), Stderr: p.Stderr()}
}

// Kill ends the command at once, if it is still running.
func (p *Process) Kill() {
	_ = p.Cmd.Process.Kill()
	<-p.exited
}

// Exited reports whether the command has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Stdout returns the output so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr returns the error output so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Command prepares a `bridge` command.
func (w *World) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(w.Binary, args...)
	cmd.Env, cmd.Dir = slices.Clone(w.Env), w.Model.Home
	return cmd
}

// CLI runs a `bridge` command to its end.
func (w *World) CLI(args ...string) Result {
	w.T.Helper()
	return w.Spawn(w.Command(args...)).Wait()
}

// Output is a buffer that can be read while it is written.
type Output struct {
	mu   sync.Mutex
	data bytes.Buffer
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.data.Write(p)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.data.String()
}

// Running reports whether the process whose id is written in text is alive, and not merely waiting to be reaped.
func Running(text string) bool {
	pid, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil {
		return false
	}
	status, err := (&process.Process{Pid: int32(pid)}).Status()
	return err == nil && !slices.Contains(status, process.Zombie)
}
