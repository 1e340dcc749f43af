package builds_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/tools"
)

func (w *world) ask(text, want string, options ...faketg.Option) faketg.Message {
	w.T.Helper()
	sent := w.TG.Send(text, options...)
	return w.TG.WaitFor(func(m faketg.Message) bool { return m.ID > sent.ID && !m.Silent && strings.Contains(m.Text, want) })
}

func TestEachProjectHasItsOwnReadOnlyConversation(t *testing.T) {
	w := newWorld(t).start()
	w.file(w.folder("日本 の 店"), "CLAUDE.md", "The till is called Tanuki.\n")
	w.folder("shopping")
	w.Contains(w.ask("/projects", "shopping").Text, "日本 の 店", "• shop\n")
	w.ask("@日本 の 店 first question", "echo: first question")
	if r := w.Model.Last(); !r.Contains("Tanuki") || slices.Contains(r.Tools(), "Edit") {
		t.Errorf("the project's CLAUDE.md is missing, or the tools are %v", r.Tools())
	}
	w.TG.Press(w.ask("@sho second question", "Which one?"), "shop")
	w.TG.WaitMessage("echo: second question")
	if r := w.Model.Last(); r.Contains("first question") || r.Contains("Tanuki") {
		t.Error("another project's history was loaded")
	}
	w.Settle()
	w.Kill().Start()
	w.ask("@店 third question", "echo: third question")
	if r := w.Model.Last(); !r.Contains("first question") || r.Contains("second question") {
		t.Errorf("the conversation holds %q", r.Texts())
	}
}

func TestBoundTopicsRunSideBySideAndStopEndsOnlyItsOwn(t *testing.T) {
	w := newWorld(t)
	blog := w.folder("blog")
	const group = -100
	w.TG.AddChat(group, 5, 6)
	w.Setenv("TELEGRAM_ALLOWED_CHAT_IDS", fmt.Sprint(group)).Start()
	in := func(topic int) []faketg.Option { return []faketg.Option{faketg.InChat(group), faketg.InTopic(topic)} }
	w.ask("/bind shop", "go to shop", in(5)...)
	w.ask("/bind bl", "go to blog", in(6)...)
	release := make(chan struct{})
	w.Model.Handle(func(r fakemodel.Request) fakemodel.Reply { return fakemodel.Echo(r).After(release) })
	w.TG.Send("about the shop", in(5)...)
	w.Model.Wait(1)
	w.TG.Send("about the blog", in(6)...)
	if !w.Model.Wait(2).Contains(blog) {
		t.Error("the topic does not run in its project")
	}
	w.ask("/handoff", "still working", in(5)...)
	w.ask("/stop", "Stopped the run", in(5)...)
	close(release)
	if answer := w.TG.WaitMessage("echo: about the blog"); answer.Topic != 6 || w.count("echo: about the shop") > 0 {
		t.Error(w.TG.Transcript())
	}
}

func TestAConversationGoesToATerminalAndComesBackAsACopy(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the command is run with sh")
	}
	w := newWorld(t).start()
	name := "it's $(touch oops) `店`"
	w.folder(name)
	w.ask("/handoff", "no conversation")
	w.ask("@"+name+" on the phone", "echo: on the phone")
	command := w.ask("/handoff", "--resume").Styled("pre")[0]
	session := regexp.MustCompile(`\S+$`).FindString(command)

	terminal := exec.Command("sh", "-c", `claude() { "$CLAUDE" "$@"; }; `+command+" -p 'at the desk'")
	terminal.Dir, terminal.Env = w.root, append(w.Model.Env(), "CLAUDE="+tools.Need(t, "claude"))
	if out, err := terminal.CombinedOutput(); err != nil || !w.Model.Last().Contains("on the phone") || exists(filepath.Join(w.root, "oops")) {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
	files, _ := filepath.Glob(filepath.Join(w.Model.ConfigDir, "projects", "*", session+".jsonl"))
	before, err := os.ReadFile(files[0])
	w.Must(err)
	w.ask("@"+name+" afresh", "echo: afresh")
	if w.Model.Last().Contains("on the phone") {
		t.Error("the conversation was not released")
	}

	offer := w.ask("/continue", "Which session")
	if len(offer.Labels()) != 1 {
		t.Fatalf("the offer is %v", offer.Labels())
	}
	w.TG.Press(offer, offer.Labels()[0])
	w.TG.WaitMessage("Continuing a copy")
	w.ask("back again", "echo: back again")
	w.Settle()
	w.Stop().Start()
	w.ask("still here", "echo: still here")
	if r := w.Model.Last(); !r.Contains("at the desk") || !r.Contains("back again") || r.Contains("afresh\n") {
		t.Errorf("the conversation holds %q", r.Texts())
	}
	if after, _ := os.ReadFile(files[0]); string(after) != string(before) {
		t.Error("the bridge wrote to the terminal's session")
	}
}

func TestALinkInABoundTopicJoinsItsConversation(t *testing.T) {
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, "<html><article><p>%s</p></article>", strings.Repeat("A till keeps the takings of the day. ", 40))
	}))
	t.Cleanup(page.Close)
	w := newWorld(t)
	const group = -100
	w.TG.AddChat(group, 5)
	w.Setenv("TELEGRAM_ALLOWED_CHAT_IDS", fmt.Sprint(group))
	w.Lua(fmt.Sprintf("bridge.settings.media_allow = { %q }", page.Listener.Addr())).Start()
	topic := []faketg.Option{faketg.InChat(group), faketg.InTopic(5)}
	w.ask("/bind shop", "go to shop", topic...)
	w.Model.Script(fakemodel.Bash("bridge media '"+page.URL+"/till'"), fakemodel.Text("It fits."))
	answer := w.ask("does it fit? "+page.URL+"/till", "It fits.", topic...)
	w.Contains(w.Model.Last().ToolResults()[0].Text, "keeps the takings")
	if answer.Topic != 5 || !w.Model.Last().Contains(w.shop) || exists(w.Path("notes/Inbox")) {
		t.Error(w.TG.Transcript())
	}
}
