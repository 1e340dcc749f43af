package claude

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Stored implements agent.Portable. Their folders are named after working folders, but need not follow a move:
// Claude Code looks in all of them for a session to resume.
func (e Engine) Stored(sessions []string) (dir string, names []string) {
	dir = filepath.Join(configDir(e.Env), "projects")
	names, _ = fs.Glob(os.DirFS(dir), "*/*") // the pattern is valid
	return dir, slices.DeleteFunc(names, func(name string) bool {
		return !slices.Contains(sessions, strings.TrimSuffix(path.Base(name), ".jsonl"))
	})
}
