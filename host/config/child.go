package config

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/natefinch/atomic"

	"bridge/host/sys/atomicfile"
)

// WindowlessName is the copy of the program that the Windows service runs. A plain copy is beside it.
const WindowlessName = "bridge-service.exe"

var commandName = "bridge" + map[string]string{"windows": ".exe"}[runtime.GOOS]

// ChildEnv is the environment for an agent or another child: the process's own, less the bridge's secrets, with
// BRIDGE_HOME and BRIDGE_CHILD=1, and with this executable first on PATH as `bridge`. Nothing comes from .env.
func (c *Config) ChildEnv() []string {
	return c.childEnv(os.Environ(), c.commandDir(), runtime.GOOS == "windows")
}

// ProbeEnv is ChildEnv without `bridge` on PATH, so that making it changes nothing on disk.
func (c *Config) ProbeEnv() []string { return c.childEnv(os.Environ(), "", runtime.GOOS == "windows") }

func (c *Config) childEnv(environ []string, commandDir string, ignoreCase bool) []string {
	var env, path []string
	if commandDir != "" {
		path = append(path, commandDir)
	}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if ignoreCase {
			name = strings.ToUpper(name)
		}
		switch {
		case name == "BRIDGE_HOME", name == "BRIDGE_CHILD", secretName(name), c.holdsToken(value):
		case name == "PATH":
			if value != "" { // An empty entry would mean the current folder.
				path = append(path, value)
			}
		default:
			env = append(env, entry)
		}
	}
	return append(env, "BRIDGE_HOME="+c.Home, "BRIDGE_CHILD=1", "PATH="+strings.Join(path, string(os.PathListSeparator)))
}

func secretName(name string) bool {
	ours := strings.HasPrefix(name, "BRIDGE_") || strings.HasPrefix(name, "TELEGRAM_")
	last := name[strings.LastIndexByte(name, '_')+1:]
	return ours && slices.Contains([]string{"TOKEN", "KEY", "SECRET", "PASSWORD"}, last)
}

// holdsToken looks for the token in use, and for one in .env that the environment overrides.
func (c *Config) holdsToken(value string) bool {
	return slices.ContainsFunc([]string{c.Token, c.file[tokenKey]}, func(token string) bool {
		if _, secret, _ := strings.Cut(token, ":"); len(secret) >= distinctSecret {
			token = secret
		}
		return token != "" && strings.Contains(value, token)
	})
}

// commandDir returns a folder in which `bridge` is this executable. That is Home/bin, so that the executable's
// neighbours shadow nothing; only when Home/bin cannot be written is it the executable's own folder.
func (c *Config) commandDir() string {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return ""
	}
	if filepath.Base(self) == WindowlessName { // shells would not wait for it
		self = filepath.Join(filepath.Dir(self), commandName)
	}
	dir := filepath.Join(c.Home, "bin")
	if c.Home == "" || install(self, filepath.Join(dir, commandName)) != nil {
		return filepath.Dir(self)
	}
	return dir
}

// install makes target a link to self, or a copy where links are refused.
func install(self, target string) error {
	want, err := os.Stat(self)
	if err != nil {
		return err
	}
	if have, err := os.Stat(target); err == nil && have.Size() == want.Size() && have.ModTime().Equal(want.ModTime()) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	fresh := target + "." + rand.Text()
	defer func() { _ = os.Remove(fresh) }() // Only a failure leaves it behind.
	// On Windows a symbolic link needs a privilege that most users lack, and a hard one cannot be deleted while any bridge runs.
	if runtime.GOOS == "windows" || os.Symlink(self, fresh) != nil {
		if err := copyExecutable(self, fresh, want); err != nil {
			return err
		}
	}
	return atomicfile.ReplaceProgram(fresh, target)
}

func copyExecutable(from, to string, info os.FileInfo) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	return errors.Join(atomic.WriteFile(to, source), source.Close(),
		os.Chmod(to, 0o700), os.Chtimes(to, info.ModTime(), info.ModTime()))
}
