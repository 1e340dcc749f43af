// Package project finds projects by name. A project is a folder directly under one of the roots, or a repository
// directly in such a folder.
//
// Every call reads the roots afresh. A name is only compared with what was read and never joined to a path, so no
// name can reach outside the roots.
package project

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bridge/host/sys/fault"
	"bridge/host/sys/files"

	"golang.org/x/text/unicode/norm"
)

// ErrNoRoots means that no root is configured.
var ErrNoRoots = fault.New("no_roots", "no project roots: set BRIDGE_PROJECT_ROOTS to the folder that holds your projects")

// Project is one folder under a root.
type Project struct {
	Name string `json:"name" doc:"A name that resolves exactly: the folder's, or org/api for a nested repository. It starts with root/ if two roots have it, and on another computer with that one's name."`
	Path string `json:"path" at:"folder" doc:"The absolute path, with links resolved."`
}

type entry struct {
	Project
	folder string // its path from the root
	label  string // the end of the root's path, long enough to tell it from the other roots
	key    string // folder, folded
}

// List returns the projects sorted by folder name. Hidden folders and links that lead out of the roots are left out.
// So is a root that cannot be read, such as an unplugged disk, unless that leaves none. others are those of
// other computers, each under the name that it has there.
func List(roots []string, others ...Project) ([]Project, error) {
	entries, err := scan(roots, others)
	return projects(entries), err
}

func projects(entries []entry) []Project {
	list := make([]Project, len(entries))
	for i, e := range entries {
		list[i] = e.Project
	}
	return list
}

func scan(roots []string, others []Project) (entries []entry, err error) {
	listings, err := readRoots(roots)
	dirs := slices.Collect(maps.Keys(listings))
	labels := map[string][]string{} // of the roots that have a folder, by its key
	for root, items := range listings {
		label := label(root, dirs)
		for _, item := range items {
			if path, ok := folderPath(root, item, dirs); ok {
				for _, nested := range append(repositoriesIn(path), "") {
					folder := strings.TrimSuffix(item.Name()+"/"+nested, "/")
					e := entry{Project{folder, filepath.Join(path, nested)}, folder, label, fold(folder)}
					entries, labels[e.key] = append(entries, e), append(labels[e.key], label)
				}
			}
		}
	}
	for i, e := range entries {
		first, rest, _ := strings.Cut(e.key, "/") // a nested one may be spelt as another's root/folder
		if slices.ContainsFunc(labels[e.key], func(other string) bool { return other != e.label }) ||
			slices.ContainsFunc(labels[rest], func(label string) bool { return fold(label) == first }) {
			entries[i].Name = e.qualified()
		}
	}
	for _, p := range others {
		e := entry{p, p.Name, files.Computer(p.Path), fold(p.Name)}
		e.Name = e.qualified()
		entries, err = append(entries, e), nil
	}
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(strings.Compare(a.key, b.key), strings.Compare(a.label, b.label), strings.Compare(a.folder, b.folder))
	})
	return entries, err
}

// readRoots returns the content of each readable root, by its real path.
func readRoots(roots []string) (map[string][]fs.DirEntry, error) {
	listings := map[string][]fs.DirEntry{}
	var failures error
	for _, root := range roots {
		if root == "" { // as in "a::b"; it must not mean the working directory
			continue
		}
		dir, absErr := filepath.Abs(root)
		items, err := os.ReadDir(dir)
		if err = cmp.Or(absErr, err); err == nil {
			listings[files.RealPath(dir)] = items
		}
		failures = errors.Join(failures, err)
	}
	switch {
	case len(listings) > 0:
		return listings, nil
	case failures != nil:
		return nil, fmt.Errorf("no project root can be read, check BRIDGE_PROJECT_ROOTS: %w", failures)
	}
	return nil, ErrNoRoots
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
	return path, err == nil && files.IsDir(path) && slices.ContainsFunc(roots, func(root string) bool {
		return files.Within(root, path) && !files.Within(path, root)
	})
}

// repositoriesIn names the repositories directly in dir. Its own submodules and worktrees are parts of it, and not among them.
func repositoriesIn(dir string) (names []string) {
	items, _ := os.ReadDir(dir) // it is a project all the same
	isRepository := slices.ContainsFunc(items, func(item fs.DirEntry) bool { return item.Name() == ".git" })
	for _, item := range items {
		if item.IsDir() && !strings.HasPrefix(item.Name(), ".") {
			if git, err := os.Lstat(filepath.Join(dir, item.Name(), ".git")); err == nil && (git.IsDir() || !isRepository) {
				names = append(names, item.Name())
			}
		}
	}
	return names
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

func (e entry) qualified() string { return e.label + "/" + e.folder }

// fold removes differences of case, Unicode normal form and surrounding space. Going by way of capitals unites
// letters with two small forms, such as σ and ς, at a fraction of the cost of full case folding.
func fold(s string) string {
	s = strings.ToLower(strings.ToUpper(norm.NFC.String(strings.TrimSpace(s))))
	return norm.NFC.String(strings.ReplaceAll(s, "ß", "ss"))
}
