package scripting_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
	"bridge/tests/tools"
)

// marked is a words.lua that keeps of each entry only its placeholders, behind its name: "⟦stopped_many⟧ {n}".
const marked = `local words = {}
for name, text in pairs(require("shipped.words")) do
  local mark = "⟦" .. name .. "⟧"
  for slash, placeholder in text:gmatch("(/?)({[%w_:]+})") do
    mark = mark .. "\n" .. slash .. placeholder
  end
  words[name] = name:find("^react_") and text or text:find("%%H") and "%H:%M" or mark
end
return words`

// chatter drives a bridge whose words are all marked. The test and its agent write Greek, so any English word in the
// chat is a name or has come from somewhere else.
type chatter struct{ *harness.World }

func newChatter(t *testing.T) chatter {
	t.Parallel()
	w := chatter{harness.New(t)}
	w.Write("lua/words.lua", marked)
	w.Model.Handle(func(fakemodel.Request) fakemodel.Reply { return fakemodel.Text("ναι") })
	t.Cleanup(w.wantOnlyWords)
	return w
}

// say sends a message, and waits for one that holds the named word.
func (w chatter) say(text, word string, options ...faketg.Option) faketg.Message {
	w.T.Helper()
	return w.wait(w.TG.Send(text, options...), word)
}

func (w chatter) wait(after faketg.Message, word string) faketg.Message {
	w.T.Helper()
	return w.TG.WaitAfter(after, "⟦"+word)
}

func (w chatter) press(m faketg.Message, word string) { w.TG.Press(m, "⟦"+word+"⟧") }

// script sends each line of "text => word".
func (w chatter) script(lines string) {
	w.T.Helper()
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		text, word, _ := strings.Cut(strings.TrimSpace(line), " => ")
		w.say(text, word)
	}
}

func (w chatter) wantOnlyWords() {
	// Marks; paths, commands, addresses, ids and the like; and the names of routes, models, tools, settings and zones.
	// A commit's subject is a prompt's.
	names := regexp.MustCompile(`⟦\w+⟧|\{output}|10 min|` + regexp.QuoteMeta(w.Home) + `|\S*(?:/|\d|[\pL⟧][_.-]\w)\S*|` +
		`Claude Code|npm install -g|\b(?:claude|chat|capture|default|opus|sonnet|haiku|Bash|UTC|main|shop|update)\b`)
	var said []string
	for _, m := range w.TG.Messages() {
		if said = append(append(said, m.Text), m.Edits...); m.File != nil {
			said = append(said, m.File.Name)
		}
	}
	// The calls show the menu, and the buttons that have since been taken away.
	labels := regexp.MustCompile(`"(?:text|description)":("(?:[^"\\]|\\.)*")`)
	for _, call := range w.TG.Calls(faketg.Any) {
		for _, label := range labels.FindAllStringSubmatch(call.Params["reply_markup"]+call.Params["commands"], -1) {
			text, _ := strconv.Unquote(label[1])
			said = append(said, text)
		}
	}
	for _, text := range said {
		if stray := regexp.MustCompile(`[A-Za-z]{2,}`).FindAllString(names.ReplaceAllString(text, " "), -1); stray != nil {
			w.T.Errorf("%q is not from words.lua, in %q", stray, text)
		}
	}
}

func TestWordsOfCommandsAndRoutesWithNoAgent(t *testing.T) {
	w := newChatter(t)
	w.Setenv("TELEGRAM_ALLOWED_CHAT_IDS", "2002").Start()
	w.script(`
		/start => welcome
		/help => help
		/x1 => unknown_command
		/new => new
		/model => model_choose
		/model λ => model_invalid
		/compact => nothing_to_compact
		/stop => nothing_to_stop
		PAUSE => paused
		/status => status_paused
		RESUME => resumed
		/system => system_memory
		/disk => system_disk
		/tasks => palette_unset
		/report => report_none
		/sessions => sessions_none
		/helpers => helpers_none
		/helpers on λ => helpers_unknown
		/presence λ => presence_how
		/presence home => presence_place
		/presence driving => presence_driving
		/dashboard => dashboard_
		/dashboard off => dashboard_off
		/projects => project_no_roots
		build λ: τι => project_no_roots
		/builds => builds_none
		/handoff => handoff_none
		/continue => continue_usage
		/usage => usage_nothing
		/voice on => voice_no_speaker
		note: => note_empty
		note: γάλα => note_saved
		directive: ποτέ => directive_added
		/directives => directives_line
		remind me every λ to γάλα => reminder_repeats
		/every => every_none
		remind me at 5 to γάλα => reminder_which
		remind me in 1s to γάλα => reminder_ring
		remind me in 2h to γάλα => reminder_set
		/reminders => reminders_list
		/loops => reminders_open
		γεια => run_not_installed`)
	w.say("/resume", "owner_only", faketg.From(2002))
	sent := w.TG.Send("/start")
	w.wait(sent, "welcome")
	w.TG.Edit(sent, "/help")
	w.TG.WaitMessage("⟦edited")
	photo := w.TG.Send("", faketg.Photo([]byte("x")), faketg.FileSize(30<<20))
	w.wait(photo, "download_too_big")
	w.say("/why", "why_received", faketg.ReplyTo(photo))
	w.say("", "note_saved", faketg.Field("location", map[string]float64{"latitude": 1, "longitude": 2}))
	w.say("", "voice_not_configured", faketg.Voice([]byte("x")))
}

