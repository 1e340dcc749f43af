// Package rules_test holds the project to its own rules.
package rules_test

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"bridge/tests/must"
	"bridge/tests/tools"
)

func TestImportRules(t *testing.T) {
	rules := []struct{ imported, onlyBy, because string }{
		{`^github.com/yuin/gopher-lua`, `^bridge/host/script`, "one place corrects and guards the interpreter"},
		{`^bridge/host/script(/|$)`, `^bridge/(cmd|tests|host/(script|daemon$|ops/doctor$))`, "mechanisms know nothing of Lua"},
		{`^bridge/host/agent/claude`, `^bridge/(cmd|tests|host/(agent/(claude|engines)|daemon$|ops/))`, "only the wiring chooses an engine"},
		{`^bridge/host/agent/(codex|acp)`, `^bridge/(tests|host/agent/(codex|acp|engines))`, "likewise"},
		{`^bridge/host/agent/toolkit$`, `^bridge/host/agent/(claude|codex|acp|builds)$`, "it is what engines share"},
		{`^bridge/host/daemon/core$`, `^bridge/(tests|host/(script|daemon$))`, "the core is wired from mechanisms, which do not know it"},
		{`^bridge/host/(agent|content|sessions|schedule|ops)(/|$)`, `^bridge/(cmd|tests|host/(agent|content|sessions|schedule|ops|remote|script|daemon|chat/receipt))`,
			"a message's way, the store and the system know nothing of agents"},
		{`^bridge/host/(chat|config|control|store)(/|$)`, `^bridge/(cmd|tests|host/([^s]|s[^y]|sys/(presence|supervise)))`, "the system's parts lie below all else"},
		{`^bridge/host/remote`, `^bridge/(cmd|tests|host/(remote|script/api|daemon$))`, "runs, builds and sessions are the same on any computer"},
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

func TestHostShowsTheArchitecture(t *testing.T) {
	want := "agent chat config content control daemon ops remote schedule script sessions store sys"
	if got := strings.Join(must.Get(fs.Glob(os.DirFS(filepath.Join(tools.Root(t), "host")), "*")), " "); got != want {
		t.Errorf("host holds %s: put a new package into one of %s", got, want)
	}
}

func TestEachTableHasOneOwner(t *testing.T) {
	statement := regexp.MustCompile(`\b(?:FROM|INTO|UPDATE|JOIN) ([a-z_]+)\b`)
	root, owners := os.DirFS(tools.Root(t)), map[string]string{}
	must.Do(fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
		if !regexp.MustCompile(`^(host|cmd)/.*\.go$`).MatchString(name) || strings.HasSuffix(name, "_test.go") || name == "host/store/integrity.go" {
			return err
		}
		for _, match := range statement.FindAllSubmatch(must.Get(fs.ReadFile(root, name)), -1) {
			table := string(match[1])
			if owners[table] = cmp.Or(owners[table], path.Dir(name)); owners[table] != path.Dir(name) && table != "json_each" {
				t.Errorf("%s uses the table %s, and so does %s", name, table, owners[table])
			}
		}
		return err
	}))
	if owners["inbox"] != "host/chat/inbox" {
		t.Errorf("the owners are %v", owners)
	}
}

func TestOnlyAnEnginesOwnFolderBranchesOnItsName(t *testing.T) {
	branch := regexp.MustCompile(`(?:[=!~]=|case) *"(?:claude|codex|gemini)"|"(?:claude|codex|gemini)" *[=!~]=`)
	root := os.DirFS(tools.Root(t))
	must.Do(fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
		source := regexp.MustCompile(`^(host|cmd|lua|stdlib)/.*\.(go|lua)$`).MatchString(name) && !strings.Contains(name, "_test.")
		if source && !regexp.MustCompile(`^host/agent/(claude|codex|acp)/`).MatchString(name) && branch.Match(must.Get(fs.ReadFile(root, name))) {
			t.Errorf("%s asks which engine it has: ask what that can do", name)
		}
		return err
	}))
}
