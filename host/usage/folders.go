package usage

import (
	"errors"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"unicode/utf16"
)

var errNoConfigDir = errors.New("cannot tell where Claude Code keeps its transcripts: set CLAUDE_CONFIG_DIR")

// ConfigDir returns Claude Code's config folder in the environment that getenv reads:
// CLAUDE_CONFIG_DIR, or else .claude in the home folder.
func ConfigDir(getenv func(string) string) (string, error) {
	if dir := getenv("CLAUDE_CONFIG_DIR"); dir != "" {
		return dir, nil
	}
	home := getenv("HOME")
	if runtime.GOOS == "windows" {
		home = getenv("USERPROFILE")
	}
	if home == "" {
		return "", errNoConfigDir
	}
	return filepath.Join(home, ".claude"), nil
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
		if dir := startDir(folder, o.cwd); dir != "" {
			return dir
		}
	}
	return folder
}
