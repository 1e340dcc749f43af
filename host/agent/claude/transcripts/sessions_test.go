package transcripts

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bridge/host/agent"
	"bridge/tests/must"
)

// Claude Code 2.1.358 gave these directories these folders.
func TestFolderName(t *testing.T) {
	for dir, want := range map[string]string{
		"/home/user/work":                          "-home-user-work",
		"/my app_v1.2/日本語 😀":                       "-my-app-v1-2-------",
		"/cafe\u0301":                              "-cafe-",
		"/tmp/long 日本/" + strings.Repeat("x", 220): "-tmp-long----" + strings.Repeat("x", 187) + "-i0if6d",
	} {
		equal(t, dir, folderName(dir), want)
	}
}

func TestConfigDir(t *testing.T) {
	env := map[string]string{}
	getenv := func(name string) string { return env[name] }
	if _, err := ConfigDir(getenv); err == nil {
		t.Error("no error without a home")
	}
	env["HOME"], env["USERPROFILE"] = "home", "home"
	dir, err := ConfigDir(getenv)
	must.Do(err)
	equal(t, "default", dir, filepath.Join("home", ".claude"))
	env["CLAUDE_CONFIG_DIR"] = "elsewhere"
	dir, err = ConfigDir(getenv)
	must.Do(err)
	equal(t, "chosen", dir, "elsewhere")
}

func TestSessions(t *testing.T) {
	opts := scratch(t)
	root, err := filepath.EvalSymlinks(t.TempDir())
	must.Do(err)
	project, twin := filepath.Join(root, "my 日本"), filepath.Join(root, "my 中国")
	must.Do(os.Mkdir(project, 0o700))
	user := func(cwd, entrypoint, content string) string {
		return fmt.Sprintf(`{"type":"user","message":{"content":%s},"entrypoint":%q,"cwd":%q}`+"\n", content, entrypoint, cwd)
	}
	typed := user(project, "cli", `"fix it"`)
	at := func(age int) time.Time { return opts.Now.Add(-time.Duration(age) * time.Hour) }
	for age, s := range [][2]string{
		{"twin", user(twin, "cli", `"elsewhere"`)},
		{"empty", `{"type":"mode"}` + "\n"},
		{"agent-1", typed},
		{"named", typed + replies("a", 2000, 1) + `{"type":"custom-title","customTitle":"Mine"}` + "\n" + `{"type":"ai-title","aiTitle":"Theirs"}` + "\n"},
		{"titled", `{"type":"ai-title","aiTitle":"Login"}` + "\n" + typed + `{"type":"ai-title","aiTi`},
		{"summed", `{"type":"summary","summary":"Tests"}` + "\n" + typed},
		{"prompted", with(typed, `"isMeta":true`) + user(project, "cli", `"<command-name>/clear</command-name>"`) +
			user(project, "cli", `[{"type":"image"},{"type":"text","text":"look\n  here"}]`) + typed},
		{"scripted", user(project, "sdk-cli", `"`+strings.Repeat("語", 500)+`"`)},
	} {
		must.Do(os.Chtimes(write(t, opts, filepath.Join(folderName(project), s[0]+".jsonl"), s[1]), at(age), at(age)))
	}
	want := []agent.Resumable{
		{ID: "named", LastActivity: at(3), Title: "Mine"},
		{ID: "titled", LastActivity: at(4), Title: "Login"},
		{ID: "summed", LastActivity: at(5), Title: "Tests"},
		{ID: "prompted", LastActivity: at(6), Title: "look here"},
		{ID: "scripted", LastActivity: at(7), Title: strings.Repeat("語", maxTitle-1) + "…", Headless: true},
	}
	list := func(dir string, limit int) []agent.Resumable {
		sessions, err := Sessions(opts.ConfigDirs[0], dir, limit)
		must.Do(err)
		return sessions
	}
	equal(t, "all", list(project, 10), want)
	equal(t, "limited", list(project+string(filepath.Separator), 2), want[:2])
	equal(t, "none", list(root, 10), []agent.Resumable{})
	if link := filepath.Join(root, "link"); os.Symlink(project, link) == nil {
		equal(t, "through a link", list(link, 10), want)
	}
}
