package builds_test

import (
	"fmt"
	"testing"
	"time"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
)

func TestWhatCannotBeBuiltCostsOneReply(t *testing.T) {
	w := newWorld(t)
	w.folder("plain")
	w.GitIn(w.folder("empty"), "init", "--quiet")
	w.Setenv("TELEGRAM_ALLOWED_CHAT_IDS", "77").Start()
	w.TG.AddChat(77)
	cases := map[string]string{
		"Build error: undefined name": "no project error",
		"build ../my projects: x":     "no project",
		"build plain: x":              "not a git repository",
		"build pla: x":                "not a git repository",
		"build empty: x":              "no commit",
		"build shop:":                 "build project: task",
		"@shpo hello":                 "no project shpo",
		"@shop":                       "Put your question",
	}
	for text, want := range cases {
		w.TG.WaitAfter(w.TG.Send(text), want)
	}
	w.TG.Send("build shop: x", faketg.From(77), faketg.InChat(77))
	w.TG.WaitMessage("Only the owner")
	w.nothingStarted()
	if said := w.TG.Texts(); len(said) != len(cases)+1 {
		t.Errorf("the replies are %q", said)
	}
}

func TestADoubtfulBuildWaitsForItsButton(t *testing.T) {
	w := newWorld(t)
	w.repository("error-pages")
	w.repository("shop tools")
	w.Start()
	inexact := w.TG.WaitAfter(w.TG.Send("Build error: undefined name"), "Build this in error-pages?")
	old := w.TG.WaitAfter(w.TG.Send("build shop: old wish", faketg.Date(time.Now().Add(-61*time.Minute))), "Still build it")
	several := w.TG.WaitAfter(w.TG.Send("build sho: which"), "Which one?")
	if labels := fmt.Sprint(several.Labels()); labels != "[Build in shop Build in shop tools Send as chat]" {
		t.Errorf("the buttons are %s", labels)
	}
	w.nothingStarted()

	w.TG.Press(inexact, "Build in error-pages")
	w.TG.Press(old, "Build in shop")
	w.TG.Press(several, "Build in shop tools")
	for project, task := range map[string]string{"error-pages": "undefined name", "shop": "old wish", "shop tools": "which"} {
		w.Contains(w.TG.WaitMessage("in "+project+" is done").Text, "echo: "+task)
	}
}

func TestInStrictModeTheTaskComesOnlyThroughPoll(t *testing.T) {
	w := newWorld(t)
	w.Lua(`bridge.settings.strict = true`).Start()
	w.Model.Script(fakemodel.Bash("bridge poll"), fakemodel.Text("Read."))
	w.TG.Send("build shop: paint the walls purple")
	w.TG.WaitMessage("is done")
	if first := w.Model.Wait(1); first.Contains("paint the walls") || first.Contains("paint-the-walls") {
		t.Error("the task is in the prompt")
	}
	w.Contains(w.Model.Last().ToolResults()[0].Text, "paint the walls purple")
}

func TestTheRunFilterCanRefuseABuild(t *testing.T) {
	w := newWorld(t)
	w.Lua(`bridge.filter { name = "no", on = "run", run = function(run) return "No " .. run.profile .. " today." end }`).Start()
	w.TG.Send("build shop: x")
	w.TG.WaitMessage("No build today.")
	w.nothingStarted()
}

func TestAMissingAgentIsReportedAndLeavesNoBranch(t *testing.T) {
	w := newWorld(t)
	w.Setenv("BRIDGE_CLAUDE", w.Path("nothing")).Start()
	w.TG.Send("build shop: x")
	report := w.TG.WaitMessage("not installed")
	if left := w.GitIn(w.shop, "branch", "--list", "bridge/*"); left != "" || fmt.Sprint(report.Labels()) != "[Retry]" {
		t.Errorf("the branches are %q after %v", left, report)
	}
}

func TestAForwardRightAfterTheRequestReachesItsBuild(t *testing.T) {
	w := newWorld(t).start()
	w.Model.Handle(func(r fakemodel.Request) fakemodel.Reply {
		switch {
		case len(r.ToolResults()) > 0:
			return fakemodel.Text("Read.")
		case r.Contains("forwarded content"):
			return fakemodel.Bash("bridge poll")
		}
		return fakemodel.Hang()
	})
	now := faketg.Date(time.Now())
	w.TG.WaitAfter(w.TG.Send("build shop: fix this", now), "Build 1 started")
	w.TG.Send("the till is broken", faketg.Forwarded(), now)
	w.TG.WaitMessage("Build 2 in shop is done")
	w.Contains(w.Model.Last().ToolResults()[0].Text, "fix this", "the till is broken")
	w.Eventually("the first build to go without a word", func() bool { return len(w.TG.Calls("deleteMessage")) == 1 })
	w.Settle()
	if left := w.GitIn(w.shop, "branch", "--list", "bridge/*"); left != "" || w.count("Build 1 in") > 0 || exists(w.Path("notes/Inbox")) {
		t.Errorf("the branches are %q after:\n%s", left, w.TG.Transcript())
	}
}
