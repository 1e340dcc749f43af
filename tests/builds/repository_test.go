package builds_test

import (
	"os"
	"path/filepath"
	"testing"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
)

func TestSubmodulesAreFilledFromTheCheckout(t *testing.T) {
	w := newWorld(t)
	add := func(dir, source, name string) {
		w.GitIn(dir, "-c", "protocol.file.allow=always", "submodule", "add", source, name)
		w.GitIn(dir, "commit", "--quiet", "--message=Add")
	}
	inner, lib := w.repository("inner"), w.repository("lib")
	add(lib, inner, "deep")
	add(w.shop, lib, "my lib")
	add(w.shop, inner, "unused")
	w.GitIn(w.shop, "-c", "protocol.file.allow=always", "submodule", "update", "--init", "--recursive")
	w.GitIn(w.shop, "submodule", "deinit", "unused")
	w.Must(os.RemoveAll(inner))
	w.Must(os.RemoveAll(lib))
	own := filepath.Join(w.shop, "my lib")
	w.file(own, "README.md", "the owner has moved on\n")
	w.GitIn(own, "commit", "--quiet", "--all", "--message=Later")
	before := w.GitIn(w.shop, "status", "--porcelain=v2") + w.GitIn(own, "for-each-ref")
	w.Lua(allowAll).Start()

	report := w.report("build shop: look", shell(`echo "saw $(cat my*/README.md) $(cat my*/deep/README.md) [$(git status --short)]"`))
	if !w.Model.Last().Contains("saw hello hello []") {
		t.Errorf("the agent got %q", w.Model.Last().Texts())
	}
	w.Contains(report.Text, "Nothing changed")

	report = w.report("now edit", []fakemodel.Reply{write("my lib/deep/mine.txt")}, faketg.ReplyTo(report))
	w.Contains(report.Text, "could not commit", "submodule")
	if after := w.GitIn(w.shop, "status", "--porcelain=v2") + w.GitIn(own, "for-each-ref"); after != before || w.find("mine.txt") == "" {
		t.Errorf("the work is gone, or the checkout changed from\n%s\nto\n%s", before, after)
	}
}

func TestABranchCalledBridgeBlocksNoBuild(t *testing.T) {
	w := newWorld(t).start()
	early := w.report("build shop: look", nil)
	w.GitIn(w.shop, "branch", "bridge")
	report := w.report("build shop: add a file", []fakemodel.Reply{write("new.txt")})
	report = w.report("and another", []fakemodel.Reply{write("other.txt")}, faketg.ReplyTo(report))
	w.Contains(report.Text, "2 commits")
	w.wrappedUp(w.builds()[1])

	refusal := w.ask("go on", "did not finish", faketg.ReplyTo(early))
	w.Contains(refusal.Text, "beside bridge: rename that one")
	w.Lacks(refusal.Text, "fatal")
	w.GitIn(w.shop, "rev-parse", "--verify", "refs/heads/bridge")
}

func TestAMovedRepositoryIsSaidToHaveMovedOnce(t *testing.T) {
	w := newWorld(t).start()
	report := w.report("build shop: add a file", []fakemodel.Reply{write("new.txt")})
	w.ask("PAUSE", "Paused")
	w.ask("build shop: later", "Send RESUME")
	w.Must(os.Rename(w.shop, w.shop+"-moved"))
	w.TG.Press(report, "Diff")
	w.Contains(w.TG.WaitMessage("no longer in").Text, w.shop)
	w.TG.Press(report, "Discard")
	w.TG.Press(w.TG.WaitMessage("with all its commits?"), "Discard")
	w.ask("go on", "no longer in", faketg.ReplyTo(report))
	w.ask("RESUME", "did not finish")
	if w.Settle(); w.count("no longer in") != 4 || w.count("cannot build")+w.count("is gone") != 0 || len(w.builds()) != 2 {
		t.Error(w.TG.Transcript())
	}
	w.Must(os.Rename(w.shop+"-moved", w.shop))
	w.Contains(w.report("go on", []fakemodel.Reply{write("other.txt")}, faketg.ReplyTo(report)).Text, "2 commits")
}
