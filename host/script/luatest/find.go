package luatest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"bridge/host/script"
	"bridge/lua"
	"bridge/stdlib"
)

// testFile is a file of tests.
type testFile struct {
	Label   string // its name in reports
	Scripts string // the folder of scripts that it tests, or "" for the shipped ones alone
	folder  fs.FS
	name    string
}

// shippedTests lists the tests that are built in.
func shippedTests() ([]testFile, error) {
	library, err := walk(stdlib.Files, "stdlib")
	behaviour, err2 := walk(lua.Files, "shipped")
	return append(library, behaviour...), errors.Join(err, err2)
}

// findTests lists the tests in a file or folder. They test the folder scripts, unless they lie outside it and beside or
// below an init.lua of their own.
func findTests(root, scripts string) ([]testFile, error) {
	info, err := os.Stat(root)
	if err != nil {
		return nil, fmt.Errorf("cannot read the tests: %w", err)
	}
	files := []testFile{{Label: root, folder: os.DirFS(filepath.Dir(root)), name: filepath.Base(root)}}
	if info.IsDir() {
		if files, err = walk(os.DirFS(root), filepath.ToSlash(root)); err != nil {
			return nil, fmt.Errorf("cannot read the tests in %s: %w", root, err)
		}
	} else if !script.IsTest(root) {
		return nil, fmt.Errorf("%s holds no tests: their files are named *_test.lua", root)
	}
	for i := range files {
		files[i].Scripts = scriptsFor(files[i].Label, scripts)
	}
	return files, nil
}

func walk(folder fs.FS, label string) (files []testFile, err error) {
	err = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name != "." && strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir() && script.IsTest(name):
			files = append(files, testFile{Label: path.Join(label, name), folder: folder, name: name})
		}
		return nil
	})
	return files, err
}

func scriptsFor(file, scripts string) string {
	dir, err := filepath.Abs(file)
	found := ""
	for err == nil && filepath.Dir(dir) != dir {
		if dir = filepath.Dir(dir); dir == scripts {
			return scripts
		}
		if _, err := os.Stat(filepath.Join(dir, "init.lua")); err == nil && found == "" {
			found = dir
		}
	}
	return cmp.Or(found, scripts)
}
