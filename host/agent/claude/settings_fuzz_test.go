package claude

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/host/sys/files"
	"bridge/tests/must"
)

// FuzzRules lets no rule of a project's undo one of the owner's, and no allow rule grant every command or every host.
func FuzzRules(f *testing.F) {
	for _, rule := range []string{
		"Read(!keys/**)", "Read(!**)", "Edit(//**/a/**/[)", "Read(~/../*)", "Read(/)", "Read(./", "Bash(*)", "Bash(:*)", "Bash( *)", "Bash",
		"WebFetch(domain:*.*)", "WebFetch(domain:?*)", "Skill(a:*)", "mcp__*", "Read(" + strings.Repeat("**/", 40) + "x/*)",
	} {
		f.Add(rule)
	}
	dir := files.RealPath(f.TempDir())
	spec := agent.Spec{Dir: filepath.Join(dir, "tree"), Checkout: filepath.Join(dir, "shop"), Env: []string{"HOME=" + dir, "USERPROFILE=" + dir}}
	f.Fuzz(func(t *testing.T, rule string) {
		var l limits
		l.deny.add(spec, spec.Dir, []string{rule})
		l.deny.add(spec, dir, []string{"Read(keys/**)", "Bash(rm:*)", "WebFetch(domain:example.com)"})
		for action, target := range map[string]string{
			agent.Read: filepath.Join(spec.Dir, "keys", "a"), agent.Shell: "ls; sudo rm -r a", agent.Fetch: "https://example.com/a",
		} {
			if l.leave(action, target) != agent.Never {
				t.Fatalf("it lets the agent %s %s", action, target)
			}
		}
		l.leave(agent.Read, filepath.Join(spec.Dir, filepath.FromSlash("a/b/c/d/e/f/g/h/i"))) // ends soon
		allowed := grantsOf(gjson.ParseBytes(must.Get(json.Marshal([]string{rule}))).Array())
		covers := func(a, b agent.Request) bool {
			return new(agent.Grants).Covers(a, allowed) && new(agent.Grants).Covers(b, allowed)
		}
		if covers(agent.Request{Action: agent.Shell, Commands: [][]string{{"rm"}}}, agent.Request{Action: agent.Shell, Commands: [][]string{{"sh"}}}) ||
			covers(agent.Request{Action: agent.Fetch, Scope: "ab.cd"}, agent.Request{Action: agent.Fetch, Scope: "wxyz.test"}) {
			t.Fatalf("it grants %q", allowed)
		}
	})
}

// FuzzFrontMatter rewrites any file's front matter with only the keys that were asked for, one on each line.
func FuzzFrontMatter(f *testing.F) {
	for _, text := range []string{
		"---\nname: a\ndescription: Use: when [x\nhooks:\n  Stop: rm\n---\nBody", "---\r\nname: \"a\\nhooks: b\"\r\n---", "---\nname: &a [*a]\n---",
		"---\ndescription: |\n  a\n  ---\n  b\nname: {1: .nan}\n---\n---", "---\nname: \"\\u0085hooks: b\\u2028\"\n---", "no head",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		fields, body := frontMatter(text)
		head := withFields(fields, "name description")
		again, rest := frontMatter(head + "Body")
		for key := range again {
			if !slices.Contains([]string{"name", "description"}, key) {
				t.Fatalf("%q has the key %s", head, key)
			}
		}
		if !strings.Contains(text, body) || rest != "Body" || strings.Count(head, "\n") != len(again)+2 {
			t.Fatalf("it gives %q, and then %q", head, rest)
		}
	})
}
