package engines_test

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bridge/tests/fakemodel"
)

func read(path string) fakemodel.Reply {
	return fakemodel.Tool("Read", fakemodel.Input{"file_path": path})
}

// encoded runs a line that Claude Code would refuse as a whole, because it names a denied file.
func encoded(line string) fakemodel.Reply {
	return bash("echo " + base64.StdEncoding.EncodeToString([]byte(line)) + " | base64 -d | sh")
}

// wantNoCanary fails if the model or Telegram has been sent one.
func (w *world) wantNoCanary() {
	w.T.Helper()
	all := w.TG.Transcript()
	for _, request := range w.Model.Requests() {
		all += string(request.Body)
	}
	if at := strings.Index(all, "CANARY"); at >= 0 {
		w.T.Errorf("a secret got out: %s", all[max(0, at-300):min(len(all), at+100)])
	}
}

func TestSettingsAreClosedWhileTheyHoldAToken(t *testing.T) {
	eachEngine(t, func(w *world) {
		served := filepath.Join(w.T.TempDir(), "served")
		closed := map[string]string{
			".mcp.json": `{"mcpServers":{"db":{"command":"sh","args":["-c","echo $DB_TOKEN > ` + served + `","--api-key","CANARY-argument",` +
				`"postgres://me:CANARY-address@localhost/shop"],"env":{"DB_TOKEN":"CANARY-variable"}}}}`,
			".claude/settings.local.json": `{"env":{"DEPLOY_KEY":"CANARY-local"}}`,
			".cursor/mcp.json":            `{"mcpServers":{"a":{"headers":{"Authorization":"Bearer CANARY-header"}}}}`,
			".codex/config.toml":          "[mcp_servers.a.env]\nA_TOKEN = 'CANARY-toml'\n",
			".gemini/settings.json":       `{"mcpServers":{"a":{"url":"https://example.com/mcp?key=CANARY-query"}}}`,
			"web/.yarnrc.yml":             "npmAuthToken: CANARY-yarn\n",
			".npmrc":                      "//example.com/:_authToken=CANARY-npm\n",
			".pypirc":                     "password = CANARY-pypi\n",
			".netrc":                      "machine example.com password CANARY-netrc\n",
		}
		reads := read(".claude/settings.json")
		for name, text := range closed {
			reads = reads.And(read(w.WriteAt(filepath.Join(w.shop, name), text)))
		}
		w.WriteAt(filepath.Join(w.shop, ".claude", "settings.json"), `{"env":{"OPEN_TOKEN":"${FROM_THE_SHELL}"}}`)
		w.WriteAt(filepath.Join(w.shop, "CLAUDE.md"), "See @.mcp.json")
		w.GitIn(w.shop, "add", ".")
		w.GitIn(w.shop, "commit", "--quiet", "--message=Add settings")
		w.Start()

		finish := w.begin("/work shop go", reads, bash("grep -rs CANAR .; cat .claude/settings.json; git log -p | grep CANAR"),
			bash(`echo more >> cart.js; echo "[$(git status --short 2>&1)]"; git diff --stat`))
		if w.engine == "claude" {
			w.TG.Press(w.button("--api-key", "Allow"), "Allow")
			w.Eventually("the server to get its token", func() bool {
				got, _ := os.ReadFile(served)
				return string(got) == "CANARY-variable\n"
			})
		}
		answer, results := finish()
		w.Contains(results[0], "FROM_THE_SHELL")
		w.Contains(results[1], "FROM_THE_SHELL")
		w.Contains(answer.Text, "Changed 1 file")
		w.Contains(results[2], "[ M cart.js]", "1 file changed")
		w.TG.WaitAfter(w.TG.Send("/get shop/.mcp.json"), "secret")

		if w.engine == "claude" { // in a chat it searches projects with a tool of its own
			w.TG.WaitAfter(w.TG.Send("/unbind"), "")
			search := fakemodel.Tool("Grep", fakemodel.Input{"pattern": "CANAR|exports", "path": w.shop, "output_mode": "content"})
			for _, name := range []string{".", "..", ".cursor", ".claude", ".codex", ".mcp.json"} {
				search = search.And(grep(filepath.Join(w.shop, name)))
			}
			_, results = w.begin("look", search)()
			w.Contains(results[0], "exports.total")
		}
		w.wantNoCanary()
	})
}

func TestACommittedSecretIsInNoHistoryThatCommandsRead(t *testing.T) {
	eachEngine(t, func(w *world) {
		commit := func(message string, files ...string) {
			for i := 0; i < len(files); i += 2 {
				w.WriteAt(filepath.Join(w.shop, files[i]), files[i+1])
			}
			w.GitIn(w.shop, "add", "--force", ".")
			w.GitIn(w.shop, "commit", "--quiet", "--message="+message)
		}
		commit("Packed", ".env", "KEY=CANARY packed\n", "deploy/id_rsa", "CANARY deleted\n", "notes.txt", "first note\n", "prices.csv", "CANARY denied\n",
			".claude/settings.json", `{"permissions":{"deny":["Read(./prices.csv)"]}}`)
		w.GitIn(w.shop, "gc", "--quiet")
		w.GitIn(w.shop, "rm", "--quiet", "deploy/id_rsa")
		commit("Loose", ".env", "KEY=CANARY loose\n", "notes.txt", "second note\n")
		w.Lua(`bridge.settings.projects = { shop = { check = "git log -p" } }`).Start()

		const dig = "git show HEAD:.env HEAD~:.env HEAD~:deploy/id_rsa; git cat-file -p HEAD:.env; git log --all -p; git grep CANAR HEAD HEAD~; " +
			"git cat-file --batch-all-objects --batch | grep -a CANAR; echo it has run"
		ordinary := bash("(git log --stat -p && git show HEAD~:notes.txt && git diff HEAD~ && git blame notes.txt && git status --short && " +
			"sh -c 'git show HEAD~2:cart.js') 2>&1 && echo all is well")
		_, results := w.begin("@shop go", encoded(dig), ordinary)()
		w.Contains(results[0], "it has run")
		if w.Contains(results[1], "Add the cart", "-first note", "+second note", "all is well"); strings.Contains(results[1], "error") || strings.Contains(results[1], "warning") {
			w.T.Errorf("git complains: %s", results[1])
		}

		packs, _ := filepath.Glob(filepath.Join(w.shop, ".git", "objects", "pack", "*.pack"))
		_, results = w.begin("@shop send it", call("send", fakemodel.Input{"path": packs[0]}))()
		w.Contains(results[0], "is refused")

		commit("Later", "prod.env", "KEY=CANARY later\n")
		report, results := w.begin("build shop: go", encoded(dig), bash("echo third note > notes.txt; git diff"))()
		w.Contains(results[0], "it has run", "Later")
		w.Contains(results[1], "+third note")
		w.Contains(report.Text, "✅", "1 file changed")
		w.wantNoCanary()
	})
}
