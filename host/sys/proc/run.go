package proc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// defaultMaxOutput is how many bytes Run keeps of each stream unless told otherwise.
const defaultMaxOutput = 16 << 20

// runGrace lets a cancelled program such as git remove its lock files.
const runGrace = time.Second

// ErrTimeout means that a program ran longer than its limit and was ended.
var ErrTimeout = errors.New("timed out")

// Spec describes a program for Run.
type Spec struct {
	Args      []string      // the program and its arguments; never a shell line
	Dir       string        // empty: ours
	Env       []string      // the whole environment; nil: ours
	Stdin     string        // empty: no input
	Stdout    io.Writer     // nil: the Result has it
	Timeout   time.Duration // zero: none
	MaxOutput int           // bytes kept of each stream; zero: 16 MiB
}

// Result is what a program left behind.
type Result struct {
	Code      int    `json:"code" doc:"The exit code, or -1 if a signal ended the program."`
	Stdout    string `json:"stdout" doc:"The standard output."`
	Stderr    string `json:"stderr" doc:"The standard error."`
	Truncated bool   `json:"truncated" doc:"Whether output past the limit was dropped."`
}

// Command returns a command for args[0] as LookPath finds it on env's PATH, set to run in dir with env.
// A relative path to the program starts from dir.
func Command(args []string, dir string, env []string) (*exec.Cmd, error) {
	if len(args) == 0 || args[0] == "" {
		return nil, errors.New("no program to run: the argument list is empty")
	}
	name := args[0]
	if dir != "" && hasFolder(name) && !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	path, err := LookPath(name, env)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(path, args[1:]...)
	cmd.Dir, cmd.Env = dir, env
	return cmd, nil
}

// Run runs a program to its end. A non-zero exit is a Result, not an error. On a timeout or a cancelled
// context the whole tree is ended, and the output so far comes with ErrTimeout or the context's error.
// What a program that exits by itself leaves in the background, such as a tmux server, keeps running.
func Run(ctx context.Context, spec Spec) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	cmd, err := Command(spec.Args, spec.Dir, spec.Env)
	if err != nil {
		return Result{}, err
	}
	limit := cmp.Or(max(spec.MaxOutput, 0), defaultMaxOutput)
	stdout, stderr := &capped{limit: limit}, &capped{limit: limit}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	if spec.Stdout != nil {
		cmd.Stdout = spec.Stdout
	}
	if spec.Stdin != "" {
		cmd.Stdin = strings.NewReader(spec.Stdin)
	}
	tree, err := start(cmd, nil, false)
	if err != nil {
		return Result{}, err
	}
	err = tree.Await(ctx, spec.Timeout, runGrace)
	if errors.Is(err, ErrTimeout) {
		err = fmt.Errorf("%s %w after %s", spec.Args[0], err, spec.Timeout)
	} else if _, exited := errors.AsType[*exec.ExitError](tree.Wait()); err == nil && !exited {
		err = tree.Wait()
	}
	return Result{
		Code:      cmd.ProcessState.ExitCode(),
		Stdout:    stdout.text.String(),
		Stderr:    stderr.text.String(),
		Truncated: stdout.dropped || stderr.dropped,
	}, err
}

// capped keeps the first bytes written to it and accepts the rest, so that the program never blocks.
type capped struct {
	text    strings.Builder
	limit   int
	dropped bool
}

func (c *capped) Write(p []byte) (int, error) {
	keep := min(len(p), c.limit-c.text.Len())
	c.text.Write(p[:keep])
	c.dropped = c.dropped || keep < len(p)
	return len(p), nil
}
