package worktree

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bridge/tests/tools"
)

func TestFinishSavesWorkHoweverItWasLeft(t *testing.T) {
	const start = `G=$(git rev-parse --absolute-git-dir); B=$(git branch --show-current)
		commit() { echo mine >$1; git add $1; git commit -qm $1; }
		`
	top := newScratch(t)
	before := top.owners()
	for _, c := range []struct{ name, script, want string }{
		{"untouched", ":", "0: "},
		{"only ignored files", "echo 1 >x.log", "0: "},
		{"a change of the same size", "echo ONE >a", "1: a"},
		{"an ignored file added by force", "echo 1 >x.log; git add -f x.log", "1: x.log"},
		{"awkward names", `echo 1 >./-n; echo 1 >':(x)*'; echo 1 >'l
f'`, "1: -n :(x)* l\nf"},
		{"files and folders swapped", "rm -r a src; mkdir a; echo 1 >a/n; echo 2 >src", "1: a a/n src src/c"},
		{"a folder turned into a link", "mv src lib; ln -s lib src", "1: lib/c src"},
		{"a read-only folder", "mkdir d; echo 1 >d/n; chmod 500 d", "1: d/n"},
		{"stale locks", `echo 1 >n; touch "$G/index.lock" "$G/HEAD.lock" "$REPO/.git/refs/heads/$B.lock"`, "1: n"},
		{"a torn index", `echo 1 >n; : >"$G/index"`, "1: n"},
		{"a torn HEAD", `commit m; echo 1 >n; : >"$G/HEAD"`, "2: m n"},
		{"a torn record", `echo 1 >n; : >"$G/commondir"`, "1: n"},
		{"pruned", `echo 1 >n; rm -r "$G"`, "1: n"},
		{"folder missing", `commit n; rm -r "$PWD"`, "1: n"},
		{"folder missing and detached", `git checkout -q --detach; commit n; rm -r "$PWD"`, "1: n"},
		{"folder replaced by a link", `rm -r "$PWD"; ln -s "$REPO" "$PWD"`, "0: "},
		{"detached", "git checkout -q --detach; commit m; echo 1 >n", "2: m n"},
		{"detached and diverged", "commit m; git checkout -q HEAD~; commit n", "3: n"},
		{"detached and back", "git checkout -q --detach; commit m; git checkout -q $B", "1: m"},
		{"hidden changes", `git update-index --assume-unchanged a b; git update-index --skip-worktree b src/c
			echo 1 >a; echo 1 >b; rm src/c`, "1: a b src/c"},
		{"looking at an old commit", "commit m; git checkout -q HEAD~", "1: m"},
		{"on a branch of its own", "git checkout -qb bridge/own; commit m", "1: m"},
		{"its branch deleted", "git checkout -q --detach; git branch -qD $B; echo 1 >n", "1: n"},
		{"on an orphan branch", "git checkout -q --orphan fresh; echo 1 >n", "1: n"},
		{"looking at the owner's branch", "git checkout -q feature", "0: "},
		{"editing on the owner's branch", "git checkout -q feature; echo 1 >n", "2: a n"},
		{"in a merge", "commit a; ! git merge -q feature; echo 1 >n", "2: a n"},
		{"in a rebase", "commit a; ! git rebase -q feature; echo 1 >n", "3: a n"},
		{".git removed", "echo 1 >n; rm .git", "1: n"},
		{".git pointing at the checkout", `echo 1 >n; echo "gitdir: $REPO/.git" >.git`, "1: n"},
		{".git replaced by a repository", "rm .git; git init -q; echo 1 >n", "1: n"},
		{"nested repositories", "git init -q d; echo 1 >d/n; git init -q d/e; cd d/e; commit m", "1: d/e/m d/n"},
		{"a file replaced by a nested repository", "rm a; git init -q a; cd a; commit m", "1: a a/m"},
		{"a nested repository committed as a link", "git init -q d; (cd d; commit m); git add d; git commit -qm d", "2: d/m"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := &scratch{t, top.home, top.repo, top.parent}
			w := s.create()
			s.sh(w.Dir, start+c.script)
			result := s.finish(w)
			s.equal(result.brief(), c.want)
			s.equal(result.Removed, result.Commits == 0)
			s.equal(s.sh(s.repo, "git branch --list "+w.Branch) == "", result.Removed)
			s.equal(len(result.Nested) > 0, strings.Contains(c.name, "nested"))
			s.equal(s.owners(), before)
		})
	}
}

func TestWorkPutAsideByARebaseIsSaved(t *testing.T) {
	s := newScratch(t)
	w := s.create()
	s.sh(w.Dir, "echo mine >a; git commit -qam a; echo precious >b; ! git rebase -q --autostash feature")
	s.finish(w)
	s.equal(s.sh(s.repo, "git grep -h precious $(git rev-list "+w.Branch+")"), "precious")
}

