package worktree

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"bridge/host/sys/files"
	"bridge/tests/tools"
)

// scratch is a home with one repository, whose owner is in the middle of something.
type scratch struct {
	*testing.T
	home, repo, parent string
}

func newScratch(t *testing.T) *scratch {
	if runtime.GOOS == "windows" {
		t.Skip("the fixtures are shell scripts")
	}
	tools.Need(t, "git")
	home := files.RealPath(t.TempDir())
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(home, "xdg"))
	s := &scratch{t, home, filepath.Join(home, "my app"), filepath.Join(home, "work trees")}
	s.sh(home, `git init -q -b main "my app"; cd "my app"; mkdir src
		echo one >a; echo two >b; seq 20 >src/c; echo '*.log' >.gitignore; git add .; git commit -qm first
		git checkout -qb feature; echo theirs >a; git commit -qam feature; git checkout -q main
		git worktree add -q -b other ../other; git worktree add -q -b unplugged ../unplugged; rm -r ../unplugged
		echo staged >b; git add b; echo unstaged >>b; echo untracked >u`)
	return s
}

// sh plays the owner or the agent. Its identity comes from variables, so the repository has none.
func (s *scratch) sh(dir, script string) string {
	s.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = []string{"HOME=" + s.home, "PATH=" + os.Getenv("PATH"), "REPO=" + s.repo, "GIT_OPTIONAL_LOCKS=0",
		"GIT_AUTHOR_NAME=A", "GIT_AUTHOR_EMAIL=a@localhost", "GIT_COMMITTER_NAME=A", "GIT_COMMITTER_EMAIL=a@localhost"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (s *scratch) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *scratch) equal(got, want any) {
	s.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		s.Errorf("-want +got:\n%s", diff)
	}
}

// plan returns the value as a caller gets it back from storage.
func (s *scratch) plan() (stored Worktree) {
	s.Helper()
	w, err := Plan(s.Context(), s.repo, s.parent, "Fix the bug")
	s.must(err)
	data, err := json.Marshal(w)
	s.must(err)
	s.must(json.Unmarshal(data, &stored))
	return stored
}

func (s *scratch) create() Worktree {
	s.Helper()
	w := s.plan()
	s.must(w.Create(s.Context()))
	return w
}

// finish expects the worktree to go without a trace, and a second Finish to say the same.
func (s *scratch) finish(w Worktree) Result {
	s.Helper()
	result, err := w.Finish(s.Context(), "Leftovers")
	s.must(err)
	if result.Kept != "" || !absent(w.Dir) || !absent(w.admin()) || !absent(w.marker()) {
		s.Fatalf("the worktree is still there: %+v", result)
	}
	again, err := w.Finish(s.Context(), "Again")
	s.must(err)
	again.Nested, again.Stashes, again.Branches = result.Nested, result.Stashes, result.Branches // known only from the folder
	s.equal(again, result)
	return result
}

func (s *scratch) kept(w Worktree, code string) Result {
	s.Helper()
	result, err := w.Finish(s.Context(), "Leftovers")
	s.must(err)
	if result.Kept != w.Dir || result.Code != code || result.Problem == "" || result.Removed || !files.IsDir(w.Dir) {
		s.Fatalf("want the worktree kept for %s: %+v", code, result)
	}
	return result
}

func (s *scratch) show(w Worktree, path string) string {
	s.Helper()
	return s.sh(s.repo, "git cat-file blob '"+w.Branch+":"+path+"'")
}

func (s *scratch) patch(w Worktree) string {
	s.Helper()
	repo, err := w.repo(s.Context())
	s.must(err)
	patch, err := Git{repo}.Patch(s.Context(), w.Base, w.ref())
	s.must(err)
	return patch
}

// owners hashes every file that is the owner's: all but objects, and the builds' branches and worktrees.
func (s *scratch) owners() map[string]string {
	files := map[string]string{}
	s.must(filepath.WalkDir(s.home, func(path string, entry fs.DirEntry, err error) error {
		name := filepath.Base(path)
		if err != nil || name == "bridge.flock" || name == "packed-refs" {
			return err
		}
		if entry.IsDir() {
			if path == s.parent || name == "objects" || name == "bridge" || strings.HasPrefix(name, "fix-the-bug-") {
				return fs.SkipDir
			}
			return nil
		}
		data, err := os.ReadFile(path)
		files[path] = fmt.Sprintf("%x", sha256.Sum256(data))
		return err
	}))
	files["refs"] = s.sh(s.repo, "git for-each-ref | grep -v refs/heads/bridge/")
	return files
}

func (r Result) brief() string {
	var paths []string
	for _, change := range r.Changes {
		paths = append(paths, change.Path)
	}
	return fmt.Sprintf("%d: %s", r.Commits, strings.Join(paths, " "))
}
