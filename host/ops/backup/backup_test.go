package backup

import (
	"archive/zip"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"bridge/host/agent"
	"bridge/host/agent/claude"
	"bridge/host/config"
	"bridge/host/store"
	"bridge/host/sys/files"
	"bridge/tests/must"
)

func TestOnlyPathsMove(t *testing.T) {
	m := moves{}.with(folder{`C:\Users\A&B`, `C:\Users\A&B`}, folder{"/home/ada", "/home/ada"}).
		with(folder{`C:\Users\A&B\.bridge`, `D:\real`}, folder{"/srv/bot", "/mnt/bot"})
	for from, want := range map[string]string{
		`C:\Users\A&B\.bridge\workspace`:              "/srv/bot/workspace",
		`D:\real\worktrees\x`:                         "/mnt/bot/worktrees/x",
		"project:1:0:C:\\Users\\A&B\\shop\nsession":   "project:1:0:/home/ada/shop\nsession",
		`{"dir":"C:\\Users\\A\u0026B\\shop","n":1e3}`: `{"dir":"/home/ada/shop","n":1e3}`,
		`{"text":"C:\\Users\\A&B\\shop is broken"}`:   "",
		`see:  C:\Users\A&B\shop`:                     "",
		`C:\Users\A&BC\shop`:                          "",
	} {
		if got := filepath.ToSlash(strings.ReplaceAll(m.value(from), `\\`, "/")); want == "" && m.value(from) != from || want != "" && got != want {
			t.Errorf("%s became %s", from, m.value(from))
		}
	}
}

// computer is a user's folder with a home in it.
type computer struct {
	config.Paths
	user    string
	engines agent.Engines
}

func newComputer(t *testing.T) computer {
	user := files.RealPath(t.TempDir())
	t.Setenv("HOME", user)
	t.Setenv("USERPROFILE", user)
	engine := claude.Engine{Env: []string{"CLAUDE_CONFIG_DIR=" + filepath.Join(user, "agent")}}
	return computer{config.PathsIn(filepath.Join(user, "home")), user, agent.Engines{Engine: engine}}
}

func (c computer) enginesFor(string) agent.Engines { return c.engines }

func (c computer) path(name string) string { return filepath.Join(c.user, filepath.FromSlash(name)) }

func (c computer) write(name, text string) { must.Do(files.Write(c.path(name), []byte(text))) }

func (c computer) read(name string) string { return must.Get(files.ReadText(c.path(name), 1<<20)) }

func TestAnotherComputerGetsWhatMattersUnderItsOwnPaths(t *testing.T) {
	old := newComputer(t)
	for name, text := range map[string]string{
		"home/.env": "# mine\nBRIDGE_PROJECT_ROOTS='" + old.path("code") + "'\n", "home/state/directives.json": "[]", "home/caches/big": "x",
		"home/state/control.json": "key", "home/state/codex/auth.json": "login", "dotfiles/lua/init.lua": "-- mine", "secret": "hidden", "home/workspace/a.txt": "a",
		"agent/projects/p/one.jsonl": "ours", "agent/projects/p/one/subagents/s.jsonl": "sub", "agent/projects/p/two.jsonl": "long, and newer",
		"agent/projects/p/other.jsonl": "a terminal's",
	} {
		old.write(name, text)
	}
	if runtime.GOOS == "windows" { // where a link takes a privilege
		must.Do(os.Rename(old.path("dotfiles/lua"), old.Lua))
	} else {
		must.Do(errors.Join(os.Symlink(old.path("dotfiles/lua"), old.Lua), os.Symlink(old.path("dotfiles/lua"), old.path("dotfiles/lua/loop")),
			os.Symlink(old.path("secret"), old.path("home/workspace/link"))))
	}
	db := must.Get(store.Open(old.State, slog.Default()))
	const conversations store.Space = "conversation"
	must.Do(db.Do(store.All(conversations.Set("chat", map[string]string{"session": "one", "dir": old.Workspace}),
		conversations.Set("project:1:"+old.path("code/shop"), map[string]string{"session": "two"}))))
	file := filepath.Join(t.TempDir(), "b.zip")
	must.Get(Write(t.Context(), old.Paths, old.engines, file))
	must.Do(db.Close())
	must.Do(os.Remove(old.path("secret")))

	fresh := newComputer(t)
	fresh.write("agent/projects/p/one.jsonl", "ours, and gone on with here")
	fresh.write("agent/projects/p/two.jsonl", "long")
	if report := must.Get(Restore(t.Context(), fresh.Paths, fresh.enginesFor, file)); len(report.Skipped) > 0 {
		t.Errorf("it skipped %q", report.Skipped)
	}
	for name, want := range map[string]string{
		"home/state/directives.json": "[]", "home/lua/init.lua": "-- mine", "home/workspace/a.txt": "a", "home/workspace/link": "",
		"home/caches/big": "", "home/state/control.json": "", "home/state/codex/auth.json": "", "agent/projects/p/other.jsonl": "", "agent/projects/p/one/subagents/s.jsonl": "sub",
		"agent/projects/p/one.jsonl": "ours, and gone on with here", "agent/projects/p/two.jsonl": "long, and newer",
	} {
		if got := fresh.read(name); got != want {
			t.Errorf("%s holds %q", name, got)
		}
	}
	if env := fresh.read("home/.env"); !strings.Contains(env, fresh.path("code")) || !strings.HasPrefix(env, "# mine") {
		t.Errorf(".env holds %s", env)
	}
	db = must.Get(store.OpenReadOnly(fresh.State))
	defer func() { must.Do(db.Close()) }()
	var chat struct{ Dir string }
	must.Get(conversations.Get(db, "chat", &chat))
	if keys := must.Get(conversations.Keys(db, "project")); chat.Dir != fresh.Workspace || keys[0] != "project:1:"+fresh.path("code/shop") {
		t.Errorf("the conversations are in %s and %q", chat.Dir, keys)
	}
}

func TestABadFileRestoresNothing(t *testing.T) {
	c := newComputer(t)
	c.write("home/.env", "TELEGRAM_CHAT_ID=1\n")
	c.write("home/notes/n.md", strings.Repeat("a note ", 999))
	must.Get(Write(t.Context(), c.Paths, c.engines, c.path("b.zip")))
	whole := c.read("b.zip")
	at := strings.Index(whole, "home/notes/n.md") + 40
	var newer strings.Builder
	archive := writer{zip: zip.NewWriter(&newer)}
	must.Do(archive.text(manifestName, `{"Format":99}`))
	must.Do(archive.zip.Close())
	for content, want := range map[string]string{
		"a diary": "not a whole file", whole[:len(whole)/2]: "not a whole file", whole[:at] + "damage" + whole[at+6:]: "nothing was restored",
		newer.String(): "newer bridge",
	} {
		c.write("bad.zip", content)
		parent := t.TempDir()
		_, err := Restore(t.Context(), config.PathsIn(filepath.Join(parent, "home")), c.enginesFor, c.path("bad.zip"))
		if left := must.Get(os.ReadDir(parent)); err == nil || !strings.Contains(err.Error(), want) || len(left) > 0 {
			t.Errorf("got %v, and not %q; it left %v", err, want, left)
		}
	}
}
