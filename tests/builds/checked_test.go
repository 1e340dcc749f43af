package builds_test

import (
	"path/filepath"
	"testing"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
)

func TestWithNoSandboxAnAdoptedCheckAsksAndItsGrantLasts(t *testing.T) {
	w := newWorld(t)
	ran := filepath.Join(w.root, "ran")
	w.file(w.shop, "test.sh", "touch '"+ran+"'")
	w.commitAll()
	w.Model.Script(write("new.txt"), fakemodel.Bash("sh test.sh 2>&1 | tail -3"), fakemodel.Text("Written."))
	w.start().TG.Send("build shop: add a file")
	w.TG.Press(w.TG.WaitButton("tail -3", "Deny"), "Deny")

	w.TG.Press(w.tap(w.TG.WaitMessage("Written."), "Use it as the check", "Run this command?"), "Deny")
	report := w.TG.WaitMessage("Not checked: sh test.sh was not allowed")
	if exists(ran) {
		t.Fatal("the check ran without leave")
	}
	w.TG.Press(w.tap(report, "Check again", "Run this command?"), "Allow any command for this build")
	report = w.TG.WaitMessage("Check passed: sh test.sh")
	if n := len(w.Model.Requests()); n != 3 {
		t.Errorf("the checks took the model's requests to %d", n)
	}
	w.Contains(w.report("another", shell("echo 1 >other.txt"), faketg.ReplyTo(report)).Text, "Check passed", "2 commits")
}

func TestABuildThatIsSwipedOnAConversationGetsWhatWasFoundThere(t *testing.T) {
	w := newWorld(t)
	w.repository("org/api")
	w.Start()
	w.Model.Script(fakemodel.Text("In till.js."), fakemodel.Text("Line 7."), fakemodel.Text("Something later."))
	answer := w.ask("which line?", "Line 7.", faketg.ReplyTo(w.ask("@org/api where is the bug?", "In till.js.")))
	w.ask("and else?", "Something later.", faketg.ReplyTo(answer))
	w.Contains(w.report("build org/api: fix it", []fakemodel.Reply{poll}, faketg.ReplyTo(answer)).Text, "in org/api is done")
	polled := w.Model.Last().ToolResults()[0].Text
	w.Contains(polled, "where is the bug?", "In till.js.", "which line?", "Line 7.")
	w.Lacks(polled, "Something later.")
	w.Lacks(string(w.Model.Requests()[3].Body), "In till.js.")
}
