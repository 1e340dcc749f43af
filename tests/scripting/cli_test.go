// Package scripting_test drives the built bridge as someone who writes scripts does.
package scripting_test

import (
	"encoding/xml"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"bridge/host/content/voice"
	"bridge/host/script/scaffold"
	"bridge/tests/harness"
)

// offline is a bridge with no token and no daemon.
func offline(t *testing.T) *harness.World {
	t.Parallel()
	w := harness.New(t)
	w.Must(os.Remove(w.Path(".env")))
	return w
}

// expect runs a command, checks its exit code and that it prints each of the parts, and returns what it printed.
func expect(w *harness.World, code int, command string, parts ...string) string {
	w.T.Helper()
	result := w.CLI(strings.Fields(command)...)
	output := strings.ReplaceAll(result.Stdout+result.Stderr, w.Path("lua")+string(os.PathSeparator), "")
	output = strings.ReplaceAll(output, strings.ReplaceAll(w.Path("lua"), `\`, "/")+"/", "")
	if result.Code != code {
		w.T.Errorf("`bridge %s` exited with %d, not %d:\n%s", command, result.Code, code, output)
	}
	w.Contains(output, parts...)
	return output
}

func TestTheManualsSnippetsPassAfterInit(t *testing.T) {
	w := offline(t)
	expect(w, 1, "lua test", "no tests found", "init_test.lua")
	expect(w, 0, "lua init", "init.lua", ".luarc.json", "Tests go in init_test.lua")
	manual, err := os.ReadFile("../../docs/scripting.md")
	w.Must(err)
	snippets := regexp.MustCompile("(?s)```lua\n-- (\\S+)\n(.*?)```").FindAllStringSubmatch(string(manual), -1)
	if len(snippets) != strings.Count(string(manual), "```lua") {
		t.Fatal("every snippet must start with a comment that names its file")
	}
	for _, snippet := range snippets {
		w.Write("lua/"+snippet[1], w.Read("lua/"+snippet[1])+snippet[2])
	}
	expect(w, 0, "lua test", "3 passed, 0 failed")
	expect(w, 0, "lua check", "No problems")
	expect(w, 0, "lua init")
	w.Contains(w.Read("lua/init.lua"), "water")
}

func TestTheReadmesScriptWorks(t *testing.T) {
	w := offline(t)
	readme, err := os.ReadFile("../../README.md")
	w.Must(err)
	for _, snippet := range regexp.MustCompile("(?s)```lua\n(.*?)```").FindAllSubmatch(readme, -1) {
		w.Write("lua/commands/readme.lua", string(snippet[1]))
	}
	w.Write("lua/a_test.lua", `it("writes the stand-up", function()
		bot.agent.answer("Three lines.")
		assert.same({ "yesterday", "today" }, bot.send("/standup").labels)
		assert.equal("Three lines.", bot.press("today").text)
		assert.contains("from today", bot.agent.runs[1].prompt)
	end)`)
	expect(w, 0, "lua test", "1 passed, 0 failed")
}

func TestTheTablesCanBeWalkedInTheTrialLoadAnEventAndATest(t *testing.T) {
	w := offline(t)
	w.Lua(`assert(next(bridge.prompts) and bridge.json.decode(bridge.json.encode(bridge.settings)).models)
		for key, word in pairs(bridge.words) do
			if key == "new" then
				bridge.words[key] = word .. "!"
				bridge.command { name = "walked", run = function(msg) msg:reply(bridge.words.new) end }
			end
		end`)
	w.Write("lua/a_test.lua", `it("walks", function()
		assert.truthy(next(bridge.words))
		assert.equal(bot.shipped("words").new .. "!", bridge.words.new)
		assert.equal(bridge.words.new, bot.send("/walked").markdown)
	end)`)
	expect(w, 0, "lua test", "1 passed, 0 failed")
}

func TestAMistakeIsBlamedOnTheScriptsOwnLine(t *testing.T) {
	w := offline(t)
	w.Lua("bridge.command { name = 'x', aliases = { '/y' }, run = print }\nbridge.send('hi')")
	expect(w, 1, "lua check", "lua/init.lua:1: bridge.command: name must be", "lua/init.lua:2: bridge.chat.send cannot be called")
}

func TestAFailureShowsFileLineAndDiff(t *testing.T) {
	w := offline(t)
	w.Lua("bridge.command { name = 'x', run = function(msg)\n print('got here')\n msg:reply { txet = 'hi' }\nend }")
	w.Write("lua/a_test.lua", `it("same", function()
		assert.same({ a = 1, b = { 2 } }, { a = 1, b = { 3 } })
	end)
	it("argument", function() bot.send("/x") end)
	it("setting", function() bridge.settings.progress = "yes" end)
	it("button", function() bot.press("Nope") end)
	it("outer local", function() local f = print; bot.setup(function() f() end) end)
	it("loop", function() while true do end end)
	it("fine", function() end)`)
	w.Write("lua/b_test.lua", "it(")
	expect(w, 1, "lua test", "1 passed, 7 failed",
		"a_test.lua:2: the values differ", "-    2,\n  +    3,",
		"a_test.lua:4: a script failed: lua/init.lua:3: ", `did you mean "text"?`, "got here",
		"a_test.lua:5: bridge.settings.progress must be a boolean", `a_test.lua:6: there is no button "Nope"`,
		"a_test.lua:7: the function runs in other Lua states", "a_test.lua:8: script ran too long", "b_test.lua:1: ")
}

func TestReportsAndFilter(t *testing.T) {
	w := offline(t)
	w.Lua("bridge.command { name = 'x', run = function(msg)\n if msg.args == 'a' then\n msg:reply('a')\n end\nend }")
	w.Write("lua/a_test.lua", `describe("Group", function()
		it("good #1", function() bot.send("/x") end)
		it("<bad>", function() error("\1 & more") end)
	end)`)
	expect(w, 0, "lua test --filter GOOD --coverage", "1 passed", "lua/init.lua  not run: 3\n")
	expect(w, 1, "lua test --filter absent", "no tests found")
	expect(w, 1, "lua test --format tap", "1..2\nok 1 - a_test.lua: Group good \\#1\nnot ok 2 - ")
	expect(w, 2, "lua test --format html")
	var suite struct {
		Failures int `xml:"failures,attr"`
		Cases    []struct {
			Name string `xml:"name,attr"`
		} `xml:"testcase"`
	}
	w.Must(xml.Unmarshal([]byte(w.CLI("lua", "test", "--format", "junit", "--coverage").Stdout), &suite))
	if suite.Failures != 1 || fmt.Sprint(suite.Cases) != "[{Group good #1} {Group <bad>}]" {
		t.Errorf("got %+v", suite)
	}
}

func TestWatchRunsAgainAfterAnEdit(t *testing.T) {
	w := offline(t)
	w.Write("lua/a_test.lua", `it("x", function() assert.equal("hi", bot.send("/x").text) end)`)
	watching := w.Spawn(w.Command("lua", "test", "--watch"))
	w.Eventually("a failure", func() bool { return strings.Contains(watching.Stdout(), "0 passed, 1 failed") })
	w.Write("lua/init.lua", `bridge.command { name = "x", run = function(msg) msg:reply("hi") end }`)
	w.Eventually("a pass", func() bool { return strings.Contains(watching.Stdout(), "1 passed, 0 failed") })
	w.Write("lua/b_test.lua", `it("y", function() end)`)
	w.Eventually("the new test", func() bool { return strings.Contains(watching.Stdout(), "2 passed, 0 failed") })
}

func TestCheckReportsEveryMistakeWithItsLine(t *testing.T) {
	w := offline(t)
	w.Write("lua/words.lua", `return { stoped = "x" }`)
	w.Lua(`bridge.settings.modle = "opus"
		bridge.on("strat", print)
		bridge.filter { name = "f", on = "sned", run = print }
		bridge.command { name = "x" }
		error("last")`)
	expect(w, 1, "lua check", "lua/words.lua: bridge.words.stoped does not exist",
		"lua/init.lua:1: bridge.settings.modle does not exist", "lua/init.lua:2: bridge.on: unknown event strat",
		"lua/init.lua:3: bridge.filter: unknown filter point sned", "lua/init.lua:4: bridge.command: run must be a function",
		"lua/init.lua:5: last")

	w.Must(os.Remove(w.Path("lua/words.lua")))
	w.Lua(`bridge.command { name = "help", run = function() bridge.apply("mine", {}) end }
		bridge.filter { name = "f", on = "mine", run = print }
		bridge.command { name = "help", run = function(msg) msg:reply(bridge.word("helo")) end }`)
	output := expect(w, 1, "lua check", "lua/init.lua:3: the command help is declared twice, and replaces that of lua/init.lua:1",
		"lua/init.lua:3: bridge.words.helo does not exist")
	if strings.Count(output, "\n") != 2 {
		t.Errorf("more than the two mistakes:\n%s", output)
	}
	w.Lua("if then")
	expect(w, 1, "lua check --json", `"ok": false`, "lua/init.lua:1: ")
}

func TestCheckLooksInsideSettings(t *testing.T) {
	w := offline(t).Lua(`bridge.settings.reminder_hours.mornign = 8
		bridge.settings.reminder_hours = { evning = 19 }
		bridge.settings.reminder_hours = { night = "10pm" }
		bridge.settings.transcriber = { preset = "whisper.cpp", modle = "base.bin" }
		bridge.settings.speaker = "espeak"
		bridge.settings.speaker = { command = { "espeak" } }
		bridge.settings.speaker.vioce = "en"`)
	expect(w, 1, "lua check", "lua/init.lua:1: bridge.settings.reminder_hours: unknown field mornign; the fields are afternoon,",
		"lua/init.lua:2: bridge.settings.reminder_hours: unknown field evning", "lua/init.lua:3: bridge.settings.reminder_hours: night must be a number",
		"lua/init.lua:4: bridge.settings.transcriber: unknown field modle", "lua/init.lua:5: bridge.settings.speaker: expected a table",
		"lua/init.lua:7: bridge.settings.speaker: unknown field vioce")

	good := `bridge.settings.reminder_hours = { night = 22 } bridge.settings.reminder_hours.morning = 8
		bridge.settings.speaker = false bridge.settings.transcriber = {}`
	for field := range reflect.TypeFor[voice.Engine]().Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "-" {
			good += " bridge.settings.transcriber." + name + map[reflect.Kind]string{reflect.String: ` = "x"`, reflect.Slice: ` = { "x" }`}[field.Type.Kind()]
		}
	}
	expect(w.Lua(good), 0, "lua check")
}

func TestEjectReplacesAModuleAndNeverOverwrites(t *testing.T) {
	w := offline(t)
	expect(w, 2, "lua eject ../.env", "routes.chat")
	expect(w, 0, "lua eject commands/help.lua")
	w.Write("lua/commands/help.lua", `bridge.command { name = "help", run = function(msg) msg:reply("mine") end }`)
	expect(w, 1, "lua eject commands.help", "already there")
	w.Write("lua/a_test.lua", `it("x", function() assert.equal("mine", bot.send("/help").text) end)`)
	expect(w, 0, "lua test")
	for _, module := range scaffold.Modules() {
		_, _ = scaffold.Eject(w.Path("lua"), module) // one is there already
	}
	expect(w, 0, "lua check")
}
