package builds_test

import (
	"path/filepath"
	"strings"
	"testing"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
)

func TestABuildLeavesTheCheckoutAloneAndReportsFromItsBranchPoint(t *testing.T) {
	w := newWorld(t).start()
	w.file(w.shop, "staged.txt", "staged\n")
	w.GitIn(w.shop, "add", "staged.txt")
	w.file(w.shop, "README.md", "edited\n")
	release := make(chan struct{})
	outside := filepath.Join(w.shop, "outside.txt")
	b, _ := w.build("Build SHOP: add a file", write(outside), fakemodel.Text("I added **it**.").After(release))
	w.Contains(w.Model.Wait(3).System(), "Never push", "never merge")
	w.GitIn(w.shop, "commit", "--quiet", "--message=Moved", "README.md")
	w.file(w.shop, "README.md", "edited again\n")
	before := w.GitIn(w.shop, "status", "--porcelain=v2", "--branch")

	hooked := filepath.Join(w.root, "hooked")
	for _, hook := range []string{"pre-commit", "post-commit", "reference-transaction"} {
		w.file(w.shop, ".git/hooks/"+hook, "#!/bin/sh\ntouch '"+hooked+"'\n")
	}
	w.GitIn(w.shop, "config", "commit.gpgsign", "true")
	close(release)
	report := w.TG.WaitMessage("is done")
	w.Contains(report.Text, b.Worktree.Branch, "1 commit", "Update new.txt", "1 file changed, +2 −0", "new.txt", "I added it.", " s, $")
	w.wrappedUp(b)
	if after := w.GitIn(w.shop, "status", "--porcelain=v2", "--branch"); after != before || exists(hooked) || exists(outside) {
		t.Errorf("a hook ran, or the checkout changed from\n%s\nto\n%s", before, after)
	}
	var tokens int
	w.Query("SELECT output FROM runs WHERE profile = 'build' AND session != '' AND cost_usd > 0", &tokens)
	if tokens != 3*fakemodel.OutputTokens {
		t.Errorf("the run is recorded with %d tokens", tokens)
	}

	w.TG.Press(report, "Diff")
	w.TG.Press(w.TG.WaitMessage("+one\n+two"), "Patch")
	diff := w.TG.WaitFor(func(m faketg.Message) bool { return m.File != nil })
	if patch := string(diff.File.Data); !strings.Contains(patch, "+two") || strings.Contains(patch, "README") {
		t.Errorf("the diff is\n%s", patch)
	}
	w.TG.Press(report, "Discard")
	question := w.TG.WaitMessage("with all its commits?")
	w.GitIn(w.shop, "rev-parse", "--verify", b.Worktree.Branch)
	w.TG.Press(question, "Discard")
	w.TG.WaitMessage("Discarded")
	if left := w.GitIn(w.shop, "branch", "--list", "bridge/*"); left != "" {
		t.Errorf("%s is left", left)
	}
	w.TG.Send("one more thing", faketg.ReplyTo(report))
	w.TG.WaitMessage("Its branch no longer exists")
}

func TestASwipeContinuesOnTheSameBranchAndSession(t *testing.T) {
	w := newWorld(t)
	w.Lua("bridge.settings.steer = false").Start()
	w.TG.Send("build shop: look first")
	report := w.TG.WaitMessage("Nothing changed")
	if left := w.GitIn(w.shop, "branch", "--list", "bridge/*"); left != "" || len(report.Buttons) > 0 {
		t.Errorf("a branch with no work is left: %s", left)
	}
	w.TG.WaitChange(w.TG.Send("thanks", faketg.ReplyTo(report)), func(m faketg.Message) bool { return m.Reaction != "" })

	w.Model.Script(write("new.txt"), fakemodel.Text("First."), write("other.txt"), fakemodel.Text("Second."))
	w.TG.Send("now write it", faketg.ReplyTo(report))
	w.TG.Send("and another", faketg.ReplyTo(report))
	w.Contains(w.TG.WaitMessage("Second.").Text, "2 commits", "2 files changed")
	if last := w.Model.Last(); !last.Contains("look first") || !last.Contains("now write it") {
		t.Error("the session was not resumed")
	}
	list := w.builds()
	if len(list) != 3 || list[2].Worktree.Branch != list[0].Worktree.Branch {
		t.Fatalf("the builds are %v", list)
	}
	w.wrappedUp(list[2])
}

func TestWorkThatCannotBeCommittedStaysAndTheReportSaysWhere(t *testing.T) {
	w := newWorld(t).start()
	w.file(w.shop, ".git/info/attributes", "new.txt filter=vault\n")
	w.GitIn(w.shop, "config", "filter.vault.clean", "false")
	w.GitIn(w.shop, "config", "filter.vault.required", "true")
	b, _ := w.build("build shop: add a secret")
	w.Contains(w.TG.WaitMessage("could not commit").Text, b.Worktree.Dir)
	if !exists(filepath.Join(b.Worktree.Dir, "new.txt")) {
		t.Error("the work is gone")
	}
}

func TestTheReportNamesNestedRepositories(t *testing.T) {
	w := newWorld(t)
	w.Lua(allowAll).Start()
	w.build("build shop: vendor it", fakemodel.Bash("git init -q inner && echo x > inner/x"))
	w.Contains(w.TG.WaitMessage("is done").Text, "without their history: inner", "inner/x")
}

func TestAScriptWorksInAWorktreeOfItsOwn(t *testing.T) {
	w := newWorld(t)
	w.Lua(`bridge.command { name = "stamp", run = function(msg)
		local tree = assert(bridge.worktree.plan(bridge.project.resolve("shop").project.path, "stamp"))
		assert(bridge.worktree.create(tree))
		assert(bridge.fs.write(tree.dir .. "/stamp", "x"))
		assert(bridge.worktree.finish(tree, "Stamp"))
		assert(bridge.worktree.reopen(tree))
		msg:reply("commits: " .. assert(bridge.worktree.finish(tree, "Again")).commits)
	end }`).Start()
	w.TG.Send("/stamp")
	w.TG.WaitMessage("commits: 1")
	w.Contains(w.GitIn(w.shop, "log", "--all", "--oneline", "--decorate"), "bridge/stamp-", "Stamp")
}
