//go:build unix

package unattended_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
	"bridge/tests/must"
)

// terminal is the real Claude Code on a pseudo-terminal.
type terminal struct {
	*harness.Process
	w      *harness.World
	dir    string
	keys   *os.File
	screen *harness.Output
}

// openTerminals starts a session in a new folder for each name, past all the questions of a first start.
func openTerminals(w *harness.World, names ...string) (all []terminal) {
	root, trusted := must.Get(filepath.EvalSymlinks(w.T.TempDir())), map[string]any{}
	for _, name := range names {
		trusted[filepath.Join(root, name)] = map[string]bool{"hasTrustDialogAccepted": true}
	}
	w.Must(os.WriteFile(filepath.Join(w.Model.ConfigDir, ".claude.json"), must.Get(json.Marshal(map[string]any{
		"hasCompletedOnboarding": true, "customApiKeyResponses": map[string]any{"approved": []string{"dummy-key"}}, "projects": trusted,
		"prefersReducedMotion": true,
	})), 0o600))
	for _, name := range names {
		keys, device, err := pty.Open()
		w.Must(err)
		w.Must(pty.Setsize(keys, &pty.Winsize{Rows: 40, Cols: 200}))
		cmd := claudeCommand(w, "--permission-mode", "manual")
		cmd.Dir, cmd.Env = filepath.Join(root, name), append(cmd.Env, "TERM=xterm")
		cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = device, device, device, &syscall.SysProcAttr{Setsid: true, Setctty: true}
		w.Must(os.Mkdir(cmd.Dir, 0o700))
		term := terminal{Process: w.Spawn(cmd), w: w, dir: cmd.Dir, keys: keys, screen: &harness.Output{}}
		w.Must(device.Close())
		go func() { _, _ = io.Copy(term.screen, keys) }()
		w.T.Cleanup(func() {
			if _ = keys.Close(); w.T.Failed() {
				w.T.Log(name, term.screen)
			}
		})
		all = append(all, term)
	}
	for _, term := range all {
		term.await("idle")
		term.shows("shortcuts")
	}
	return all
}

func (term terminal) recordPath() string {
	return filepath.Join(term.w.Model.ConfigDir, "sessions", fmt.Sprint(term.Cmd.Process.Pid, ".json"))
}

func (term terminal) record() string {
	data, _ := os.ReadFile(term.recordPath())
	return string(data)
}

func (term terminal) await(status string) {
	term.w.T.Helper()
	term.w.Eventually("a terminal to be "+status, func() bool { return gjson.Get(term.record(), "status").Str == status })
}

func (term terminal) shows(word string) {
	term.w.T.Helper()
	term.w.Eventually("a terminal to show "+word, func() bool { return strings.Contains(term.screen.String(), word) })
}

// finishes waits until its first turn has ended, with its hooks and its transcript.
func (term terminal) finishes() {
	term.w.T.Helper()
	term.w.Eventually("a turn to end", func() bool {
		stored, _ := filepath.Glob(filepath.Join(term.w.Model.ConfigDir, "projects", "*", gjson.Get(term.record(), "sessionId").Str+".jsonl"))
		return len(stored) > 0 && strings.Contains(string(must.Get(os.ReadFile(stored[0]))), `"turn_duration"`)
	})
	term.await("idle")
}

// prompt types one word, and returns the request that it leads to. The screen is redrawn only where it changes, so the
// word must have no character in common with what stood there.
func (term terminal) prompt(word string, replies ...fakemodel.Reply) fakemodel.Request {
	term.w.T.Helper()
	before, typed := len(term.w.Model.Requests()), gjson.Get(term.record(), "promptedAt").Int()
	term.w.Model.Script(replies...)
	must.Get(term.keys.WriteString(word))
	term.shows(word) // Enter would otherwise count as part of a paste
	must.Get(term.keys.WriteString("\r"))
	term.w.Eventually("the prompt to count", func() bool { return gjson.Get(term.record(), "promptedAt").Int() > typed })
	return term.w.Model.Wait(before + 1)
}

// leave makes the terminal's last prompt an hour old. It must be in a state that lasts.
func (term terminal) leave() {
	aged := must.Get(sjson.Set(term.record(), "promptedAt", time.Now().Add(-time.Hour).UnixMilli()))
	term.w.Must(os.WriteFile(term.recordPath(), []byte(aged), 0o600))
}

