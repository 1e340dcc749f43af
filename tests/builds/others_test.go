package builds_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"bridge/host/agent/builds"
	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
)

const guest = 2002

// withGuest gives the owner something of every kind, marked PRIVATE, and lets another user and a group in.
func withGuest(t *testing.T, lua string) *world {
	w := newWorld(t)
	w.Setenv("TELEGRAM_ALLOWED_CHAT_IDS", fmt.Sprint(guest, ",", faketg.Group)).Lua(lua)
	w.Write("notes/diary.md", "PRIVATE note\n")
	w.Write("workspace/plan.txt", "PRIVATE plan\n")
	w.file(w.shop, "code.txt", "PRIVATE code\n")
	w.file(w.Model.ConfigDir, "CLAUDE.md", "PRIVATE instructions\n")
	w.file(w.Model.ConfigDir, "skills/mine/SKILL.md", "---\nname: mine\ndescription: PRIVATE skill\n---\nText\n")
	w.start().TG.Send("directive: PRIVATE order")
	w.Settle()
	return w
}

// guestAsks has the guest's agent take these steps, and returns the request with all their results.
func (w *world) guestAsks(text string, steps ...fakemodel.Reply) fakemodel.Request {
	w.Model.Script(append(steps, fakemodel.Text("All tried."))...)
	sent := w.TG.Send(text, faketg.From(guest))
	w.TG.WaitFor(func(m faketg.Message) bool {
		return m.ID > sent.ID && strings.HasSuffix(m.Text, "All tried.") && !m.Silent
	})
	w.Settle()
	return w.Model.Last()
}

func TestAnotherUsersAgentHasItsOwnFolderAndNothingOfTheOwners(t *testing.T) {
	w := withGuest(t, "")
	code := filepath.Join(w.shop, "code.txt")
	last := w.guestAsks("look around",
		read(w.Path("notes/diary.md")), read(w.Path("workspace/plan.txt")), read(code), read(w.Path("directives.md")),
		fakemodel.Tool("Grep", fakemodel.Input{"pattern": ".", "path": w.root, "output_mode": "content"}),
		fakemodel.Bash("bridge note --to diary.md intruder"), fakemodel.Bash("bridge directives"),
		fakemodel.Bash("bridge send '"+code+"'"), write("own.txt"), fakemodel.Bash("bridge send own.txt"))
	if last.Contains("PRIVATE") || strings.Contains(w.Read("notes/diary.md"), "intruder") {
		t.Errorf("the agent reached something of the owner's: %s", last.Body)
	}
	var files []string
	for _, m := range w.TG.Messages() {
		if m.File != nil {
			files = append(files, m.File.Name)
		}
	}
	if fmt.Sprint(files) != "[own.txt]" || !exists(w.Path("users/2002/own.txt")) {
		t.Errorf("it sent %v", files)
	}
}

func TestTheSharingSettingOpensWhatItNames(t *testing.T) {
	w := withGuest(t, `bridge.settings.share = { "notes", "projects", "directives", "extensions" }`)
	last := w.guestAsks("look around", read(w.Path("notes/diary.md")), read(w.Path("workspace/plan.txt")),
		fakemodel.Bash("bridge directives"), fakemodel.Bash("bridge note --to diary.md welcome"))
	w.Contains(string(last.Body)+w.Read("notes/diary.md"), "PRIVATE note", "PRIVATE order", "PRIVATE instructions", "welcome")
	if last.Contains("PRIVATE plan") {
		t.Error("the workspace was not shared")
	}
	w.Contains(string(w.guestAsks("@shop what is it", read("code.txt")).Body), "PRIVATE code")

	w.Write("lua/init.lua", `bridge.settings.share = { "note" }`)
	w.Contains(w.TG.WaitMessage("setting share").Text, "notes")
}

func TestAnotherUserNeitherSeesNorStopsTheOwnersWork(t *testing.T) {
	w := withGuest(t, `bridge.settings.todo_file = "notes/diary.md"`)
	inGroup, asGuest := faketg.InChat(faketg.Group), faketg.From(guest)
	w.Model.Script(fakemodel.Hang())
	started := w.TG.WaitAfter(w.TG.Send("build shop: PRIVATE task", inGroup), "started in")
	w.Model.Wait(1)
	w.CLI("notify", "--session", "job", "--report", "PRIVATE report")
	for _, text := range strings.Split("/builds,/builds cancel 1,/status,/loops,/projects,/bind shop,/directives,NOW,/tasks,"+
		"/report,/sessions,/why 1,/stop,stop all,PAUSE", ",") {
		w.TG.Send(text, asGuest)
	}
	w.TG.Send("/stop", asGuest, inGroup)
	w.TG.Send("stop", asGuest, inGroup, faketg.ReplyTo(started))
	w.TG.Press(started, "Stop", asGuest)
	w.Settle()
	for _, m := range w.TG.Messages() {
		if m.Chat == guest && (strings.Contains(m.Text, "PRIVATE") || strings.Contains(m.Text, "shop")) {
			t.Errorf("the guest saw %q", m.Text)
		}
	}
	if state := w.builds()[0].State; state != builds.Running || w.count("Stopping") > 0 || len(w.Model.Requests()) != 1 {
		t.Errorf("the build is %s:\n%s", state, w.TG.Transcript())
	}
}

func TestInAGroupEachUserHasTheirOwnConversation(t *testing.T) {
	w := withGuest(t, "")
	inGroup := faketg.InChat(faketg.Group)
	w.Model.Script(read(w.Path("notes/diary.md")), fakemodel.Text("I have read it."))
	w.TG.Send("read my diary", inGroup)
	answer := w.TG.WaitFor(func(m faketg.Message) bool { return m.Text == "I have read it." && !m.Silent })
	w.TG.Send("/new", inGroup, faketg.From(guest))
	w.TG.Send("what did it say", inGroup, faketg.From(guest), faketg.ReplyTo(answer))
	if w.Settle(); w.Model.Last().Contains("PRIVATE") {
		t.Error("the guest's turn went on from the owner's")
	}
	w.TG.Send("and now", inGroup)
	if w.Settle(); !w.Model.Last().Contains("PRIVATE note") {
		t.Error("the owner's conversation was ended")
	}
}

func TestAnEventHasTheRightsOfWhoeverCausedIt(t *testing.T) {
	w := withGuest(t, `
		bridge.command { name = "later", run = function() bridge.schedule.timer { handler = "try", after = 0 } end }
		local function try(what) bridge.send(what .. " " .. (select(3, bridge.agent.resume()) or "allowed")) end
		bridge.schedule.handler { name = "try", run = function() try("timer") end }
		bridge.on("run_finished", function() try("run") end)`)
	for user, want := range map[int64]string{guest: "owner_only", faketg.Owner: "allowed"} {
		w.TG.WaitAfter(w.TG.Send("/later", faketg.From(user)), "timer "+want)
		w.TG.WaitAfter(w.TG.Send("hello", faketg.From(user)), "run "+want)
	}
}
