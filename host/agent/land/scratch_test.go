package land

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"bridge/host/agent/worktree"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
	"bridge/tests/must"
	"bridge/tests/tools"
)

// scratch is a home with a checkout of main, and a build's branch that edits a, removes b and adds dir/new.
type scratch struct {
	*testing.T
	Lander
	home string
	b    Branch
}

// state prints all that is the owner's: the branch, the index and the files.
const state = `git rev-parse main; git ls-files -s; find . -name .git -prune -o -type f -exec cksum {} + -o -print | sort`

// newScratch then runs the owner's script.
func newScratch(t *testing.T, script string) *scratch {
	if runtime.GOOS == "windows" {
		t.Skip("the fixtures are shell scripts")
	}
	tools.Need(t, "git")
	t.Parallel()
	s := &scratch{T: t, home: files.RealPath(t.TempDir())}
	s.Env = []string{"HOME=" + s.home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	repo := filepath.Join(s.home, "my app")
	must.Do(os.Mkdir(repo, 0o700))
	s.b.Worktree = worktree.Worktree{
		Repo: repo, GitDir: filepath.Join(repo, ".git"), Dir: filepath.Join(s.home, "trees", "fix"), Branch: "bridge/fix", From: "main",
	}
	s.b.Worktree.Base, s.b.Commit, _ = strings.Cut(s.sh(`git config --global user.name Owner; git config --global user.email o@localhost
		git init -q -b main; echo one >a; echo two >b; echo three >c; git add .; git commit -qm first; git checkout -qb bridge/fix
		echo ONE >a; rm b; mkdir dir; echo new >dir/new; git add -A; git commit -qm fix; git checkout -q main
		git rev-parse main bridge/fix`), "\n")
	s.sh(script)
	return s
}

func (s *scratch) sh(script string) string {
	s.Helper()
	cmd := exec.Command("sh", "-ec", `hook() { printf '#!/bin/sh\n%s\n' "$2" >"$1"; chmod +x "$1"; }`+"\n"+script)
	cmd.Dir, cmd.Env = s.b.Worktree.Repo, s.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimRight(string(out), "\n")
}

func (s *scratch) equal(got, want any) {
	s.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		s.Errorf("-want +got:\n%s", diff)
	}
}

func (s *scratch) code(err error, want string) {
	s.Helper()
	if fault.Code(err) != want || want == "" && err != nil {
		s.Fatalf("want the code %q, got %q: %v", want, fault.Code(err), err)
	}
}

func (s *scratch) plan() MergePlan {
	s.Helper()
	plan, err := s.PlanMerge(s.Context(), s.b)
	s.code(err, "")
	return plan
}

func (s *scratch) merge(plan MergePlan, code string) Merged {
	s.Helper()
	merged, err := s.Merge(s.Context(), plan, "Merge it")
	s.code(err, code)
	return merged
}
