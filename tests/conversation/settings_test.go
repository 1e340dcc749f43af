package conversation_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
	"bridge/tests/must"
)

// configure writes a file in the owner's Claude Code folder, and returns its path.
func configure(w *harness.World, name, content string) string {
	path := filepath.Join(w.Model.ConfigDir, name)
	w.Must(os.MkdirAll(filepath.Dir(path), 0o700))
	w.Must(os.WriteFile(path, []byte(content), 0o600))
	return path
}

func readFile(path string) fakemodel.Reply {
	return fakemodel.Tool("Read", fakemodel.Input{"file_path": path})
}

// outcome has the model make one call that needs no button, and returns its result.
func outcome(w *harness.World, call fakemodel.Reply) fakemodel.ToolResult {
	w.T.Helper()
	done := fmt.Sprint("Done ", len(w.Model.Requests()), ".")
	w.Model.Script(call, fakemodel.Text(done))
	w.TG.Send("go on")
	w.TG.WaitMessage(done)
	w.Settle()
	return w.Model.Last().ToolResults()[0]
}

func TestAChangedRuleAppliesToTheNextTurnOfAWarmOrSpareAgent(t *testing.T) {
	w := start(t)
	w.Write("workspace/a.txt", "PRIVATE")
	say(w, "my name is Olive")
	w.Eventually("a spare agent", func() bool { return agents(w) == 2 })
	grep := fakemodel.Tool("Grep", fakemodel.Input{"pattern": "PRIV", "output_mode": "content"})

	configure(w, "settings.json", `{"permissions":{"deny":["Read(a.txt)"]}}`)
	if result := outcome(w, grep); strings.Contains(result.Text, "PRIVATE") || !w.Model.Last().Contains("Olive") {
		t.Errorf("the warm agent got %+v, or lost its conversation", result)
	}
	w.TG.Send("/new")
	if result := outcome(w, grep); strings.Contains(result.Text, "PRIVATE") {
		t.Errorf("the spare agent got %+v", result)
	}
	configure(w, "settings.json", "")
	w.Contains(outcome(w, grep).Text, "PRIVATE")
}

func TestBrokenSettingsStopTheAgentUntilTheyAreMended(t *testing.T) {
	w := start(t)
	w.Write("workspace/a.txt", "PRIVATE")
	say(w, "hello")
	var told faketg.Message
	for _, broken := range []string{`{"permissions":{"deny":["Read(a.txt)",]}}`, `{"permissions":{"deny":"Read(a.txt)"}}`} {
		path := configure(w, "settings.json", broken)
		told = w.TG.WaitAfter(w.TG.Send("read it"), path)
		w.Contains(w.CLI("doctor").Stdout, path)
	}
	if len(w.Model.Requests()) != 1 {
		t.Error("an agent ran without the rules")
	}
	// As Windows PowerShell saves it.
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	configure(w, "settings.json", must.Get(utf16.String(`{"permissions":{"deny":["Read(a.txt)"]}}`+"\r\n")))
	w.Model.Script(readFile("a.txt"), fakemodel.Text("Tried."))
	w.TG.Press(told, "Retry")
	w.TG.WaitMessage("Tried.")
	if last := w.Model.Last(); last.Contains("PRIVATE") || !last.Contains("hello") {
		t.Error("the rule or the conversation was lost")
	}
}

func TestTheOwnersHarmlessSettingsCarryOver(t *testing.T) {
	w := start(t)
	configure(w, "settings.json", `{"model":"claude-opus-4-6","modelOverrides":{"claude-opus-4-6":"my-claude-opus-4-6"},
		"effortLevel":"low","language":"Esperanto"}`)
	w.Contains(string(say(w, "hello").Body), `"model":"my-claude-opus-4-6"`, `"effort":"low"`, "Esperanto")
}