func TestWordsOfVoiceFailures(t *testing.T) {
	w := newChatter(t)
	// A recording holds the status that the engine answers with.
	engine := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		status := http.StatusBadRequest
		if file, _, err := r.FormFile("file"); err == nil {
			data, _ := io.ReadAll(file)
			status, _ = strconv.Atoi(string(data))
		}
		rw.WriteHeader(status)
		_, _ = io.WriteString(rw, `{"text": ""}`)
	}))
	defer engine.Close()
	w.Lua(fmt.Sprintf("bridge.settings.transcriber = { url = %q } bridge.settings.speaker = { url = %[1]q }", engine.URL)).Start()
	for status, word := range map[string]string{"200": "voice_no_speech", "401": "speech_refused", "429": "speech_rate_limit"} {
		w.say("", word, faketg.Voice([]byte(status)))
	}
	engine.Close()
	w.say("/voice", "voice_not_spoken", faketg.ReplyTo(w.say("", "speech_unreachable", faketg.Voice([]byte("200")))))
}

func TestWordsOfSessions(t *testing.T) {
	w := newChatter(t)
	w.Start()
	w.Spawn(w.Command("ask", "--session", "α", "--exact", "ναι", "Τώρα;"))
	w.say("όχι", "sessions_inexact", faketg.ReplyTo(w.TG.WaitMessage("Τώρα;")))
	w.Spawn(w.Command("listen", "--session", "β"))
	w.TG.WaitMessage("⟦sessions_second")
	w.script(`
		/sessions => sessions_menu
		/loops => sessions_loop_question
		α: stop => sessions_stopped`)
	w.say("β: δες", "download_too_big", faketg.Document("δ.pdf", []byte("x")), faketg.FileSize(30<<20))
	w.CLI("notify", "--session", "β", "--report", "Έτοιμο")
	w.script(`
		REPORT => report_again
		stop all => sessions_`)
}

// withProjects adds the real agent, the repository shop, and a project that is no repository.
func (w chatter) withProjects() {
	w.Write("projects/shop/README.md", "α")
	w.Write("projects/χύμα/README.md", "α")
	for _, args := range []string{"init -b main", "add .", "-c user.name=T -c user.email=t@example.com commit -m α"} {
		git := exec.Command(tools.Need(w.T, "git"), strings.Fields(args)...)
		git.Dir, git.Env = w.Path("projects/shop"), w.Env
		w.Must(git.Run())
	}
	w.WithClaude().Setenv("BRIDGE_PROJECT_ROOTS", w.Path("projects"))
}

func TestPromptsWordWhatAProfileRefuses(t *testing.T) {
	w := newChatter(t)
	w.withProjects()
	// Progress shows only on a slow machine, and would name the tool and cut its path anywhere.
	w.Lua(`bridge.settings.progress = false
		bridge.prompts.refused, bridge.prompts.refused_build = "chat no", "build no"
		bridge.filter { name = "never", on = "request", run = function() return {} end }`).Start()
	write := fakemodel.Tool("Write", fakemodel.Input{"file_path": w.Path("outside"), "content": "x"})
	for _, c := range []struct {
		text, want string
	}{
		{"γεια", "chat no"},
		{"build shop: κάτι", "build no"},
	} {
		w.Model.Script(write, fakemodel.Text("έγινε"))
		w.TG.WaitAfter(w.TG.Send(c.text), "έγινε")
		w.Contains(w.Model.Last().ToolResults()[0].Text, c.want)
		w.Settle()
	}
}

func TestWordsOfRunsAndBuilds(t *testing.T) {
	w := newChatter(t)
	w.withProjects()
	w.Start()

	w.Model.Script(fakemodel.Bash("λ"), fakemodel.Text("έγινε"), fakemodel.Hang())
	w.press(w.say("γεια", "request_command"), "button_deny")
	answer := w.TG.WaitMessage("έγινε")
	w.say("/why", "why_tokens", faketg.ReplyTo(answer))
	w.say("/usage", "usage_message", faketg.ReplyTo(answer))
	w.TG.Send("περίμενε")
	w.Model.Wait(3)
	w.script(`
		/status => status_running
		/stop => stopped
		/usage => usage_report
		/projects => projects
		build λ: τι => project_unknown
		/bind shop => project_bound
		/unbind => project_unbound
		build χύμα: κάτι => build_no_repository`)

	w.Model.Script(fakemodel.Bash("λ > λ"), fakemodel.Text("έγινε"))
	w.press(w.say("build shop: κάτι", "build_asks"), "button_allow")
	report := w.TG.WaitMessage("⟦build_done")
	w.say("/builds", "builds_entry")
	w.press(report, "button_build_discard")
	confirm := w.wait(report, "build_discard_confirm")
	w.press(confirm, "button_build_delete")
	w.TG.WaitChange(confirm, func(m faketg.Message) bool { return strings.Contains(m.Text, "⟦build_discarded") })
	w.press(report, "button_build_diff")
	w.wait(confirm, "build_no_branch")

	w.Model.Handle(func(fakemodel.Request) fakemodel.Reply { return fakemodel.TooLong() })
	w.script(`
		/new => new
		γεια => run_too_long
		build shop: κάτι => build_end_too_long`)
}
