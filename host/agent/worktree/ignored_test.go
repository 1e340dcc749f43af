package worktree

import (
	"os"
	"testing"
	"time"
)

func TestIgnoredFilesAreKeptWhereverTheyLie(t *testing.T) {
	s := newScratch(t)
	s.sh(s.repo, `git config --global protocol.file.allow always; git clone -q . ~/lib
		git submodule -q add ~/lib lib; git commit -qm lib`)
	w := s.create()
	s.sh(w.Dir, `mkdir -p empty new/deep; for f in x.log src/y.log new/deep/z.log lib/built.log; do echo $f >$f; done
		ln -s "$REPO" link.log; git init -q d; cd d; echo 1 >n; git add n; git commit -qm inner`)
	for range 2 {
		var names []string
		for _, ignored := range s.finish(w).Ignored {
			names = append(names, ignored.Path)
		}
		s.equal(names, []string{"lib/built.log", "link.log", "new/deep/z.log", "src/y.log", "x.log", "d/.git/"})
		s.must(w.Reopen(t.Context()))
		s.equal(s.sh(w.Dir, "cat lib/built.log src/y.log lib/a; git -C d log --format=%s"), "lib/built.log\nsrc/y.log\none\ninner")
		s.equal(absent(w.ignoredDir()), true)
	}
}

func TestAKeptFileDoesNotReplaceOneThatWasCommittedSince(t *testing.T) {
	s := newScratch(t)
	w := s.create()
	s.sh(w.Dir, "echo 1 >n; echo kept >x.log")
	s.finish(w)
	s.sh(s.home+"/other", "git checkout -q "+w.Branch+"; echo owner >x.log; git add -f x.log; git commit -qm x; git checkout -q other")
	s.must(w.Reopen(t.Context()))
	s.equal(s.sh(s.finish(w).IgnoredDir, "cat x.log")+" "+s.show(w, "x.log"), "kept owner")
}

func TestIgnoredFilesExpireAfterFourteenDays(t *testing.T) {
	s := newScratch(t)
	open := s.create()
	for days, gone := range map[int]bool{13: false, 15: true} {
		w := s.create()
		s.sh(w.Dir, "echo 1 >x.log")
		kept := s.finish(w).IgnoredDir
		for _, dir := range []string{kept, open.Dir} {
			s.must(os.Chtimes(dir, time.Time{}, time.Now().AddDate(0, 0, -days)))
		}
		s.must(ExpireIgnored(s.parent))
		s.equal([]bool{absent(kept), absent(open.Dir)}, []bool{gone, false})
	}
}

func TestOnlyItsOwnStashesAndBranchesAreNamed(t *testing.T) {
	s := newScratch(t)
	w := s.create()
	s.sh(w.Dir, `B=$(git branch --show-current); git -C "$REPO" stash -q; git checkout -q feature; git checkout -q $B
		echo 1 >a; git stash -q; git checkout -q --detach; echo 2 >a; git stash push -qm "a: b"
		git checkout -qb side; git commit -qm side --allow-empty; echo 3 >a; git stash -q; git checkout -q $B`)
	result := s.finish(w)
	s.equal(result.Branches, []string{"side"})
	var stashed string
	for _, id := range result.Stashes {
		stashed += s.sh(s.repo, "git show "+id+":a")
	}
	s.equal(stashed+" "+s.sh(s.repo, "git stash list | wc -l"), "321 4")
}
