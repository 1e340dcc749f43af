// Package handout gets files of this computer ready for a chat, and keeps secrets out of them.
package handout

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"bridge/host/config"
	"bridge/host/sys/secret"
)

// Guard knows what never leaves the computer: secret files, and the bridge's private parts under any name or link.
type Guard struct{ private []fs.FileInfo }

// NewGuard looks at the private parts as they are now, so make one for each request.
func NewGuard(paths config.Paths) (g Guard) {
	for _, path := range []string{paths.Env, paths.Env + ".txt", paths.Lua, paths.State, paths.Logs} {
		if info, err := os.Stat(path); err == nil {
			g.private = append(g.private, info)
		}
	}
	return g
}

// Refuses reports whether path, or resolved, which is path without its links, is a secret or lies in one.
func (g Guard) Refuses(path, resolved string) bool {
	for at := resolved; at != filepath.Dir(at); at = filepath.Dir(at) {
		if info, err := os.Stat(at); err == nil && g.IsPrivate(info) {
			return true
		}
	}
	return secret.Is(path) || resolved != path && secret.Is(resolved)
}

// IsPrivate reports whether a file or folder is itself one of the bridge's private parts.
func (g Guard) IsPrivate(info fs.FileInfo) bool {
	return slices.ContainsFunc(g.private, func(private fs.FileInfo) bool { return os.SameFile(info, private) })
}
