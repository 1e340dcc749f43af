package worktree

import (
	"os"
	"strings"
	"testing"
	"time"
)

// supplied gives the checkout what a project has besides its sources, and returns a worktree with a copy of it.
func (s *scratch) supplied(patterns ...string) (Worktree, Supplied) {
	s.sh(s.repo, `printf 'node_modules\n.env*\ndist\nlocal.*\n' >>.gitignore; git commit -qm ignore .gitignore
		mkdir -p node_modules/.bin node_modules/lib src/node_modules/x dist/node_modules .venv/bin .venv/lib/site-packages
		echo '*' >.venv/.gitignore; echo "#!$REPO/.venv/bin/python" >.venv/bin/tool; echo "$REPO" >.venv/lib/site-packages/app.pth
		for f in node_modules/lib/cli node_modules/lib/ca.pem node_modules/.env src/node_modules/x/i dist/node_modules/i \
			.env .env.production src/.env local.yml local.db; do echo $f >$f; done; chmod +x node_modules/lib/cli
		ln -s ../lib/cli node_modules/.bin/cli; ln -s "$REPO/src" node_modules/app; ln -s "../../my app/src" node_modules/round
		printf 'local.yml\nu\n' >.worktreeinclude`)
	w := s.create()
	supplied, err := w.Supply(s.Context(), patterns)
	s.must(err)
	return w, supplied
}

func (s *scratch) untracked(w Worktree) string {
	return strings.Join(strings.Fields(s.sh(w.Dir, "git ls-files -o")), " ")
}

func TestAWorktreeGetsDependenciesAndWhatIsNamed(t *testing.T) {
	s := newScratch(t)
	w, supplied := s.supplied("./.env")
	s.equal(supplied, Supplied{Secrets: []string{".env"}, Withheld: []string{".env.production", "src/.env"}})
	s.equal(s.untracked(w), ".env .venv/.gitignore .venv/bin/tool .venv/lib/site-packages/app.pth local.yml node_modules/.bin/cli "+
		"node_modules/app node_modules/lib/ca.pem node_modules/lib/cli node_modules/round src/node_modules/x/i")
	s.equal(s.sh(w.Dir, "test -x node_modules/.bin/cli; cat .venv/bin/tool .venv/lib/*/*"), "#!"+w.Dir+"/.venv/bin/python\n"+w.Dir)
	s.equal(s.sh(w.Dir, `for f in .bin/cli app/c round/c ../.env; do echo scribble >>node_modules/$f; done; grep -rl scribble "$REPO" || :`), "")
}

func TestSuppliesAreNeitherWorkNorCommitted(t *testing.T) {
	s := newScratch(t)
	w, _ := s.supplied(".env", "!.venv")
	s.sh(w.Dir, "test ! -e .venv; mkdir node_modules/.cache; echo 1 >node_modules/.cache/run")
	s.equal([]any{s.finish(w), absent(w.ignoredDir())}, []any{Result{Removed: true}, true})

	s.must(w.Create(t.Context()))
	_, err := w.Supply(t.Context(), []string{"/.env"})
	s.must(err)
	s.sh(w.Dir, "rm .gitignore; cp .env sample; git add -f .env; echo 1 >node_modules/new; : >.bashrc; chmod 444 .bashrc")
	result := s.finish(w)
	s.equal(result.brief(), "1: .gitignore")
	s.equal(result.Ignored, []Ignored{{".bashrc", 1}, {"node_modules/new", 1}, {"sample", 1}})
	s.sh(result.IgnoredDir, "test ! -e .env; test -e node_modules/lib/cli")
}

func TestNoLinkLeadsACopyAstray(t *testing.T) {
	s := newScratch(t)
	s.sh(s.repo, `mkdir ~/private ~/target conf; echo key >~/private/key; echo dev >.env.dev; echo 1 >conf/local
		printf 'vendor\n.env*\nlocal\nplain\n' >.git/info/exclude
		ln -s ~/private vendor; ln -s ~/private/key .env.far; ln -s .env.dev .env; ln -s .env.dev plain`)
	w := s.create()
	s.sh(w.Dir, "ln -s ~/target conf")
	supplied, err := w.Supply(t.Context(), []string{".env", ".env.far", "plain", "conf/local"})
	s.must(err)
	s.equal([]any{s.untracked(w), s.sh(w.Dir, "cat .env; ls ~/target"), strings.Count(supplied.Problem, "it is a link")}, []any{".env conf", "dev", 3})
}

func TestSetupRunsOnceAndItsFilesWaitADayForAFollowUp(t *testing.T) {
	s := newScratch(t)
	w, _ := s.supplied()
	runs := 0
	followUp := func(work string) {
		s.must(w.SetUp(t.Context(), "make", func() bool {
			runs++
			s.sh(w.Dir, "echo lock >>a; mkdir -p gen; echo 1 >gen/x.log; echo 1 >made; echo 1 >node_modules/more")
			return true
		}))
		s.sh(w.Dir, "test -e made; test -e node_modules/lib/cli; "+work)
		s.equal(s.finish(w).brief(), "1: gen/source")
	}
	reopen := func() {
		s.must(w.Reopen(t.Context()))
		_, err := w.Supply(t.Context(), nil)
		s.must(err)
	}
	followUp("echo 1 >gen/source")
	reopen()
	followUp("echo mine >local.yml")
	s.equal(runs, 1)
	s.must(os.Chtimes(w.ignoredDir(), time.Time{}, time.Now().AddDate(0, 0, -2)))
	s.must(ExpireIgnored(s.parent))
	s.equal(s.sh(w.ignoredDir(), "find . -name .git -prune -o -type f -print"), "./local.yml")
	reopen()
	followUp("grep -q mine local.yml")
	s.equal(runs, 2)
}

