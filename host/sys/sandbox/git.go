package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bridge/host/sys/files"
	"bridge/host/sys/proc"
)

var (
	secretSetting = lazy(`(?im)^[^=\n]*(token|passw|secret|extraheader|apikey|_auth|\bkey\b)[\w-]*[ \t]*=.*$`)
	modulePath    = lazy(`(?m)^\s*path\s*=\s*(.*\S)`)
	hooksPath     = lazy(`(?im)^[ \t]*hookspath[ \t]*=[ \t]*"?([^"\r\n]+)`)
	excludesFile  = lazy(`(?im)^[ \t]*excludesfile[ \t]*=[ \t]*"?([^"\r\n]+)`)
)

// HoldsLogin reports whether a configuration file of git or npm has a password or token in it.
func HoldsLogin(file string) bool {
	text := readConfig(file)
	return text != withoutLogins(text)
}

// Logins returns the configuration files that have one, of a repository's folder and of its submodules.
func Logins(gitDir string) (configs []string) {
	for _, pattern := range []string{"config", "modules/*/config", "modules/*/*/config", "modules/*/*/*/config"} {
		names, _ := fs.Glob(os.DirFS(gitDir), pattern) // the patterns are valid
		for _, name := range names {
			if config := filepath.Join(gitDir, name); HoldsLogin(config) {
				configs = append(configs, config)
			}
		}
	}
	return configs
}

func withoutLogins(config string) string {
	return secretSetting().ReplaceAllString(login().ReplaceAllString(config, "$1"), "")
}

func readConfig(file string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() { // reading a pipe would never end
		return ""
	}
	text, _ := files.ReadText(file, 1<<20) // git does without it too
	return text
}

// Repository says where git keeps what belongs to a checkout.
type Repository struct {
	Top    string
	Own    string // its index and HEAD
	Shared string // its objects and refs: the same folder, except for a linked worktree
}

// FindRepository returns the repository whose checkout is top, or false.
func FindRepository(top string) (Repository, bool) {
	r := Repository{Top: top, Own: filepath.Join(top, ".git")}
	if pointer, ok := strings.CutPrefix(strings.TrimSpace(readConfig(r.Own)), "gitdir: "); ok {
		r.Own = files.Resolve(top, pointer)
	}
	r.Own = files.RealPath(r.Own)
	r.Shared = files.RealPath(files.Resolve(r.Own, strings.TrimSpace(readConfig(filepath.Join(r.Own, "commondir")))))
	return r, files.Exists(filepath.Join(r.Own, "HEAD"))
}

// Submodules returns the folders of the repository's submodules.
func (r Repository) Submodules() (dirs []string) {
	for _, match := range modulePath().FindAllStringSubmatch(readConfig(filepath.Join(r.Top, ".gitmodules")), -1) {
		if dir := filepath.Join(r.Top, match[1]); filepath.IsLocal(match[1]) && files.IsDir(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// Hooks returns where git's hooks lie among the checkout's own files: a folder that its configuration names, and what
// links in its folder of hooks lead to.
func (r Repository) Hooks() (paths []string) {
	dir := filepath.Join(r.Shared, "hooks")
	for _, match := range hooksPath().FindAllStringSubmatch(readConfig(filepath.Join(r.Shared, "config")), -1) {
		dir = files.Resolve(r.Top, strings.TrimSpace(match[1]))
	}
	paths = append(paths, files.RealPath(dir))
	entries, _ := os.ReadDir(dir) // a repository may have none
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink != 0 {
			paths = append(paths, files.RealPath(filepath.Join(dir, entry.Name())))
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		return path == r.Top || !files.Within(r.Top, path) || files.Within(r.Shared, path) || !files.Exists(path)
	})
}

// GitScript returns shell lines that give git the owner's configuration less its logins, and have it ignore some more
// patterns. It writes their files to dir.
func GitScript(env []string, dir string, ignored []string) (string, error) {
	home := proc.Getenv(env, "HOME")
	folder := filepath.Join(cmp.Or(proc.Getenv(env, "XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	config := withoutLogins(readConfig(filepath.Join(folder, "config")) + "\n" + readConfig(filepath.Join(home, ".gitconfig")))
	theirs := filepath.Join(folder, "ignore")
	if match := excludesFile().FindStringSubmatch(config); match != nil {
		theirs = files.Resolve(home, strings.TrimPrefix(strings.TrimSpace(match[1]), "~/"))
	}
	ours, ignore := filepath.Join(dir, "gitconfig"), filepath.Join(dir, "gitignore")
	// A project's tests may commit to repositories of their own, with no key at hand.
	config += fmt.Sprintf("\n[core]\nexcludesFile = %q\n[commit]\ngpgSign = false\n[tag]\ngpgSign = false\n", ignore)
	return Export("GIT_CONFIG_GLOBAL", ours),
		errors.Join(files.Write(ours, []byte(config)), files.Write(ignore, []byte(readConfig(theirs)+"\n"+strings.Join(ignored, "\n")+"\n")))
}

// gitFunction stands in for git in the checkout. A hidden file that is tracked would show as changed, and make
// `git diff` fail, so git gets a copy of the index that tells it to leave those alone.
const gitFunction = `git() (
  while [ "$1" = -C ]; do cd "$2" || exit; shift 2; done
  top=$(pwd -P); until [ -e "$top/.git" ] || [ -z "$top" ]; do top=${top%%/*}; done
  case $top:$1 in *:init | *:clone) ;; %s:*)
    %s
    export GIT_INDEX_FILE="$(mktemp "$TMPDIR/index.XXXXXX")"; trap 'rm -f "$GIT_INDEX_FILE"' EXIT
    cp -p %s "$GIT_INDEX_FILE" 2>/dev/null || rm "$GIT_INDEX_FILE"
    command git -C "$top" --literal-pathspecs ls-files -z -- %s | command git -C "$top" update-index -z --skip-worktree --stdin
  esac
  command git "$@"
)
`

// HidingScript returns shell lines with which git works although some files of the repository are hidden. If its
// configuration is one of them, git gets a copy with no logins, in a folder that this makes in dir.
func (r Repository) HidingScript(dir string, hidden []string) (script string, err error) {
	paths, view := ".git", ""
	for _, path := range hidden {
		if path == filepath.Join(r.Shared, "config") {
			dir = filepath.Join(dir, "git")
			view, err = "export GIT_DIR="+Quote(dir)+` GIT_WORK_TREE="$top"`, r.mirror(dir)
		} else if files.Within(r.Top, path) && !files.Within(r.Shared, path) {
			paths += " " + Quote(path)
		}
	}
	if paths == ".git" && view == "" {
		return "", nil
	}
	return fmt.Sprintf(gitFunction, Quote(r.Top), view, Quote(filepath.Join(r.Own, "index")), paths), err
}

func (r Repository) mirror(dir string) error {
	err := errors.Join(os.RemoveAll(dir), files.Write(filepath.Join(dir, "HEAD"), []byte(readConfig(filepath.Join(r.Own, "HEAD")))),
		files.Write(filepath.Join(dir, "config"), []byte(withoutLogins(readConfig(filepath.Join(r.Shared, "config"))))))
	for name := range strings.FieldsSeq("objects refs packed-refs reftable logs info shallow modules") {
		err = errors.Join(err, os.Symlink(filepath.Join(r.Shared, name), filepath.Join(dir, name)))
	}
	return err
}
