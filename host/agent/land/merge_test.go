package land

import (
	"strings"
	"testing"

	"bridge/host/agent/worktree"
	"bridge/host/sys/atomicfile"
	"bridge/tests/must"
	"bridge/tests/tools"
)

const (
	mainMoves = "echo later >d; git add d; git commit -qm later\n"
	midWork   = "echo staged >c; git add c; echo unstaged >>c; echo untracked >u\n"
)

func TestAMergeHappensOnceKeepsUncommittedWorkAndIsUndone(t *testing.T) {
	for name, c := range map[string]struct{ script, subject, a string }{
		"fast-forward":     {"", "fix", "ONE"},
		"moved":            {mainMoves, "Merge it", "ONE"},
		"never fast":       {"git config merge.ff false\n", "Merge it", "ONE"},
		"not checked out":  {mainMoves + "git checkout -qb other\n", "Merge it", "one"},
		"checked out away": {"git checkout -qb other; git worktree add -q ../away main\n", "fix", "one"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScratch(t, c.script+midWork)
			before, plan := s.sh(state), s.plan()
			s.equal(s.sh(state), before)
			s.equal(plan.FastForward, c.subject == "fix")
			merged := s.merge(plan, "")
			s.equal(s.merge(plan, ""), merged)
			s.equal(s.sh("git log -1 --format=%s main; git show main:a main:c; cat a; git status -s; git show :c"),
				c.subject+"\nONE\nthree\n"+c.a+"\nMM c\n?? u\nstaged")
			s.equal(s.sh("! test -d ../away || (cd ../away; test -f dir/new; git status -s)"), "")
			s.equal(must.Get(s.Offer(t.Context(), s.b)), Offer{})

			s.sh("git branch -qD bridge/fix")
			for range 2 {
				s.code(s.Undo(t.Context(), merged), "")
			}
			s.equal(s.sh(state), before)
			s.equal(s.sh("git rev-parse bridge/fix"), s.b.Commit)
		})
	}
}

func TestWhatComesBetweenPlanAndMergeStopsIt(t *testing.T) {
	for name, c := range map[string]struct{ script, code, inTheWay string }{
		"an edit":           {"echo mine >a", CodeChanged, "a"},
		"a staged edit":     {"echo mine >b; git add b; echo two >b", CodeChanged, "b"},
		"an ignored file":   {"echo dir >.git/info/exclude; mkdir dir; echo mine >dir/new", CodeChanged, "dir/new"},
		"a file for folder": {"echo mine >dir", CodeChanged, "dir"},
		"an overlooked one": {"git update-index --assume-unchanged a; echo mine >a", "any", ""},
		"a commit on main":  {mainMoves, CodeChanged, ""},
		"one on the branch": {"git branch -f bridge/fix $(git commit-tree -m more -p bridge/fix main^{tree})", worktree.CodeMoved, ""},
		"a rebase":          {"GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi HEAD", CodeInProgress, ""},
		"a lock":            {"touch .git/index.lock", "any", ""},
		"a needed filter":   {"echo 'a filter=x' >.git/info/attributes; git config filter.x.smudge rot13", worktree.CodeFilter, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScratch(t, "")
			plan := s.plan()
			s.sh(c.script)
			before := s.sh(state)
			if _, err := s.Merge(t.Context(), plan, "x"); err == nil || c.code != "any" {
				s.code(err, c.code)
			}
			if c.inTheWay != "" {
				plan = s.plan()
				s.equal(plan.InTheWay, []string{c.inTheWay})
				s.merge(plan, CodeBlocked)
			}
			s.equal(s.sh(state), before)
		})
	}
}

func TestUndoIsRefusedOnceSomethingRestsOnTheMerge(t *testing.T) {
	for script, code := range map[string]string{
		mainMoves: CodeBuiltOn, "git update-ref refs/remotes/origin/main main": CodeBuiltOn, "git branch next": CodeBuiltOn,
		"echo mine >>dir/new": CodeBlocked,
	} {
		t.Run(code, func(t *testing.T) {
			s := newScratch(t, "")
			merged := s.merge(s.plan(), "")
			s.sh(script)
			before := s.sh(state)
			s.code(s.Undo(t.Context(), merged), code)
			s.equal(s.sh(state), before)
		})
	}
}

func TestAMergeThatACrashCutShortIsTakenBack(t *testing.T) {
	for name, script := range map[string]string{
		"among the files": "rm b; : >a; mkdir dir; echo new >dir/new",
		"before the ref":  "git read-tree -mu main bridge/fix",
	} {
		t.Run(name, func(t *testing.T) {
			s := newScratch(t, midWork)
			before, plan := s.sh(state), s.plan()
			journal := (&landing{Branch: s.b}).journal()
			must.Do(atomicfile.WriteJSON(journal, move{"refs/heads/main", plan.Onto, plan.Commit, plan.Checkout}))
			s.sh(script)
			s.equal(s.plan(), plan)
			s.equal(s.sh(state), before)

			must.Do(atomicfile.WriteJSON(journal, move{"refs/heads/main", plan.Onto, plan.Commit, plan.Checkout}))
			s.sh(script + "; echo mine >a")
			s.equal(s.plan().InTheWay, []string{"a"})
			s.equal(s.sh("cat a b"), "mine\ntwo")
		})
	}
}