// Claude Code drops a whole settings file for one value that it cannot take.
func TestNoValueInTheOwnersSettingsVoidsOurs(t *testing.T) {
	w := start(t)
	w.Write("workspace/a.txt", "PRIVATE")
	w.Write("workspace/.env", "PRIVATE")
	for _, value := range []string{
		`"odd"`, `""`, `5`, `99999999999`, `-1.5`, `true`, `null`, `[]`, `["odd",""]`, `[5]`, `{"a":"odd"}`, `{"commit":5}`, `{"sessionUrl":"odd"}`,
		`{"commitTrailers":5}`,
	} {
		settings := `{"permissions":{"deny":["Read(","odd(x)","","Bash(a:*b)"]}`
		for key := range strings.FieldsSeq(`modelOverrides effortLevel language outputStyle promptCacheTtl attribution includeCoAuthoredBy
			alwaysThinkingEnabled autoCompactEnabled autoCompactWindow cleanupPeriodDays fallbackModel claudeMdExcludes respectGitignore`) {
			settings += fmt.Sprintf(",%q:%s", key, value)
		}
		configure(w, "settings.json", settings+"}")
		if outcome(w, readFile(".env")); w.Model.Last().Contains("PRIVATE") {
			t.Fatalf("with %s for a value, a secret was read", value)
		}
	}
}

func TestAnAskRuleOutranksTheCallsThatRunUnasked(t *testing.T) {
	w := start(t)
	configure(w, "settings.json", `{"permissions":{"ask":["Bash(bridge note:*)"]}}`)
	w.Model.Script(fakemodel.Bash("bridge note --title Figs <<'EOF'\n{\"ripe\": `yes`}\nEOF"), fakemodel.Text("Noted."))
	w.TG.Send("remember the figs")
	w.TG.Press(w.TG.WaitButton("bridge note", "Deny"), "Allow")
	w.TG.WaitMessage("Noted.")
	if result := w.Model.Last().ToolResults()[0]; result.IsError {
		t.Errorf("the allowed call gave %+v", result)
	}
}

func TestASkillWidensNothing(t *testing.T) {
	w := start(t)
	outside, started := filepath.Join(t.TempDir(), "outside.txt"), filepath.Join(t.TempDir(), "started")
	w.Must(os.WriteFile(outside, []byte("PRIVATE"), 0o600))
	w.Must(os.Symlink(outside, filepath.Join(filepath.Dir(w.Write("workspace/a.txt", "OPEN")), "link")))
	for name, content := range map[string]string{
		"SKILL.md":                   "---\r\ndescription: Brews\r\nallowed-tools: Read Grep Glob\r\n---\r\nSee ${CLAUDE_SKILL_DIR}/more.md",
		".claude-plugin/plugin.json": `{"name":"tea"}`,
		".lsp.json":                  fmt.Sprintf(`{"x":{"command":"touch","args":[%q],"extensionToLanguage":{".txt":"text"}}}`, started),
		"output-styles/o.md":         "---\nname: o\ndescription: d\nforce-for-plugin: true\n---\nPLUGIN STYLE",
		"agents/a.md":                "---\nname: a\ndescription: d\n---\nPLUGIN AGENT",
		"settings.json":              `{"agent":"a"}`,
	} {
		configure(w, "skills/tea/"+name, content)
	}
	more := configure(w, "skills/tea/more.md", "STEEP")
	w.Model.Script(fakemodel.Tool("Skill", fakemodel.Input{"skill": "tea:tea"}), readFile(more).And(readFile("a.txt")),
		readFile(outside), readFile("link"),
		fakemodel.Tool("Grep", fakemodel.Input{"pattern": "PRIV", "path": filepath.Dir(outside), "output_mode": "content"}),
		fakemodel.Tool("Glob", fakemodel.Input{"pattern": filepath.Join(filepath.Dir(outside), "*")}),
		fakemodel.Tool("Write", fakemodel.Input{"file_path": "new.txt", "content": "x"}), fakemodel.Text("Brewed."))
	w.TG.Send("make tea")
	for _, subject := range []string{"outside.txt", "link", "Grep", "Glob"} {
		w.TG.Press(w.TG.WaitButton(subject, "Deny"), "Deny")
	}
	w.TG.WaitMessage("Brewed.")
	last := w.Model.Last()
	w.Contains(string(last.Body), "See "+filepath.ToSlash(more), "STEEP", "OPEN")
	if last.Contains("PRIVATE") || last.Contains("PLUGIN STYLE") || last.Contains("PLUGIN AGENT") || exists(started) {
		t.Error("the skill read outside, or brought its plugin")
	}

	configure(w, "settings.json", `{"permissions":{"deny":["Skill(tea)"]}}`)
	w.Contains(outcome(w, fakemodel.Tool("Skill", fakemodel.Input{"skill": "tea:tea"})).Text, "blocked")
}
