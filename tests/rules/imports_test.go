// Package rules_test holds the project to its own rules.
package rules_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"bridge/tests/tools"
)

func TestImportRules(t *testing.T) {
	rules := []struct{ imported, onlyBy, because string }{
		{`^github.com/yuin/gopher-lua`, `^bridge/host/script`, "one place corrects and guards the interpreter"},
		{`^bridge/host/(script|api|policy)(/|$)`, `^bridge/(cmd|tests|host/(script|api|policy|daemon|doctor|luatest|scaffold|replay))`,
			"mechanisms know nothing of Lua"},
		{`^bridge/host/daemon$`, `^bridge/(cmd|tests)`, "wiring sits above everything"},
		{`^bridge/tests`, `^bridge/tests`, "fakes stay out of the binary"},
		{`^github.com/spf13/cobra$`, `^bridge/cmd`, "flags belong to the command line"},
		{`^(database/sql|modernc.org/sqlite)`, `^bridge/host/store$`, "every write goes through the one ordered writer"},
		{`^github.com/go-telegram/bot$`, `^bridge/tests`, "its poll loop loses messages and its errors leak the token"},
		{`^C$`, `^$`, "the binary is built without cgo"},
	}
	for _, system := range []string{"linux", "darwin", "windows"} {
		list := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")
		list.Dir, list.Env = tools.Root(t), append(list.Environ(), "GOOS="+system)
		packages, err := list.Output()
		if err != nil || len(packages) == 0 {
			t.Fatalf("go list: %v", err)
		}
		for _, rule := range rules {
			imported, onlyBy := regexp.MustCompile(rule.imported), regexp.MustCompile(rule.onlyBy)
			for line := range strings.Lines(string(packages)) {
				names := strings.Fields(line)
				for _, name := range names[1:] {
					if imported.MatchString(name) && !onlyBy.MatchString(names[0]) {
						t.Errorf("%s: %s must not import %s: %s", system, names[0], name, rule.because)
					}
				}
			}
		}
	}
}