func TestCrashWhileFillingOrEmptyingIsNotWork(t *testing.T) {
	s := newScratch(t)
	before := s.owners()
	s.equal(s.finish(s.plan()).Removed, true)

	w := s.plan()
	s.sh(s.repo, "git branch "+w.Branch)
	s.equal(s.finish(w).Removed, true)

	w = s.create()
	s.sh(w.Dir, `touch "$PWD.partial"; rm -r src; : >"$(git rev-parse --git-dir)/commondir"`)
	s.equal(s.finish(w).Removed, true)

	w = s.create()
	s.sh(w.Dir, `echo 1 >n; git add n; git commit -qm n; touch "$PWD.partial"; rm -r a n .git`)
	s.must(w.Reopen(t.Context()))
	s.equal(s.sh(w.Dir, "cat a n"), "one\n1")
	s.equal(s.finish(w).brief(), "1: n")
	s.equal(s.owners(), before)
}

// A git that fails from its nth call on leaves what a crash at that point would.
func TestFinishRecoversFromAStopAtEveryStep(t *testing.T) {
	s := newScratch(t)
	s.sh(s.home, `mkdir bin; cat >bin/git <<'E'
#!/bin/sh
read left <~/budget
[ "$left" -gt 0 ] || exit 128
echo $((left - 1)) >~/budget
exec '`+tools.Need(t, "git")+`' "$@"
E
		chmod +x bin/git`)
	path := os.Getenv("PATH")
	stopAfter := func(calls int, do func() bool) (completed bool) {
		s.must(os.WriteFile(filepath.Join(s.home, "budget"), fmt.Appendln(nil, calls), 0o600))
		t.Setenv("PATH", filepath.Join(s.home, "bin")+":"+path)
		defer t.Setenv("PATH", path)
		return do()
	}
	for calls, completed := 0, false; !completed; calls++ {
		w := s.plan()
		completed = stopAfter(calls, func() bool { return w.Create(t.Context()) == nil })
		s.equal(s.finish(w).Removed, true)
	}
	// Most steps only read, so one worktree can take all the stops in turn.
	w := s.create()
	s.sh(w.Dir, "git checkout -q --detach; git commit -qm m --allow-empty; rm b; git init -q d; echo 1 >d/n")
	for calls, completed := 0, false; !completed; calls++ {
		completed = stopAfter(calls, func() bool {
			result, err := w.Finish(t.Context(), "Leftovers")
			return err == nil && result.Kept == ""
		})
	}
	s.equal(s.finish(w).brief(), "2: b d/n")
}

func TestFileThatGitRefusesIsNotDeleted(t *testing.T) {
	s := newScratch(t)
	w := s.create()
	s.sh(w.Dir, "echo 1 >n; echo 1 >'git~1'")
	s.equal(s.kept(w, CodeGitFailed).brief(), "1: n")
}

func TestWorktreeStaysWhenTheCommitFails(t *testing.T) {
	s := newScratch(t)
	w := s.create()
	s.sh(w.Dir, `echo 1 >n; echo 'n filter=broken' >.gitattributes
		git config --global filter.broken.clean false; git config --global filter.broken.required true`)
	s.kept(w, CodeFilter)
	s.sh(s.home, `rm .gitconfig; mv "$REPO" moved`)
	s.kept(w, CodeNoRepository)
	s.sh(w.Dir, `mv ~/moved "$REPO"; git checkout -q --detach; git -C ~/other checkout -q `+w.Branch)
	s.kept(w, CodeBranchInUse)
	s.sh(s.home, "git -C other checkout -q other")
	s.equal(s.finish(w).brief(), "1: .gitattributes n")
}

