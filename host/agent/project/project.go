// Package project finds projects by name. A project is a folder directly under one of the roots.
//
// Every call reads the roots afresh. A name is only compared with what was read and never joined to a path, so no
// name can reach outside the roots.
package project

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bridge/host/sys/fault"

	"golang.org/x/text/unicode/norm"
)

// ErrNoRoots means that no root is configured.
var ErrNoRoots = fault.New("no_roots", "no project roots: set BRIDGE_PROJECT_ROOTS to the folder that holds your projects")

// Project is one folder under a root.
type Project struct {
	Name string `json:"name" doc:"A name that resolves exactly: the folder's, or root/folder if two roots have it."`
	Path string `json:"path" doc:"The absolute path, with links resolved."`
}

type entry struct {
	Project
	folder string
	label  string // the end of the root's path, long enough to tell it from the other roots
	key    string // folder, folded
}

// List returns the projects sorted by folder name. Hidden folders and links that lead out of the roots are left out.
// So is a root that cannot be read, such as an unplugged disk, unless that leaves none.
func List(roots []string) ([]Project, error) {
	entries, err := scan(roots)
	return projects(entries), err
}

func projects(entries []entry) []Project {
	list := make([]Project, len(entries))
	for i, e := range entries {
		list[i] = e.Project
	}
	return list
}

func scan(roots []string) ([]entry, error) {
	dirs, listings, err := readRoots(roots)
	if err != nil {
		return nil, err
	}
	var entries []entry
	for i, root := range dirs {
		label := label(root, dirs)
		entries = slices.Grow(entries, len(listings[i]))
		for _, item := range listings[i] {
			if path, ok := folderPath(root, item, dirs); ok {
				name := item.Name()
				entries = append(entries, entry{Project{name, path}, name, label, fold(name)})
			}
		}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if order := strings.Compare(a.key, b.key); order != 0 {
			return order
		}
		return cmp.Or(strings.Compare(a.label, b.label), strings.Compare(a.folder, b.folder))
	})
	qualify(entries)
	return entries, nil
}

// readRoots returns the real path and the content of each distinct readable root.
func readRoots(roots []string) (dirs []string, listings [][]fs.DirEntry, err error) {
	var failures []error
	for _, root := range roots {
		if root == "" { // as in "a::b"; it must not mean the working directory
			continue
		}
		dir, items, err := readRoot(root)
		if err != nil {
			failures = append(failures, err)
		} else if !slices.Contains(dirs, dir) {
			dirs, listings = append(dirs, dir), append(listings, items)
		}
	}
	switch {
	case len(dirs) > 0:
		return dirs, listings, nil
	case len(failures) > 0:
		return nil, nil, fmt.Errorf("no project root can be read, check BRIDGE_PROJECT_ROOTS: %w", errors.Join(failures...))
	}
	return nil, nil, ErrNoRoots
}

func readRoot(root string) (dir string, items []fs.DirEntry, err error) {
	if dir, err = filepath.Abs(root); err != nil {
		return "", nil, err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return "", nil, err
	}
	items, err = os.ReadDir(dir)
	return dir, items, err
}

// folderPath returns where an item of root leads, and whether that is a project.
func folderPath(root string, item fs.DirEntry, roots []string) (string, bool) {
	if strings.HasPrefix(item.Name(), ".") {
		return "", false
	}
	path := filepath.Join(root, item.Name())
	if item.Type()&fs.ModeSymlink == 0 {
		return path, item.IsDir()
	}
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", false
	}
	info, err := os.Stat(path)
	return path, err == nil && info.IsDir() && slices.ContainsFunc(roots, func(root string) bool {
		rel, err := filepath.Rel(root, path)
		return err == nil && rel != "." && filepath.IsLocal(rel)
	})
}

// label returns the fewest last elements of root that no other root ends with.
func label(root string, roots []string) string {
	parts := strings.Split(filepath.ToSlash(root), "/")
	for i := len(parts) - 1; i > 0; i-- {
		tail := strings.Join(parts[i:], "/")
		if !slices.ContainsFunc(roots, func(other string) bool {
			return other != root && strings.HasSuffix(fold(filepath.ToSlash(other)), "/"+fold(tail))
		}) {
			return tail
		}
	}
	return filepath.ToSlash(root)
}

// qualify puts the root before each name that occurs under several roots. The entries are sorted.
func qualify(entries []entry) {
	for start, end := 0, 0; start < len(entries); start = end {
		for end < len(entries) && entries[end].key == entries[start].key {
			end++
		}
		if entries[start].label != entries[end-1].label {
			for i := start; i < end; i++ {
				entries[i].Name = entries[i].qualified()
			}
		}
	}
}

func (e entry) qualified() string { return e.label + "/" + e.folder }

// fold removes differences of case, Unicode normal form and surrounding space. Going by way of capitals unites
// letters with two small forms, such as σ and ς, at a fraction of the cost of full case folding.
func fold(s string) string {
	s = strings.ToLower(strings.ToUpper(norm.NFC.String(strings.TrimSpace(s))))
	return norm.NFC.String(strings.ReplaceAll(s, "ß", "ss"))
}
