// Package scaffold writes files into the user's scripts folder: a start, what an editor needs, and shipped modules.
package scaffold

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bridge/host/script"
	"bridge/lua"
	"bridge/stdlib"
)

// Types is the folder, within the scripts, that Init replaces.
const Types = "types/bridge"

//go:embed all:starter
var starter embed.FS

// Init writes the starter files that are missing and returns their names. It always renews Types.
func Init(dir string) (written []string, err error) {
	for _, name := range []string{".luarc.json", "init.lua", "init_test.lua"} {
		if name == "init_test.lua" && !slices.Contains(written, "init.lua") {
			break // it would fail on other scripts than the starter
		}
		switch err := create(starter, "starter/"+name, filepath.Join(dir, name)); {
		case err == nil:
			written = append(written, name)
		case !errors.Is(err, fs.ErrExist):
			return written, err
		}
	}
	types := filepath.Join(dir, filepath.FromSlash(Types))
	if err := os.RemoveAll(types); err != nil {
		return written, err
	}
	// The Lua half of the API is described by its own source, which is also what "go to definition" should show.
	library, shipped := filepath.Join(types, "stdlib"), filepath.Join(types, "shipped")
	return written, errors.Join(
		copyAll(stdlib.Types, library), copyAll(stdlib.Files, library), copyAll(stdlib.Testing, library), copyAll(lua.Files, shipped))
}

func copyAll(from fs.FS, dir string) error {
	for _, name := range script.Embedded(from) {
		if err := create(from, name, filepath.Join(dir, filepath.FromSlash(name))); err != nil {
			return err
		}
	}
	return nil
}

// create copies a file to a path where there is none.
func create(from fs.FS, name, target string) error {
	text, err := fs.ReadFile(from, name)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Close())
}

// Modules lists the shipped modules, such as "routes.chat".
func Modules() []string {
	names := script.Embedded(lua.Files)
	for i, name := range names {
		names[i] = moduleOf(name)
	}
	return names
}

func moduleOf(name string) string {
	return strings.NewReplacer("/", ".", `\`, ".").Replace(strings.TrimSuffix(name, ".lua"))
}

// ErrUnknown means that no shipped module has a name.
var ErrUnknown = errors.New("there is no such shipped module")

// Eject copies a shipped module, given by its name or path, to where it replaces that module. It never overwrites.
func Eject(dir, module string) (target string, err error) {
	if module = moduleOf(module); !slices.Contains(Modules(), module) {
		return "", ErrUnknown
	}
	name := strings.ReplaceAll(module, ".", "/") + ".lua"
	target = filepath.Join(dir, filepath.FromSlash(name))
	if err = create(lua.Files, name, target); errors.Is(err, fs.ErrExist) {
		err = fmt.Errorf("%s is already there; move it away to get the shipped one", target)
	}
	return target, err
}
