// Package upgrade_test opens a home that a released bridge wrote, and uses what is in it.
package upgrade_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"bridge/host/store"
	"bridge/host/sys/proc"
	"bridge/tests/faketg"
	"bridge/tests/harness"
	"bridge/tests/tools"
)

const fixture = "testdata/969a314"

var (
	killed = time.Date(2027, 1, 2, 17, 12, 23, 0, time.UTC)
	// Seconds, milliseconds or microseconds of that day. The ids of sent messages are such numbers too, and move alike.
	unixTime = regexp.MustCompile(`\b17989\d{5}(\d{3}){0,2}\b`)
	textTime = regexp.MustCompile(`2027-01-02T\d\d:\d\d:\d\d`)
	rootPath = regexp.MustCompile(`\$ROOT[^"]*`)
)

// home is the fixture, with its chat back in Telegram.
type home struct {
	*harness.World
	shift time.Duration
	shop  string
	chat  []faketg.Message
}

// restore returns the home with no daemon running.
func restore(t *testing.T) *home {
	t.Parallel()
	h := &home{World: harness.New(t).WithFakeAgent(), shift: (time.Since(killed) - 10*time.Minute).Truncate(time.Second)}
	h.Must(os.CopyFS(h.Home, os.DirFS(fixture+"/home")))
	h.restoreProjects()
	h.restoreDatabase()
	h.restoreChat()
	return h
}

func open(t *testing.T) *home {
	h := restore(t)
	h.Start()
	return h
}

// load reads a file of the fixture, as it would be if it had been written here ten minutes ago.
func (h *home) load(name string) string {
	data, err := os.ReadFile(filepath.Join(fixture, name))
	h.Must(err)
	text := unixTime.ReplaceAllStringFunc(string(data), func(number string) string {
		seconds, _ := strconv.ParseInt(number[:10], 10, 64)
		return fmt.Sprint(seconds+int64(h.shift/time.Second)) + number[10:]
	})
	text = textTime.ReplaceAllStringFunc(text, func(stamp string) string {
		const layout = "2006-01-02T15:04:05"
		at, _ := time.Parse(layout, stamp)
		return at.Add(h.shift).Format(layout)
	})
	text = rootPath.ReplaceAllStringFunc(text, func(path string) string {
		quoted := store.Encode(filepath.Join(filepath.Dir(h.Home), strings.TrimPrefix(path, "$ROOT")))
		return strings.ReplaceAll(strings.Trim(string(quoted), `"`), "'", "''")
	})
	return strings.ReplaceAll(text, "$ASKER", string(store.Encode(proc.Self())))
}

func (h *home) restoreProjects() {
	root := filepath.Join(filepath.Dir(h.Home), "projects")
	h.shop = filepath.Join(root, "shop")
	h.Must(os.MkdirAll(h.shop, 0o700))
	h.Must(os.Mkdir(filepath.Join(root, "shed"), 0o700))
	h.Setenv("BRIDGE_PROJECT_ROOTS", root).Setenv("GIT_CONFIG_NOSYSTEM", "1")
	commits, err := os.ReadFile(fixture + "/shop.git.txt") // their times stay, and so their hashes
	h.Must(err)
	h.git("", "init", "--initial-branch=main")
	h.git(string(commits), "fast-import")
	h.git("", "reset", "--hard")
}

func (h *home) git(stdin string, args ...string) string {
	h.T.Helper()
	cmd := exec.Command(tools.Need(h.T, "git"), args...)
	cmd.Dir, cmd.Env, cmd.Stdin = h.shop, h.Env, strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if err != nil {
		h.T.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// restoreDatabase goes past the store, which would migrate it.
func (h *home) restoreDatabase() {
	db, err := sql.Open("sqlite", h.Path("state/"+store.FileName))
	h.Must(err)
	_, err = db.Exec(h.load("database.sql") + "PRAGMA journal_mode = WAL")
	h.Must(err)
	h.Must(db.Close())
}

// restoreChat says everything again, so that each message has its old id, and acknowledges it as the old bot had.
func (h *home) restoreChat() {
	h.Must(json.Unmarshal([]byte(h.load("chat.json")), &h.chat))
	var last faketg.Message
	for _, m := range h.chat {
		if !m.ByBot {
			last = h.TG.Send(m.Text)
			continue
		}
		params := url.Values{"chat_id": {fmt.Sprint(faketg.Owner)}, "text": {m.Text}}
		if m.Buttons != nil {
			params.Set("reply_markup", string(store.Encode(map[string]any{"inline_keyboard": m.Buttons})))
		}
		h.asOldBot("sendMessage", params)
	}
	h.asOldBot("getUpdates", url.Values{"offset": {fmt.Sprint(last.UpdateID + 1)}})
	h.TG.SetNextUpdateID(last.UpdateID + 100)
	h.chat = h.TG.Chat(faketg.Owner)
}

func (h *home) asOldBot(method string, params url.Values) {
	response, err := http.PostForm(h.TG.URL+"/bot"+h.TG.Token+"/"+method, params)
	h.Must(err)
	if h.Must(response.Body.Close()); response.StatusCode != http.StatusOK {
		h.T.Fatalf("%s gives %s", method, response.Status)
	}
}

// old returns the message of the old chat that starts with text.
func (h *home) old(text string) faketg.Message {
	h.T.Helper()
	i := slices.IndexFunc(h.chat, func(m faketg.Message) bool { return strings.HasPrefix(m.Text, text) })
	if i < 0 {
		h.T.Fatalf("the old chat has no %q", text)
	}
	return h.chat[i]
}

// replyTo returns what the old bot said next after the message that starts with text.
func (h *home) replyTo(text string) faketg.Message {
	h.T.Helper()
	return h.chat[h.old(text).ID-h.chat[0].ID+1]
}

// says waits until the new bot says text, in a new message or by changing an old one.
func (h *home) says(text string) faketg.Message {
	h.T.Helper()
	return h.TG.WaitAfter(h.chat[len(h.chat)-1], text)
}

// resume ends the pause, and waits for the build and the message that it held.
func (h *home) resume() *home {
	h.TG.Send("/resume") // the bare word would answer the open question
	h.says("Build 2 in shop is done")
	h.says("echo: what is my name")
	return h
}
