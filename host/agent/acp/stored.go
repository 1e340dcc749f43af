package acp

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"bridge/host/sys/files"
)

// Stored implements agent.Portable. Nothing says where a declared agent keeps its sessions, so that names all of its homes
// but their caches and the copies of its login.
func (e Engine) Stored(sessions []string) (dir string, names []string) {
	dir, copies := e.folder("homes"), map[string][]string{}
	for _, id := range sessions {
		key, _ := splitID(id)
		if home, last := e.Name()+"-"+key, e.journal(id).last; last.Session != "" { // only that tells which files are the login
			copies[home] = append(copies[home], last.Copies...)
		}
	}
	for home, logins := range copies {
		_ = fs.WalkDir(os.DirFS(filepath.Join(dir, home)), ".", func(name string, entry fs.DirEntry, err error) error { // retention may have taken it
			switch kept := presets[e.Name()].stored; {
			case err != nil:
			case entry.IsDir() && slices.Contains([]string{".cache", ".npm", "node_modules"}, entry.Name()):
				return fs.SkipDir
			case entry.Type().IsRegular() && !slices.Contains(logins, name) && (kept == nil || kept.MatchString(name)):
				names = append(names, path.Join(home, name))
			}
			return nil
		})
	}
	return dir, names
}

// Prune implements agent.Pruned. The folders are those of every ACP agent, so only the first preset prunes them.
func (e Engine) Prune(before time.Time) (err error) {
	if e.Name() != Presets()[0] || !files.IsDir(e.folder("")) {
		return nil
	}
	root, err := os.OpenRoot(e.folder("")) // an agent may have left links in its home
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	patterns := []string{"turns/*", "homes/*"}
	for name, p := range presets {
		patterns = append(patterns, "homes/"+name+"-*/"+p.transcripts)
	}
	for _, pattern := range patterns {
		names, _ := fs.Glob(root.FS(), pattern) // the patterns are valid
		for _, name := range names {
			if info, gone := root.Lstat(name); gone == nil && info.ModTime().Before(before) && !throughLink(root, name) {
				err = errors.Join(err, root.RemoveAll(name))
			}
		}
	}
	return err
}

// throughLink reports whether the way to a name has a link, which could lead into another home.
func throughLink(root *os.Root, name string) bool {
	dir := filepath.Join(files.RealPath(root.Name()), filepath.Dir(name))
	return files.RealPath(dir) != dir
}
