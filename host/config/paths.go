package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"bridge/host/sys/proc"
)

// Paths are the absolute places of the bridge's own files.
type Paths struct {
	Home       string
	Env        string // the .env file
	Lua        string
	Workspace  string
	State      string
	Logs       string
	Media      string
	Directives string // the directives.md file, which Load moves to BRIDGE_DIRECTIVES_FILE
}

// Locate returns the paths under $BRIDGE_HOME, or ~/.bridge. It touches no disk.
func Locate() (Paths, error) {
	home, err := ExpandHome(cmp.Or(fromEnvironment("BRIDGE_HOME"), "~/.bridge"))
	if err == nil {
		home, err = filepath.Abs(home)
	}
	if err != nil {
		return Paths{}, fmt.Errorf("%w: BRIDGE_HOME %w", ErrInvalid, err)
	}
	return PathsIn(home), nil
}

// PathsIn returns the paths of a home folder.
func PathsIn(home string) Paths {
	in := func(name string) string { return filepath.Join(home, name) }
	return Paths{
		Home: home, Env: in(".env"), Lua: in("lua"), Workspace: in("workspace"),
		State: in("state"), Logs: in("logs"), Media: in("media"), Directives: in("directives.md"),
	}
}

// Worktrees is the folder that holds the builds' worktrees. Agents are denied the state folder, so it lies beside that.
func (p Paths) Worktrees() string { return filepath.Join(p.Home, "worktrees") }

// Users holds a folder for each other allowed user.
func (p Paths) Users() string { return filepath.Join(p.Home, "users") }

// Create makes the folders, and makes them and .env private to the user. A .env.txt that stands in for .env takes
// that name, because it is the name that agents are kept from reading.
func (p Paths) Create() error {
	for _, dir := range []string{p.Home, p.Lua, p.Workspace, p.State, p.Logs, p.Media} {
		if err := makePrivateDir(dir); err != nil {
			return err
		}
	}
	return p.protectEnv()
}

func makePrivateDir(dir string) error {
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		err = proc.MakePrivate(dir)
	}
	if err != nil {
		return fmt.Errorf("cannot make a private folder (BRIDGE_HOME must be a place that you own): %w", err)
	}
	return nil
}

// ExpandHome replaces the ways that people write their home folder at the start of a path. Its errors continue a
// sentence that starts with the setting's name.
func ExpandHome(path string) (string, error) {
	end := strings.IndexAny(path+"/", `/\`)
	switch first := strings.ToUpper(path[:end]); {
	case first == "~", first == "$HOME", first == "${HOME}", first == "%USERPROFILE%", first == "$ENV:USERPROFILE":
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("needs your home folder, but %w; give a full path", err)
		}
		return filepath.Join(home, strings.ReplaceAll(path[end:], `\`, "/")), nil
	case strings.IndexAny(first, "$%") == 0:
		return "", errors.New("starts with a variable, and variables are not expanded; give a full path or start with ~")
	case runtime.GOOS != "windows" && len(first) == 2 && first[1] == ':':
		return "", errors.New("is a Windows path, and this system is not Windows; give a path that starts with / or ~")
	}
	return path, nil
}