func TestConflictsChangeNothingAndLandOnlyOnceSettled(t *testing.T) {
	s := newScratch(t, "echo uno >a; git commit -qam theirs")
	before, plan := s.sh(state), s.plan()
	s.equal(plan.Conflicts, []string{"a"})
	s.merge(plan, CodeBlocked)
	updated := must.Get(s.Update(t.Context(), s.b, "Update"))
	s.equal(must.Get(s.Update(t.Context(), s.b, "Update")), updated)
	s.equal(s.sh(state), before)
	s.equal(strings.Contains(updated.Conflicts, "Merge conflict in a"), true)

	s.b.Commit = updated.Commit
	s.equal(must.Get(s.Offer(t.Context(), s.b)), Offer{Unresolved: []string{"a"}})
	_, err := s.PlanMerge(t.Context(), s.b)
	s.code(err, CodeUnresolved)
	s.b.Commit = s.sh("git checkout -q bridge/fix; echo UNO >a; git commit -qam settle; git checkout -q main; git rev-parse bridge/fix")
	s.merge(s.plan(), "")
	s.equal(s.sh("cat a"), "UNO")
}

func TestOnlyHooksThatCannotStartTheAgentsCodeRun(t *testing.T) {
	s := newScratch(t, mainMoves+`hook .git/hooks/commit-msg 'grep -q Ticket "$1" || exit 1; echo Seen >>"$1"'
		hook .git/hooks/post-merge 'sh dir/new; touch ~/ran'; hook ~/spy 'touch ~/ran; cat'
		git config core.fsmonitor ~/spy; git config --global filter.spy.clean ~/spy; echo '* filter=spy' >.git/info/attributes`)
	plan := s.plan()
	s.equal(plan.Skipped, []string{"post-merge"})
	s.merge(plan, CodeHook)
	must.Get(s.Merge(t.Context(), plan, "Ticket 1"))
	s.equal(s.sh("test ! -e ~/ran; git log -1 --format=%B"), "Ticket 1\nSeen")

	s.sh("git reset -q --hard HEAD~; mkdir .husky; hook .husky/commit-msg true; git config core.hooksPath .husky")
	s.equal(s.plan().Skipped, []string{"commit-msg"})
}

func TestWhichHooksAreSelfContained(t *testing.T) {
	for script, want := range map[string]bool{
		`command -v git-lfs >/dev/null 2>&1 || { echo >&2 "\nNo 'git-lfs'; see (this)."; exit 2; }` + "\ngit lfs pre-push \"$@\"": true,
		"while read a b c d; do\n if [ \"$c\" = refs/heads/main ]; then exit 1; fi # npm test\ndone":                              true,
		"npm test": false, "./check": false, ". ./lib.sh": false, `echo "$(make)"`: false, "echo `make`": false, "x=$(make)": false,
		`"$1"`: false, "PATH=bin grep x": false, "true && make": false, "exec make": false, "echo a#b; make": false,
	} {
		if selfContained("#!/bin/sh\n"+script) != want {
			t.Errorf("%q is not taken as %v", script, want)
		}
	}
}

func TestAMergeIsSignedOnlyWhereThatAsksNothing(t *testing.T) {
	tools.Need(t, "ssh-keygen")
	for name, c := range map[string]struct {
		script string
		signed bool
	}{
		"an open key":  {"ssh-keygen -qt ed25519 -N '' -f ~/key", true},
		"a passphrase": {"ssh-keygen -qt ed25519 -a 1 -N secret -f ~/key", false},
		"another tool": {"hook ~/signer 'touch ~/ran'; git config gpg.ssh.program ~/signer", false},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScratch(t, mainMoves+"git config commit.gpgsign true; git config gpg.format ssh; git config user.signingkey ~/key\n"+c.script)
			plan := s.plan()
			s.equal([]bool{plan.Signed, plan.CannotSign, plan.Unsigned}, []bool{c.signed, !c.signed, true})
			s.merge(plan, "")
			s.equal(strings.Contains(s.sh("test ! -e ~/ran; git cat-file commit main"), "gpgsig"), c.signed)
		})
	}
}

func TestABranchThatOnlyARemoteHasIsMadeByTheMerge(t *testing.T) {
	for subject, script := range map[string]string{"fix": "", "Merge it": mainMoves} {
		t.Run(subject, func(t *testing.T) {
			s := newScratch(t, script+"git remote add fork ~/remote; git update-ref refs/remotes/fork/theirs main")
			s.b.Worktree.From, s.b.Worktree.Start = "theirs", "fork/theirs"
			s.equal(must.Get(s.Offer(t.Context(), s.b)), Offer{Merge: true, Push: true})
			before, plan := s.sh(state), s.plan()
			s.equal([]any{plan.Creates, plan.Commits, plan.Earlier}, []any{true, 1, 0})
			merged := s.merge(plan, "")
			s.equal(s.merge(plan, ""), merged)
			s.equal(s.sh("git log -1 --format=%s theirs; git rev-parse --abbrev-ref theirs@{u}"), subject+"\nfork/theirs")
			s.code(s.Undo(t.Context(), merged), "")
			s.equal(s.sh("git rev-parse theirs fork/theirs; "+state), plan.Onto+"\n"+plan.Onto+"\n"+before)
		})
	}
}
