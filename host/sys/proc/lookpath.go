package proc

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// LookPath returns the absolute path of a program, searching the PATH of env, or ours if env is nil or has none.
// Relative folders on PATH are skipped. The error for a missing program matches exec.ErrNotFound.
//
// On Windows, npm's claude.cmd resolves to the executable that it wraps. Other .cmd and .bat files are
// refused, because cmd.exe would read their arguments as commands.
func LookPath(name string, env []string) (string, error) {
	candidates := []string{name}
	if !hasFolder(name) {
		candidates = nil
		path, set := LookupEnv(env, "PATH")
		if !set {
			path = os.Getenv("PATH")
		}
		for _, dir := range filepath.SplitList(path) {
			if filepath.IsAbs(dir) {
				candidates = append(candidates, filepath.Join(dir, name))
			}
		}
	}
	failure := error(&exec.Error{Name: name, Err: exec.ErrNotFound})
	for _, candidate := range candidates {
		path, err := filepath.Abs(candidate)
		if err == nil {
			path, err = exec.LookPath(path)
		}
		if err != nil {
			if hasFolder(name) {
				failure = notFound{err}
			}
			continue
		}
		if runtime.GOOS != "windows" {
			return path, nil
		}
		if path, failure = unwrapShim(path); failure == nil {
			return path, nil
		}
	}
	return "", failure
}

// notFound is an exec.ErrNotFound with a more exact text.
type notFound struct{ error }

func (notFound) Is(target error) bool { return target == exec.ErrNotFound }

func hasFolder(name string) bool { return filepath.Base(name) != name }

// LookupEnv is os.LookupEnv for a list of NAME=value entries, of which the last counts.
func LookupEnv(env []string, name string) (string, bool) {
	for _, entry := range slices.Backward(env) {
		key, value, _ := strings.Cut(entry, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value, true
		}
	}
	return "", false
}

// Getenv is os.Getenv for such a list.
func Getenv(env []string, name string) string {
	value, _ := LookupEnv(env, name)
	return value
}

// Without returns a copy of such a list, less the variables whose names drop picks.
func Without(env []string, drop func(name string) bool) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return drop(name)
	})
}

// unwrapShim returns the executable to run in place of a Windows batch file.
func unwrapShim(path string) (string, error) {
	if ext := strings.ToLower(filepath.Ext(path)); ext != ".cmd" && ext != ".bat" {
		return path, nil
	}
	if strings.EqualFold(filepath.Base(path), "claude.cmd") {
		// A global install keeps the shim beside node_modules, a project's keeps it in node_modules\.bin.
		for _, modules := range []string{"node_modules", ".."} {
			exe := filepath.Join(filepath.Dir(path), modules, "@anthropic-ai", "claude-code", "bin", "claude.exe")
			if _, err := os.Stat(exe); err == nil {
				return exe, nil
			}
		}
	}
	return "", notFound{fmt.Errorf("%s is a batch file, whose arguments cmd.exe would run as commands: "+
		"give the path of the .exe that it starts, or install the program's native build", path)}
}

// Only returns the entries of env whose names match any of the patterns, which are path.Match's. Names
// match in any case, as on Windows and for the proxies.
func Only(env, patterns []string) []string {
	return Without(env, func(name string) bool {
		return !slices.ContainsFunc(patterns, func(pattern string) bool {
			matched, _ := path.Match(strings.ToUpper(pattern), strings.ToUpper(name)) // a broken pattern matches nothing
			return matched
		})
	})
}
