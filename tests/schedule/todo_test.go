package schedule_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"bridge/tests/faketg"
	"bridge/tests/must"
)

func TestTaskFilesAreReadHoweverTheyWereSaved(t *testing.T) {
	w := world(t)
	w.Lua(fmt.Sprintf("bridge.settings.todo_file, bridge.settings.changelog_file = %q, %q", w.Path("todo.md"), w.Path("log.md"))).Start()
	const todo = "---\ntags: hidden\n---\n# Today\n- [ ] buy crème\n- [x] hidden\n  - [ ] call Ann\n1. [x] hidden\n"
	const log = "# Changes\n\n## 1.1\n- Faster start\n\n## 1.0\n- First release\n"
	replacing := func(old, with string) func(string) string { return strings.NewReplacer(old, with).Replace }
	utf16 := func(text string) string {
		return must.Get(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text))
	}
	for name, save := range map[string]func(string) string{
		"CR": replacing("\n", "\r"), "CRLF": replacing("\n", "\r\n"), "no-break spaces": replacing(" ", "\u00a0"),
		"narrow spaces": replacing(" ", "\u202f"), "tabs": replacing("- ", "-\t"), "BOM": func(s string) string { return "\ufeff" + s },
		"UTF-16": utf16,
	} {
		w.Write("todo.md", save(todo))
		w.Write("log.md", save(log))
		for command, want := range map[string][]string{
			"/tasks": {"2", "buy crème\n", "call Ann"}, "/now": {"Today\n", "buy crème\n", "call Ann"},
			"/changes": {"1.1: Faster start\n", "1.0: First release"},
		} {
			asked := w.TG.Send(command)
			got := w.TG.WaitFor(func(m faketg.Message) bool { return m.ID > asked.ID }).Text
			for _, part := range want {
				if !strings.Contains(got, part) || strings.Contains(got, "hidden") {
					t.Errorf("%s with %s: %q", command, name, got)
				}
			}
		}
	}
}

func TestNowSaysHowMuchItLeavesOut(t *testing.T) {
	w := world(t)
	w.Lua(fmt.Sprintf("bridge.settings.todo_file = %q", w.Write("todo.md", strings.Repeat("- [ ] weed\n", 25)))).Start()
	w.TG.Send("/now")
	w.Contains(w.TG.WaitMessage("weed").Text, "15 more")
}
