package service

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"bridge/host/sys/proc"
)

// CheckFlag has `bridge run` only say whether it could use this home.
const CheckFlag = "check"

// Program is the file that this process was started from, which an upgrade replaces.
type Program struct {
	path    string
	copies  stateDir    // for the Windows task, which runs a copy from there
	running fs.FileInfo // nil if that copy is out of date already
	tried   fs.FileInfo
	fit     bool // whether that one works
}

// ThisProgram notes what the file is now.
func ThisProgram() *Program {
	p := &Program{}
	p.path, _ = lastingExecutable(nil) // without a path nothing is ever seen to change
	if p.copies = taskFolder(); p.copies != "" {
		p.path = p.copies.settings().Executable
	}
	if p.copies == "" || !copiesOutdated(p.path, p.copies) {
		p.running, _ = os.Stat(p.path)
	}
	return p
}

// taskFolder returns the folder of the Windows task's copy, if this process is that.
func taskFolder() stateDir {
	if self, err := os.Executable(); err == nil && filepath.Base(self) == windowlessName {
		return stateDir(filepath.Dir(self))
	}
	return ""
}

// Replaced reports whether another program is in its place, and can take over. It gives the error of one that cannot,
// such as half a download or a release too old for the database, only once.
func (p *Program) Replaced(ctx context.Context) (bool, error) {
	now, err := os.Stat(p.path)
	if err != nil || sameProgram(now, p.running) {
		return false, nil
	} else if sameProgram(now, p.tried) && now.ModTime().Equal(p.tried.ModTime()) && now.Mode() == p.tried.Mode() {
		return p.fit, nil
	}
	out, err := proc.Run(ctx, proc.Spec{Args: []string{p.path, "run", "--" + CheckFlag}, Timeout: time.Minute})
	if err == nil && out.Code != 0 {
		err = fmt.Errorf("%s exited with %d: %.500s", p.path, out.Code, strings.TrimSpace(out.Stderr))
	}
	p.tried, p.fit = now, err == nil
	return p.fit, err
}

// sameProgram goes by the time only on Windows, since `go install` touches a file that it has no need to build.
func sameProgram(a, b fs.FileInfo) bool {
	return b != nil && os.SameFile(a, b) && a.Size() == b.Size() && (runtime.GOOS != "windows" || a.ModTime().Equal(b.ModTime()))
}

// Become runs the new program in place of this one, with the same arguments. It returns only if that fails.
func (p *Program) Become() error {
	if runtime.GOOS != "windows" {
		return fmt.Errorf("cannot start the new %s: %w", p.path, syscall.Exec(p.path, os.Args, os.Environ()))
	}
	// Windows cannot do that. This process stays, so that a terminal or the task still has something to wait for.
	cmd := exec.Command(p.path, os.Args[1:]...)
	if p.copies == "" {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	} else if err := copyPrograms(p.path, p.copies); err != nil {
		return err
	} else {
		cmd = exec.Command(p.copies.path(windowlessName), os.Args[1:]...)
	}
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err == nil || exited {
		os.Exit(cmd.ProcessState.ExitCode())
	}
	return fmt.Errorf("cannot start the new %s: %w", p.path, err)
}
