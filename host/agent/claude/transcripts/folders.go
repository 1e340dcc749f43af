package transcripts

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"unicode/utf16"

	"bridge/host/sys/files"
)

var errNoConfigDir = errors.New("cannot tell where Claude Code keeps its transcripts: set CLAUDE_CONFIG_DIR")

// ConfigDir returns Claude Code's config folder in the environment that getenv reads:
// CLAUDE_CONFIG_DIR, or else .claude in the home folder.
func ConfigDir(getenv func(string) string) (string, error) {
	if dir := getenv("CLAUDE_CONFIG_DIR"); dir != "" {
		return dir, nil
	}
	if Home(getenv) == "" {
		return "", errNoConfigDir
	}
	return filepath.Join(Home(getenv), ".claude"), nil
}

// Home returns the home folder in the environment that getenv reads.
func Home(getenv func(string) string) string {
	if runtime.GOOS == "windows" {
		return getenv("USERPROFILE")
	}
	return getenv("HOME")
}

// ConfigDirs returns every config folder whose transcripts count, each once. CLAUDE_CONFIG_DIR may list several with
// commas, as for ccusage. Without it, the folder that some versions of Claude Code kept under ~/.config counts too.
func ConfigDirs(getenv func(string) string) (dirs []string, err error) {
	first, err := ConfigDir(getenv)
	if err != nil {
		return nil, err
	}
	named := []string{first}
	if getenv("CLAUDE_CONFIG_DIR") == "" {
		named = append(named, filepath.Join(cmp.Or(getenv("XDG_CONFIG_HOME"), filepath.Join(Home(getenv), ".config")), "claude"))
	} else if _, err := os.Stat(first); err != nil { // a folder's own name may hold a comma
		named = strings.Split(first, ",")
	}
	var seen []string
	for _, dir := range named {
		if dir = strings.TrimSpace(dir); dir == "" {
			continue
		} else if dir == "~" || strings.HasPrefix(filepath.ToSlash(dir), "~/") {
			dir = filepath.Join(Home(getenv), dir[1:])
		}
		if _, err := os.Stat(filepath.Join(dir, "projects")); err != nil && filepath.Base(dir) == "projects" {
			dir = filepath.Dir(filepath.Clean(dir))
		}
		if projects := filepath.Join(dir, "projects"); !files.Same(projects, seen...) { // the scan reports what cannot be read
			dirs, seen = append(dirs, dir), append(seen, projects)
		}
	}
	return dirs, nil
}

// folderName is the name that Claude Code gives a directory's folder of transcripts. Every UTF-16
// unit but an ASCII letter or digit becomes a dash, and a long name is cut and ends in a hash.
func folderName(dir string) string {
	const maxName = 200
	name := make([]byte, 0, len(dir))
	var hash int32
	for _, unit := range utf16.Encode([]rune(dir)) {
		hash = hash*31 + int32(unit)
		if unit-'0' >= 10 && (unit|0x20)-'a' >= 26 {
			unit = '-'
		}
		name = append(name, byte(unit))
	}
	if len(name) <= maxName {
		return string(name)
	}
	return string(name[:maxName]) + "-" + strconv.FormatInt(max(int64(hash), -int64(hash)), 36)
}

// startDir returns the directory that a folder of transcripts is named after, or "" if cwd is
// not within it. The name alone cannot tell: 日本 and 中国 both become two dashes.
func startDir(folder, cwd string) string {
	for cwd != "" && folderName(cwd) != folder {
		cwd = cwd[:max(0, strings.LastIndexAny(cwd, `/\`))]
	}
	return cwd
}

// projectOf names a transcript's project by its directory, or failing that by its folder.
func projectOf(folder string, origins []origin) string {
	for _, o := range origins {
		if dir := startDir(folder, o.Dir); dir != "" {
			return dir
		}
	}
	return folder
}