func TestTerminalsAreListedWithNoHooks(t *testing.T) {
	w := world(t).Start()
	all := openTerminals(w, "shop", "api")
	shop, api := all[0], all[1]
	shop.prompt("11111", fakemodel.Text("Which database?"))
	shop.finishes()
	api.prompt("22222", fakemodel.Bash("touch made"))
	api.await("waiting")

	menu := w.TG.WaitAfter(w.TG.Send("/sessions"), "Terminals")
	w.Contains(menu.Text, "[shop] idle for", "[api] at a prompt for", "/shop")
	page := must.Get(http.Get(strings.Replace(gjson.Get(run(w, 0, "dashboard", "--json").Stdout, "loopback").Str, "/?", "/state.json?", 1)))
	w.Contains(gjson.GetBytes(must.Get(io.ReadAll(page.Body)), "terminals.#.state").Raw, "idle", "waiting")
	w.Must(page.Body.Close())
	w.TG.Press(menu, "shop")
	w.TG.WaitMessage("Its last answer:\n\nWhich database?")
	api.Kill()
	if status := w.TG.WaitAfter(w.TG.Send("/status"), "Terminal [shop]: idle for").Text; strings.Contains(status, "[api]") {
		t.Errorf("a killed terminal is in:\n%s", status)
	}
}

func TestATerminalFollowsItsOwnerOutAndBack(t *testing.T) {
	w := hooked(t).WithClaude().Start()
	shop := openTerminals(w, "shop")[0]

	// Nothing but the typed prompt says that the owner is there.
	shop.prompt("11111", fakemodel.Text("Watched this?"))
	shop.finishes()
	w.Eventually("the turn to be judged", func() bool { return len(must.Get(os.ReadDir(w.Path("state/terminals/turns")))) == 0 })
	w.Contains(run(w, 0, "presence").Stdout, "keyboard")

	finish := make(chan struct{})
	shop.prompt("22222", fakemodel.Bash("touch allowed"), fakemodel.Text("Which database?").After(finish))
	shop.await("waiting")
	w.Eventually("the prompt to stay in the terminal", func() (passed bool) {
		w.Query("SELECT count(*) FROM inbox WHERE name = 'terminal_prompt' AND done IS NOT NULL", &passed)
		return passed
	})
	neverSaid(w, "touch allowed")
	shop.leave()
	w.TG.Press(w.TG.WaitMessage("Run this command?\ntouch allowed"), "Allow")
	w.Contains(fmt.Sprint(w.Model.Wait(3).ToolResults()), "no output")

	// A message for a terminal that works waits for it, also through a crash.
	w.TG.WaitAfter(w.TG.Send("shop: which are there?"), "That terminal is still working")
	w.Kill().Start()
	w.Model.Script(fakemodel.Text("Postgres or SQLite."))
	close(finish)
	notice := w.TG.WaitMessage("[shop] has ended its turn")
	w.Contains(notice.Text, "Which database?")
	w.TG.WaitMessage("Postgres or SQLite.")
	if copied := w.Model.Last(); !copied.Contains("Which database?") || !strings.HasPrefix(copied.Text(), "which are there?") {
		t.Errorf("the copy was asked %q", copied.Texts())
	}

	file := filepath.Join(shop.dir, "db.txt")
	w.Model.Script(fakemodel.Tool("Write", fakemodel.Input{"file_path": file, "content": "postgres"}), fakemodel.Text("Wrote db.txt."))
	w.TG.Send("/work use Postgres", faketg.ReplyTo(notice))
	w.TG.WaitMessage("Wrote db.txt.")
	if !w.Model.Last().Contains("Postgres or SQLite.") || string(must.Get(os.ReadFile(file))) != "postgres" {
		t.Error("the edit was not made in the same copy")
	}
	w.TG.WaitAfter(w.TG.Send("/undo"), "Undone: db.txt")
	if _, err := os.Stat(file); err == nil {
		t.Error("the edit was not undone")
	}
	if menu := w.TG.WaitAfter(w.TG.Send("/sessions"), "Terminals").Text; strings.Count(menu, "[shop") != 1 {
		t.Errorf("the bridge's own agent is in:\n%s", menu)
	}

	// No hook needs the daemon.
	w.Settle()
	w.Stop()
	back := shop.prompt("33333", fakemodel.Text("Welcome."))
	if !back.Contains("> /work use Postgres") || !back.Contains("> Wrote db.txt.") || len(back.Texts()) != 3 {
		t.Errorf("back at the desk the model got %q, and no note or the copy's own turns", back.Texts())
	}
	neverSaid(w, "Watched this?")
	if all := strings.Join(w.TG.Texts(), "\n"); strings.Count(all, "Which database?") != 1 {
		t.Errorf("the bot said:\n%s", all)
	}
}
