package builds_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/tidwall/gjson"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
)

func (w *world) inShop(name string) string {
	data, _ := os.ReadFile(filepath.Join(w.shop, name))
	return string(data)
}

func TestWorkEditsTheCheckoutAndEachTurnIsUndoneAlsoAfterACrash(t *testing.T) {
	w := newWorld(t)
	w.WithSandbox().Start()
	w.file(w.shop, "mine.txt", "not committed\n")
	repository := func() string { return w.inShop(".git/index") + w.GitIn(w.shop, "for-each-ref") }
	before := repository()
	w.ask("/work shop", "edits your checkout")
	answer := w.report("mend it", []fakemodel.Reply{write("new.txt"), fakemodel.Bash("echo more >> README.md; rm mine.txt")})
	w.Contains(answer.Text, "Changed 3 files", "README.md +1", "mine.txt +0 −1", "new.txt +2")
	w.Contains(w.ask("/diff", "+more").Text, "-not committed")
	w.Contains(w.ask("/status", "Alive").Text, "% full", "Editing shop")

	asked := len(w.Model.Requests())
	w.Model.Script(fakemodel.Bash("echo half > half.txt"), fakemodel.Hang())
	sent := w.TG.Send("go on")
	w.Model.Wait(asked + 2)
	w.ask("/undo", "still at work")
	w.Kill().Start()
	w.TG.WaitAfter(sent, "half.txt +1")
	w.TG.WaitAfter(sent, "went down")
	w.ask("/undo", "Undone: half.txt")

	w.file(w.shop, "new.txt", "the owner's\n")
	w.TG.Press(answer, "Undo")
	w.Contains(w.TG.WaitMessage("Undone: README.md, mine.txt").Text, "changed since: new.txt")
	if got := w.inShop("README.md") + w.inShop("mine.txt") + w.inShop("new.txt") + w.inShop("half.txt"); got != "hello\nnot committed\nthe owner's\n" {
		t.Errorf("the checkout holds %q", got)
	}
	if repository() != before {
		t.Error("the index or a ref has changed")
	}
	w.ask("/new", "new conversation")
	w.ask("what now?", "No files changed", faketg.ReplyTo(answer))
	if last := w.Model.Last(); !last.Contains("mend it") || !last.Contains("the owner has undone") {
		t.Errorf("the conversation was not reopened, or not told of the undo: %q", last.Texts())
	}
}

func TestNothingChangesUntilAPlanIsApproved(t *testing.T) {
	w := newWorld(t)
	w.WithSandbox().Start()
	// The model gives one reply, writes a plan where it is told to, proposes that, and gives the rest.
	plans := func(before fakemodel.Reply, plan string, after ...fakemodel.Reply) {
		w.Model.Script(before)
		w.Model.Handle(func(r fakemodel.Request) fakemodel.Reply {
			w.Model.Script(append([]fakemodel.Reply{fakemodel.Tool("ExitPlanMode", fakemodel.Input{})}, after...)...)
			file := filepath.Join(w.Model.ConfigDir, string(regexp.MustCompile(`plans/[\w-]+\.md`).Find(r.Body)))
			return fakemodel.Tool("Write", fakemodel.Input{"file_path": file, "content": plan})
		})
	}
	early := write("early.txt").And(fakemodel.Bash("echo x > early.sh"))
	w.ask("/work shop", "edits your checkout")
	w.TG.Press(w.ask("/effort", "The effort is"), "low")
	w.TG.WaitMessage("The effort is now low")

	plans(early, "Plan A", fakemodel.Text("What instead?"))
	w.TG.Press(w.ask("/plan add a file", "Plan A"), "Reject")
	w.Contains(w.TG.WaitMessage("Still planning").Text, "What instead?")
	plans(early, "Plan B", fakemodel.Bash("echo x > late.sh"), fakemodel.Text("Added."))
	w.TG.Press(w.ask("a shorter one", "Plan B"), "Approve")
	w.Contains(w.TG.WaitMessage("Changed").Text, "Changed 1 file", "late.sh")
	if effort := gjson.GetBytes(w.Model.Last().Body, "output_config.effort").Str; effort != "low" {
		t.Errorf("the effort is %q", effort)
	}

	plans(early, "Plan C", write("new.txt"), fakemodel.Text("Built."))
	w.TG.Press(w.ask("/plan build shop: add a file", "Plan C"), "Approve")
	w.TG.WaitMessage("is done")
	if got := w.GitIn(w.shop, "diff", "--name-only", "main", w.builds()[0].Worktree.Branch); got != "new.txt" {
		t.Errorf("the build has changed %q", got)
	}
}
