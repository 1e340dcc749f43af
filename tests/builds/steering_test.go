package builds_test

import (
	"testing"
	"time"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
)

func TestPausingAtTheKeyboardLetsABuildGoOn(t *testing.T) {
	w := newWorld(t).start()
	release := make(chan struct{})
	b, _ := w.build("build shop: add a file", fakemodel.Text("Added.").After(release))
	w.Model.Wait(2)
	w.Contains(w.CLI("pause").Stdout, "go on")
	w.ask("build shop: the next", "Send RESUME")
	time.Sleep(time.Second) // time for the build to notice the pause, if it were to
	close(release)
	w.Contains(w.TG.WaitMessage("Swipe to go on").Text, "is done", "Added.")
	w.wrappedUp(b)
	w.CLI("resume")
	w.TG.WaitMessage("echo: the next")
}

func TestASecondRetryButtonBuildsNothingOnceTheBuildHasEnded(t *testing.T) {
	for first, name := range []string{"the notice first", "the report first"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			notice, report := w.failTwice()
			offers := []faketg.Message{notice, report}
			w.TG.Press(offers[first], "Retry")
			w.TG.WaitMessage("Build 2 in shop is done")
			w.TG.WaitAnswer(w.TG.Press(offers[1-first], "Retry"))
			if w.Settle(); len(w.builds()) != 2 || w.count("Build 2 in shop finished") != 1 {
				t.Error(w.TG.Transcript())
			}
		})
	}
}

func TestACommandSwipedOnAReportLeavesTheChatsConversationAlone(t *testing.T) {
	w := newWorld(t).start()
	w.ask("remember the figs", "echo: remember the figs")
	report := w.report("build shop: add a file", []fakemodel.Reply{write("new.txt")})
	for _, command := range []string{"/handoff", "/new", "/compact"} {
		w.Contains(w.ask(command, "changed nothing", faketg.ReplyTo(report)).Text, w.builds()[0].Worktree.Branch, w.shop)
	}
	w.Contains(w.ask("/continue", "terminal sessions", faketg.ReplyTo(report)).Text, w.shop)
	if w.ask("and now", "echo: and now"); !w.Model.Last().Contains("remember the figs") {
		t.Error("the conversation was lost")
	}
}