func TestNoProgramOfTheRepositoryRuns(t *testing.T) {
	s := newScratch(t)
	const arm = `arm() {
		for hook in pre-commit post-commit post-checkout post-index-change reference-transaction pre-auto-gc; do
			mkdir -p "$1/hooks"; cp ~/spy "$1/hooks/$hook"
		done
		for key in core.fsmonitor core.pager core.editor gpg.program diff.external diff.spy.textconv diff.spy.command \
			filter.$2.clean filter.$2.smudge filter.p=$2.process; do git config -f "$1/config" $key ~/spy; done
		for key in commit.gpgSign log.showSignature submodule.recurse gc.auto; do git config -f "$1/config" $key 1; done
	}
	`
	s.sh(s.repo, arm+`printf '#!/bin/sh\necho "$0 $*" >>~/ran\nexit 1\n' >~/spy; chmod +x ~/spy
		printf '* filter=spy diff=spy\nb filter=p=spy\nsrc/* filter=late\n' >.gitattributes
		git add .gitattributes; git commit -qm attributes .gitattributes; arm .git spy
		git config -f ~/late filter.late.smudge ~/spy; git config -f ~/late filter.late.clean ~/spy
		git config 'includeIf.onbranch:bridge/**.path' ~/late`)
	w := s.create()
	s.sh(w.Dir, arm+`echo ONE >a; echo TWO >b; echo 3 >src/c
		git init -q d; cd d; echo '* filter=inner' >.gitattributes; git add .; git commit -qm d; arm .git inner`)
	s.equal(s.finish(w).brief(), "1: a b d/.gitattributes src/c")
	s.patch(w)
	s.must(w.Reopen(t.Context()))
	s.equal(s.sh(w.Dir, "cat a b"), "ONE\nTWO")
	s.finish(w)
	s.must(w.Discard(t.Context()))
	ran, _ := os.ReadFile(filepath.Join(s.home, "ran"))
	s.equal(string(ran), "")
	s.sh(s.repo, "git add u || :; test -s ~/ran") // the fixture does work on a plain git
}

func TestFileThatNeedsARepositoryFilterIsNotCommittedRaw(t *testing.T) {
	s := newScratch(t)
	s.sh(s.repo, `git config filter.crypt.clean 'tr a-z b-za'; git config filter.crypt.smudge 'tr b-za a-z'
		git config filter.crypt.required true; echo 'secret filter=crypt' >.gitattributes; echo old >secret
		git add secret .gitattributes; git commit -qm secret`)
	w := s.create()
	s.sh(w.Dir, "echo 1 >n")
	s.equal(s.finish(w).brief(), "1: n")
	s.must(w.Reopen(t.Context()))
	s.sh(w.Dir, "echo clear >secret")
	s.kept(w, CodeFilter)
	s.equal(s.show(w, "secret"), "pme")
}

func TestLargeFilesStayInLFS(t *testing.T) {
	t.Setenv("PATH", filepath.Dir(tools.Need(t, "git-lfs"))+string(os.PathListSeparator)+os.Getenv("PATH"))
	for _, scope := range []string{"--skip-repo", "--local"} {
		t.Run(scope, func(t *testing.T) {
			s := newScratch(t)
			s.sh(s.repo, "git lfs install "+scope+`; git lfs track '*.bin'; echo old >old.bin; git add .; git commit -qm lfs`)
			if scope != "--local" {
				s.sh(s.repo, `git config filter.lfs.process 'touch ~/ran'`)
			}
			before := s.owners()
			w := s.create()
			s.equal(s.sh(w.Dir, "cat old.bin; echo new >new.bin"), "old")
			s.equal(s.finish(w).brief(), "1: new.bin")
			s.equal(strings.Contains(s.show(w, "new.bin"), "oid sha256:"), true)
			s.equal(s.owners(), before)

			w = s.create()
			s.sh(w.Dir, `echo new >new.bin; git config lfs.extension.x.clean "touch $HOME/ran"; git config lfs.extension.x.priority 0`)
			s.kept(w, CodeGitFailed)
			s.equal(absent(filepath.Join(s.home, "ran")), true)
		})
	}
}

func TestSubmodules(t *testing.T) {
	s := newScratch(t)
	s.sh(s.repo, `git config --global protocol.file.allow always; git clone -q . ~/lib
		git submodule -q add ~/lib lib; git commit -qm lib`)
	const fill = "git submodule -q update --init; echo 1 >n; "
	for _, script := range []string{"echo 1 >n", fill + ":"} {
		w := s.create()
		s.sh(w.Dir, script)
		s.equal(s.finish(w).brief(), "1: n")
	}
	for _, script := range []string{
		"echo 1 >n; echo 1 >lib/new", fill + "echo 1 >lib/a", fill + "git -C lib commit -qm x --allow-empty",
		fill + "cd lib; git commit -qm x --allow-empty; git tag v2",
		fill + "cd lib; git commit -qm x --allow-empty; git checkout -q HEAD~",
		fill + "cd lib; git update-index --assume-unchanged a; echo 1 >a",
		fill + "cd lib; echo 1 >a; git stash -q",
	} {
		w := s.create()
		s.sh(w.Dir, script)
		s.equal(s.kept(w, CodeSubmodule).Commits, 1)
		s.equal(s.kept(w, CodeSubmodule).Commits, 1)
	}
}

func TestFilesOutsideASparseCheckoutAreNotDeleted(t *testing.T) {
	s := newScratch(t)
	s.sh(s.repo, "git sparse-checkout set docs")
	w := s.create()
	s.sh(w.Dir, "echo 1 >n")
	s.equal(s.finish(w).brief(), "1: n")
}
