package worktree

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestCheckNamesWhatIsWrong(t *testing.T) {
	s := newScratch(t)
	s.sh(s.home, `mkdir plain; git init -q empty; git clone -q --bare "$REPO" bare; ln -s "$REPO" link`)
	for dir, want := range map[string]string{
		"my app": "", "link": "", "other": "", "missing": CodeNoRepository, "plain": CodeNoRepository,
		"bare": CodeNoRepository, "my app/src": CodeSubfolder, "empty": CodeNoCommit,
	} {
		s.equal(dir+" "+Code(Check(t.Context(), filepath.Join(s.home, dir))), dir+" "+want)
	}
	_, err := Plan(t.Context(), s.repo, filepath.Join(s.home, "link", "new", "trees"), "x")
	s.equal(Code(err), CodeBadFolder)
}

func TestAnyTitleMakesABranch(t *testing.T) {
	s := newScratch(t)
	for _, title := range []string{"", "--force ../../x.lock @{1} $(id)\n\x00\xff", "Исправь 日本語", strings.Repeat("x", 5000)} {
		w, err := Plan(t.Context(), s.repo, s.parent, title)
		s.must(err)
		s.must(w.Create(t.Context()))
		s.equal(s.sh(w.Dir, "git branch --show-current"), w.Branch)
		s.equal(s.finish(w).Removed, true)
	}
	s.equal(s.sh(s.repo, "git for-each-ref refs/heads/bridge"), "")
}

func TestReportSpansFromTheBranchPointWhenMainMoves(t *testing.T) {
	s := newScratch(t)
	w := s.plan()
	s.equal(absent(s.parent), true)
	s.sh(s.repo, "git commit -qm moved")
	s.must(w.Create(t.Context()))
	s.equal(w.From+" "+s.sh(w.Dir, "cat b; git status --short"), "main two")
	s.sh(w.Dir, `git mv src/c src/d; git commit -qm Rename; echo more >>a; rm b; printf '\0' >'é bin'; echo x >x.log`)
	s.sh(s.repo, "git commit -qam 'moved again'")
	before := s.owners()

	s.equal(s.finish(w), Result{Summary: Summary{
		Commit: s.sh(s.repo, "git rev-parse "+w.Branch), Since: w.Base,
		Commits: 2, Subjects: []string{"Rename", "Leftovers"}, Files: 4, Insertions: 1, Deletions: 1,
		Changes: []Change{
			{Path: "a", Insertions: 1}, {Path: "b", Deletions: 1}, {Path: "src/d", OldPath: "src/c"}, {Path: "é bin", Binary: true},
		},
	}, Ignored: []Ignored{{"x.log", 1}}, IgnoredDir: w.ignoredDir()})
	s.equal(s.owners(), before)
	s.equal(s.sh(s.repo, "git log -1 --format=%an,%ce "+w.Branch), "bridge,bridge@localhost")
	s.equal(regexp.MustCompile(`(?m)^[+-][a-z].*`).FindAllString(s.patch(w), -1), []string{"+more", "-two"})
}

func TestReopenContinuesAndDiscardEnds(t *testing.T) {
	s := newScratch(t)
	s.sh(s.home, "git config --global user.name Owner; git config --global user.email o@localhost")
	before := s.owners()
	w := s.create()
	s.sh(w.Dir, "echo 1 >n")
	s.equal(Code(w.Discard(t.Context())), CodeBranchInUse)
	s.equal(Code(w.Create(t.Context())), CodeBranchExists)
	s.must(w.Reopen(t.Context()))
	s.finish(w)
	s.must(w.Reopen(t.Context()))
	s.sh(w.Dir, "cp n m")
	s.equal(s.finish(w).brief(), "2: m n")
	s.equal(s.sh(s.repo, "git log -1 --format=%an "+w.Branch), "Owner")
	s.equal(s.owners(), before)

	s.sh(s.home+"/other", "git checkout -q "+w.Branch)
	s.equal(Code(w.Discard(t.Context())), CodeBranchInUse)
	s.equal(Code(w.Reopen(t.Context())), CodeBranchInUse)
	s.sh(s.home+"/other", "git checkout -q other")
	s.must(w.Discard(t.Context()))
	s.must(w.Discard(t.Context()))
	s.equal(Code(w.Reopen(t.Context())), CodeNoBranch)
	_, err := w.Work(t.Context())
	s.equal(Code(err), CodeNoBranch)
}

func TestOnlyPlannedValuesAreObeyed(t *testing.T) {
	s := newScratch(t)
	before := s.owners()
	for _, alter := range []func(*Worktree){
		func(w *Worktree) { w.Branch = "feature" },
		func(w *Worktree) { w.Branch = "bridge/../feature" },
		func(w *Worktree) { w.Dir = s.repo },
		func(w *Worktree) { w.Base = "--all" },
		func(w *Worktree) { *w = Worktree{} },
	} {
		w := s.plan()
		alter(&w)
		_, err := w.Finish(t.Context(), "x")
		s.equal(Code(err)+Code(w.Discard(t.Context())), CodeNotOurs+CodeNotOurs)
	}
	s.equal(s.owners(), before)
}

func TestInheritedGitVariablesAreIgnored(t *testing.T) {
	s := newScratch(t)
	before := s.owners()
	t.Setenv("GIT_DIR", s.home+"/other/.git")
	t.Setenv("GIT_INDEX_FILE", s.repo+"/.git/index")
	t.Setenv("GIT_OBJECT_DIRECTORY", s.home)
	t.Setenv("GIT_CONFIG_PARAMETERS", "'user.name=Inherited'")
	w := s.create()
	s.sh(w.Dir, "echo 1 >n")
	s.equal(s.finish(w).brief(), "1: n")
	s.equal(s.sh(s.repo, "git log -1 --format=%an "+w.Branch), "bridge")
	s.equal(s.owners(), before)
}

func TestBuildsInSeveralProcessesShareARepository(t *testing.T) {
	if home := os.Getenv("WORKTREE_TEST_HOME"); home != "" {
		s := &scratch{t, home, filepath.Join(home, "my app"), filepath.Join(home, "work trees")}
		w, idle := s.create(), s.create()
		s.sh(w.Dir, "echo 1 >n; git add n; git commit -qm n; echo 2 >m")
		s.equal(s.finish(idle).Removed, true)
		s.equal(s.finish(w).brief(), "2: m n")
		return
	}
	s := newScratch(t)
	before := s.owners()
	t.Setenv("WORKTREE_TEST_HOME", s.home)
	var children []*exec.Cmd
	for range 4 {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Stdout = &strings.Builder{}
		s.must(child.Start())
		children = append(children, child)
	}
	for _, child := range children {
		if err := child.Wait(); err != nil {
			t.Errorf("%v: %s", err, child.Stdout)
		}
	}
	s.equal(s.sh(s.repo, "git fsck --no-dangling --no-progress; git for-each-ref refs/heads/bridge | wc -l"), "4")
	s.equal(s.owners(), before)
}