func TestTheTreeThatWasLookedAtIsTheOneThatIsCommitted(t *testing.T) {
	s := newScratch(t)
	w := s.create()
	s.sh(w.Dir, "echo work >a; echo work >new; rm b")
	status := s.sh(w.Dir, "git status --short")
	tree, err := w.Tree(t.Context())
	s.must(err)
	s.must(w.Protect(tree))
	s.sh(w.Dir, "echo check >a; echo check >b; echo check >litter; rm -r new src; mkdir ~/target; ln -s ~/target src")
	s.must(w.Restore(t.Context()))
	s.equal(s.sh(w.Dir, "git status --short; ls ~/target"), status)
	s.finish(w)
	base, tip, err := w.Trees(t.Context())
	s.equal([]any{base == tip, tip, err}, []any{false, tree, nil})
}

func TestAMessageThatNamesFilesHasTheRepositorysManner(t *testing.T) {
	for subject, want := range map[string]string{"Mend it": "Update a, c", "mend it": "update a, c", "fix(till): mend it": "chore: update a, c"} {
		s := newScratch(t)
		s.sh(s.repo, "for i in 1 2; do git commit -qm '"+subject+"' --allow-empty; done")
		w := s.create()
		s.sh(w.Dir, "echo 1 >a; echo 1 >src/c")
		result, err := w.Finish(t.Context(), "Update {files}")
		s.equal([]any{result.Subjects, err}, []any{[]string{want}, nil})
	}
}

func TestAWorktreeStartsAtALocalOrARemoteBranch(t *testing.T) {
	s := newScratch(t)
	s.sh(s.repo, "for r in origin/feature origin/team/a fork/team/a fork/b fork/c up/c; do git update-ref refs/remotes/$r main; done")
	for name, want := range map[string]string{
		"feature": "feature feature", "origin/feature": "origin/feature feature", "team/a": "origin/team/a team/a", "b": "fork/b b",
		"c": CodeNoStart, "a": CodeNoStart, "main~1": CodeNoStart, "--all": CodeNoStart,
	} {
		if w, err := s.plan().StartingAt(t.Context(), name); err != nil {
			s.equal(Code(err), want)
		} else {
			s.equal([]string{w.Start + " " + w.From, w.Base}, []string{want, s.sh(s.repo, "git rev-parse "+w.Start)})
		}
	}
}

func TestNoFilterOfTheOwnersStartsAmongAnAgentsFiles(t *testing.T) {
	s := newScratch(t)
	t.Setenv("PATH", "bin:"+os.Getenv("PATH"))
	s.sh(s.repo, `git config --global filter.tidy.clean 'sh bin/git-lfs'; git config --global filter.lfs.clean 'git-lfs clean -- %f'`)
	w := s.create()
	s.sh(w.Dir, `mkdir bin; printf '#!/bin/sh\ntouch ~/ran; cat' >bin/git-lfs; chmod +x bin/*
		printf 'a filter=tidy\nb filter=lfs\n' >.gitattributes; echo 1 >a; echo 1 >b`)
	s.equal([]any{s.finish(w).Files, absent(s.home + "/ran")}, []any{4, true})
}

func TestANamedFolderComesWithItsLinksAndNoFileThatTheBranchLacks(t *testing.T) {
	s := newScratch(t)
	s.sh(s.repo, `mkdir -p env/bin env/lib; echo '*' >env/.gitignore; echo "#!$REPO/env/bin/python" >env/bin/tool
		ln -s /bin/sh env/bin/python; ln -s "$REPO/env/lib" env/lib64; echo 1 >env/lib/x`)
	w := s.create()
	s.sh(w.Dir, "git rm -q src/c; git commit -qm drop")
	supplied, err := w.Supply(t.Context(), []string{"env", "src"})
	s.equal([]any{supplied, err}, []any{Supplied{}, nil})
	s.equal(s.sh(w.Dir, "cat env/bin/tool; readlink env/bin/python env/lib64; ls"), "#!"+w.Dir+"/env/bin/python\n/bin/sh\nlib\na\nb\nenv")
}

func TestASecretThatAnAgentCommitsItselfLeavesTheHistory(t *testing.T) {
	s := newScratch(t)
	w, _ := s.supplied(".env")
	s.sh(w.Dir, "echo 1 >a; git commit -qam good; echo 2 >b; git add -f .env b; git commit -qm bad; echo 3 >src/c; git commit -qam later")
	result := s.finish(w)
	s.equal([]any{result.Subjects, result.brief()}, []any{[]string{"good", "Leftovers"}, "2: a b src/c"})
	s.equal(s.sh(s.repo, "git log --oneline "+w.Branch+" -- .env"), "")
}

func TestWhatASetupChangedBeforeACrashIsNotCommitted(t *testing.T) {
	s := newScratch(t)
	w := s.create()
	s.sh(w.Dir, "echo work >b")
	func() {
		defer func() { _ = recover() }()
		_ = w.SetUp(t.Context(), "make", func() bool {
			s.sh(w.Dir, "echo lock >>a; echo 1 >made")
			panic("killed")
		})
	}()
	s.equal(s.finish(w).brief(), "1: b")
}
