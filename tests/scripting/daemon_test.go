package scripting_test

import (
	"fmt"
	"strings"
	"testing"

	"bridge/host/script/api"
	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

func TestARunawayEndsOnlyItsOwnHandler(t *testing.T) {
	for name, test := range map[string]struct{ body, complaint string }{
		"loop":      {`while true do pcall(function() while true do end end) end`, "ran too long"},
		"recursion": {`local function f() return 1 + f() end f()`, "stack overflow"},
		"string":    {`local s = "x" while true do s = s .. s end`, "longer than"},
		"table":     {`local t = {} for i = 1, 1e9 do t[i] = ("x"):rep(1e5) .. i end`, "holds more than"},
		"pattern":   {`(("a"):rep(300)):find((".-"):rep(8) .. "b")`, "ran too long"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := harness.New(t).Lua(`bridge.route { name = "wild", match = function(msg) return msg.text == "go wild" end,
				run = function() ` + test.body + ` end }`).Start()
			w.TG.Send("go wild")
			w.TG.Send("/status")
			status, notice := w.TG.WaitMessage("Alive"), w.TG.WaitMessage("lua/init.lua:2: ")
			w.Contains(notice.Text, test.complaint)
			if test.complaint == "ran too long" && status.ID > notice.ID {
				t.Errorf("/status waited for the runaway:\n%s", w.TG.Transcript())
			}
			w.Lua(`bridge.route { name = "tame", match = function() return true end, before = "chat",
				run = function(msg) msg:reply("kept: " .. msg.text) end }`)
			w.TG.Press(notice, "Retry")
			w.TG.WaitMessage("kept: go wild")
		})
	}
}

func TestPauseAndStopWorkWhateverTheScriptsDo(t *testing.T) {
	t.Parallel()
	w := harness.New(t).WithClaude().Lua(`
		bridge.route { name = "all", before = "edit", match = function(msg) return msg.text ~= "work" end,
			run = function() error("broken") end }
		bridge.on("failed", function() error("also broken") end)`).Start()
	for _, word := range []string{"/stop", "PAUSE"} {
		w.Model.Script(fakemodel.Bash("touch never"))
		work := w.TG.Send("work")
		w.TG.WaitAfter(work, "Run this command?")
		stop := w.TG.Send(word)
		w.TG.WaitAfter(stop, "A script failed on this")
		w.WaitStatus("the run to end", func(s api.Status) bool { return len(s.Runs) == 0 && s.Paused == (word == "PAUSE") })
	}
}

func TestReceiptsAndReplayOfARealRun(t *testing.T) {
	t.Parallel()
	w := harness.New(t).WithClaude().Start()
	w.Model.Script(fakemodel.Bash("touch made"), fakemodel.Text("It is **made**."))
	asked := w.TG.Send("make \x1b[31m a file")
	w.TG.Press(w.TG.WaitMessage("Run this command?"), "Allow")
	answer := w.TG.WaitMessage("It is made.")
	w.Settle()
	expect(w, 0, "why", `make \x1b[31m a file`, "chat: no other route took it", "tokens", `"It is made.": delivered`)
	for _, swiped := range []faketg.Message{asked, answer} {
		story := w.TG.WaitAfter(w.TG.Send("/why", faketg.ReplyTo(swiped)), "Received")
		w.Contains(story.Text, "a file", "Route: chat (no other route took it)", "Tokens: ", "Reply delivered")
	}
	expect(w, 0, "why --list --json", `"route": "command"`)
	expect(w, 1, "why 9999", "no message 9999")
	expect(w, 2, "why x")
	w.Settle()
	expect(w, 0, "lua replay", "0 of 3 messages would differ")
	w.Lua(`bridge.filter { name = "sign", on = "send", run = function(m) m.text = m.text .. " Bye." end }`)
	expect(w, 0, "lua replay", `now    "It is made. Bye."`, "1 of 3 messages would differ", "2 more cannot be compared")
	expect(w, 0, "lua replay --all", "depends on bridge.receipt.story")
}

func TestReplayDoesNotBlameScriptsForAVoiceNote(t *testing.T) {
	t.Parallel()
	w := harness.New(t).Start()
	w.TG.Send("", faketg.Voice([]byte("x")))
	w.TG.WaitMessage("The audio is kept")
	w.Settle()
	expect(w, 0, "lua replay", "0 of 1 messages would differ", "bridge.voice.hear")
}

func TestAReceiptSaysWhyAReplyDidNotArrive(t *testing.T) {
	t.Parallel()
	w := harness.New(t).Start()
	restore := w.TG.Fail("sendMessage", faketg.Status(400, "Bad Request: something odd"))
	w.TG.Send("/start")
	w.Settle()
	restore()
	expect(w, 0, "why", "refused by Telegram", "something odd")
	w.TG.Send("/why")
	w.Contains(w.TG.WaitMessage("Telegram refused the reply").Text, "something odd")
}

func TestReplayListsWhatWouldDifferAndHasNoEffects(t *testing.T) {
	t.Parallel()
	const scripts = `bridge.route { name = "long", match = function(msg) return #msg.text > %d end, run = function(msg)
			bridge.fs.append("seen", "x") bridge.store.set("last", msg.text) msg:reply("long") end }
		bridge.route { name = "short", match = function() return true end, run = function(msg) msg:reply("%s") end }`
	w := harness.New(t).Lua(fmt.Sprintf(scripts, 20, "short")).Start()
	for _, text := range []string{"tiny", "of middle size", "a message that is rather long", "thanks", "/start"} {
		w.TG.Send(text)
	}
	w.Settle()
	expect(w, 0, "lua replay", "0 of 5 messages would differ")
	w.Lua(fmt.Sprintf(scripts, 10, "brief"))
	sent := len(w.TG.Messages())
	output := expect(w, 0, "lua replay", "2 of 5 messages would differ",
		"\"tiny\"\n  was    \"short\"\n  now    \"brief\"", "\"of middle size\"\n  route  short -> long")
	expect(w, 0, "lua replay --since 0s --json", `"messages": 0`)
	w.Settle()
	if strings.Contains(output, "rather long") || w.Read("workspace/seen") != "x" || len(w.TG.Messages()) != sent {
		t.Errorf("the replay had an effect, or lists too much:\n%s", output)
	}
	w.Write("lua/init.lua", "error('no')")
	expect(w, 1, "lua replay", "lua/init.lua:1: no")
}
