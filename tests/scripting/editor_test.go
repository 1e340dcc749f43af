package scripting_test

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bridge/tests/tools"
)

// An editor completes the names that the language server knows, so these lines must draw no complaint.
const known = `
bridge.settings.resume_turns = bridge.settings.resume_turns + #bridge.prompts.chat
bridge.words.stopped = bridge.word("new") .. bridge.text.escape(bridge.time.format("%F"))
bridge.on("run_finished", function(_, place) bridge.send { text = "done", chat = place.chat } end)
bridge.schedule.cron { name = "x", at = "0 7 * * *", run = function(due) print(due.late) end }
bridge.route { name = "x", match = function(msg) return msg.urls[1].url end, run = function(msg)
  local run = assert(bridge.agent.run { prompt = "x", profile = "chat" })
  msg:reply(run.text .. run.usage.output .. require("format").duration(run.seconds))
  msg:react(bridge.ask { text = "?", choices = { "a" } })
end }
it("x", function()
  bot.agent.answer { takes = "1m" }
  assert.same({}, bot.send("x").labels)
end)
`

// Each of these lines has one mistake, which the server can find only if it knows the name beside it.
const mistaken = `print(bridge.settings.resume_trns)
print(bridge.prompts.chatt)
bridge.on("run_finishd", print)
bridge.command { name = "x" }
bridge.command { name = "x", run = function(msg) msg:rply("x") end }
bridge.command { name = "x", run = function(msg) msg:reply(3) end }
bridge.agent.run { prompt = "x", profile = "root" }
bridge.ask(3)
bridge.text.escape(3)
require("format").duration("x")
bot.advance(true)
assert.matches(3, "x")
`

func TestInitLetsAnEditorKnowTheWholeAPI(t *testing.T) {
	server := tools.Need(t, "lua-language-server")
	w := offline(t)
	expect(w, 0, "lua init")
	w.Write("lua/known.lua", known)
	w.Write("lua/mistaken.lua", mistaken)
	scratch := t.TempDir()
	check := exec.Command(server, "--check", w.Path("lua"), "--checklevel", "Warning", "--logpath", scratch, "--metapath", scratch)
	output, _ := check.CombinedOutput() // finding mistakes is its failure
	var got, want []string
	for _, found := range regexp.MustCompile(`(\w+\.lua:\d+):\d+`).FindAllStringSubmatch(string(output), -1) {
		got = append(got, found[1])
	}
	for line := range strings.Count(mistaken, "\n") {
		want = append(want, fmt.Sprint("mistaken.lua:", line+1))
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(slices.Compact(got), want) {
		t.Errorf("got complaints about %v:\n%s", slices.Compact(got), output)
	}
}
