package reference

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"bridge/host/script"
	"bridge/tests/tools"
)

type message struct {
	Text  string   `json:"text" doc:"The words."`
	Reply *message `json:"reply" doc:"What it answers."`
}

type sendArgs struct {
	Text    string `json:"text" doc:"What to say."`
	Options struct {
		Modes   []string        `json:"modes,omitempty" enum:"loud,quiet" doc:"How."`
		Timeout script.Duration `json:"timeout,omitempty" doc:"How long."`
		Done    script.Callback `json:"done,omitempty" lua:"fun(id: integer): boolean" doc:"Runs afterwards."`
	} `json:"options,omitempty" doc:"More."`
}

func nothing[A, R any](*script.Call, A) (result R, err error) { return result, nil }

func sample() *script.API {
	return script.NewAPI(script.Module{
		Name: "chat", Doc: "Talks.",
		Classes: []script.Class{script.DeclareClass[message]("Message", "Something said.")},
		Funcs: []script.Func{
			script.Declare("send_text", script.Waits, "Sends\n\ttext.\n\nReturns what was sent.\n\nIt may be slow.",
				nothing[sendArgs, message]),
			script.Declare("clear", script.Effect, "Forgets.", nothing[script.None, script.None]),
			script.Declare("ages", script.Pure, "Measures.", nothing[script.None, map[string]script.Duration]),
		},
	})
}

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("missing:\n%s\nin:\n%s", part, text)
		}
	}
}

func TestStubs(t *testing.T) {
	wantParts(t, Stubs(sample())["bridge.chat.lua"], `---Sends text.
---
---It may be slow.
---@param text string # What to say.
---@param options? bridge.chat.SendTextOptions # More.
---@return bridge.Message? result What was sent.
---@return string? message`,
		"function bridge.chat.send_text(text, options) end",
		`---@field modes? ("loud"|"quiet")[] # How.`,
		"---@field timeout? bridge.Duration",
		"---@field reply? bridge.Message",
		"---@return table<string, number> result\nfunction bridge.chat.ages() end")
}

func TestMarkdown(t *testing.T) {
	page, other := Markdown(sample(), &Library{})
	wantParts(t, page, "### bridge.chat.send_text(text, options?)\nSends text.", "*May fail.*", "- `text` (`string`): What to say.",
		"- Returns `result` (`bridge.Message`): What was sent.", "### bridge.Message\nSomething said.")
	if strings.Contains(other, "send_text") {
		t.Errorf("a function is on both pages:\n%s", other)
	}
}

func TestLuaAnnotationsJoinTheReference(t *testing.T) {
	library, err := Read(fstest.MapFS{"a.lua": {Data: []byte(`
---@class bridge.Bell
---@field tone? fun(a: string, b: table<string, any>): string How it sounds.

---@class bridge.Unused

--- Rings.
---@param bell bridge.Bell Which one.
---@return integer count How often.
function bridge.ring(bell)
end

function bridge.bare()
end

--- Before it rings.
---@alias bridge.filter.ringing bridge.Bell
`)}})
	if err != nil {
		t.Fatal(err)
	}
	page, _ := Markdown(sample(), library)
	wantParts(t, page, "### bridge.ring(bell)\nRings.", "How often.", "### bridge.Bell",
		"any>): string`): How it sounds.", "### on = \"ringing\"\nBefore it rings.")
	if lint := library.Lint(); strings.Contains(page, "Unused") || len(lint) != 1 || !strings.Contains(lint[0], "bridge.bare") {
		t.Errorf("lint %q for\n%s", lint, page)
	}
}

func TestLint(t *testing.T) {
	if problems := Lint(sample()); problems != nil {
		t.Errorf("a documented API has problems: %q", problems)
	}
	type args struct {
		Until    string   `json:"until" doc:"A keyword."`
		Bare     string   `json:"bare"`
		Pipe     chan int `json:"pipe" doc:"No Lua form."`
		Untagged string
	}
	got := Lint(script.NewAPI(script.Module{Name: "m", Funcs: []script.Func{
		script.Declare("f", script.Pure, "", nothing[args, script.None]),
		script.Declare("f", script.Pure, "Again.", nothing[script.None, script.None]),
	}}))
	want := []string{
		"bridge.m has no prose",
		"bridge.m.f has no prose",
		"bridge.m.f: bare has no prose",
		"bridge.m.f: the Go type chan int has no form in Lua",
		`bridge.m.f: the Go field Untagged has no json tag; name it, or hide it with "-"`,
		`bridge.m.f: "until" cannot be a name in Lua`,
		"bridge.m.f is declared twice",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func writeStubs(t *testing.T, extra map[string]string) string {
	dir := t.TempDir()
	for _, files := range []map[string]string{Stubs(sample()), extra} {
		for name, text := range files {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	return dir
}

func TestLuacheckAcceptsTheStubs(t *testing.T) {
	if out, err := exec.Command(tools.Need(t, "luacheck"), "--no-config", writeStubs(t, nil)).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestLanguageServerFindsOnlyTheMistake(t *testing.T) {
	server, scratch := tools.Need(t, "lua-language-server"), t.TempDir()
	dir := writeStubs(t, map[string]string{
		"good.lua": `function bridge.greet() return assert(bridge.chat.send_text("hi", { timeout = "1h" })).text end`,
		"bad.lua":  `bridge.chat.send_text(1)`,
	})
	out, _ := exec.Command(server, "--check", dir, "--checklevel", "Warning", "--logpath", scratch, "--metapath", scratch).CombinedOutput()
	wantParts(t, string(out), "bad.lua:1", "param-type-mismatch", " 1 problem")
}
