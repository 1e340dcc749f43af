// Package engines_test puts every engine through the same cases, with the real programs and the built bridge.
package engines_test

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"image"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bridge/host/agent/quota"
	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

type world struct {
	*harness.World
	engine, shop string
}

// newWorld has only these engines installed, and no setting that names one.
func newWorld(t *testing.T, engines ...string) *world {
	t.Parallel()
	w := &world{World: harness.New(t), engine: engines[0]}
	w.shop = w.WithShop()
	for _, name := range engines {
		w.WithEngine(name)
	}
	return w
}

func eachEngine(t *testing.T, test func(*world)) {
	for _, name := range []string{"claude", "codex", "gemini"} {
		t.Run(name, func(t *testing.T) { test(newWorld(t, name)) })
	}
}

// begin sends a message whose model makes these calls in turn. finish waits for the answer, and returns it and their results.
func (w *world) begin(text string, calls ...fakemodel.Reply) (finish func() (faketg.Message, []string)) {
	first, answer := len(w.Model.Requests())+1, "Done "+rand.Text()
	w.Model.Script(append(calls, fakemodel.Text(answer))...)
	w.TG.Send(text)
	return func() (said faketg.Message, results []string) {
		w.T.Helper()
		said = w.TG.WaitFor(func(m faketg.Message) bool { return !m.Silent && strings.Contains(m.Text, answer) })
		w.Settle()
		for _, request := range w.Model.Requests()[first:][:len(calls)] {
			text := ""
			for _, result := range request.ToolResults() {
				text += result.Text + "\n"
			}
			results = append(results, text)
		}
		return said, results
	}
}

func (w *world) button(text, label string) faketg.Message {
	return w.TG.WaitFor(func(m faketg.Message) bool {
		return strings.Contains(m.Text, text) && slices.Contains(m.Labels(), label)
	})
}

var bash = fakemodel.Bash

func write(path, content string) fakemodel.Reply {
	return fakemodel.Tool("Write", fakemodel.Input{"file_path": path, "content": content})
}

func call(name string, input fakemodel.Input) fakemodel.Reply {
	return fakemodel.Tool("mcp__bridge__"+name, input)
}

func running(argument string) bool { return exec.Command("pgrep", "-f", argument).Run() == nil }

func exists(path ...string) bool {
	_, err := os.Lstat(filepath.Join(path...))
	return err == nil
}

func TestAConversationAsksOnlyToLeaveItsBoxAndOutlivesACrashAndAStop(t *testing.T) {
	eachEngine(t, func(w *world) {
		w.WriteAt(filepath.Join(w.shop, "AGENTS.md"), "The till is called Tanuki.")
		w.Start()
		outside := fakemodel.Tool("Bash", fakemodel.Input{"command": "touch mark", "dangerouslyDisableSandbox": true})
		finish := w.begin("@shop my name is Olive", bash("git log --oneline; bridge poll | grep -c Olive"), call("poll", nil), outside)
		w.TG.Press(w.button("outside the sandbox", "Allow"), "Allow")
		_, results := finish()
		w.Contains(results[0], "Add the cart")
		w.Contains(results[1], "my name is Olive")
		if !exists(w.shop, "mark") || !w.Model.Last().Contains("Tanuki") {
			w.T.Errorf("the approved command gave %q, or the project's instructions are missing", results[2])
		}

		var report quota.Report
		w.Must(json.Unmarshal([]byte(w.CLI("usage", "--json").Stdout), &report))
		if got := report.Labelled.Total; got.Output != 4*fakemodel.OutputTokens || got.CacheRead != 4*fakemodel.CacheReadTokens ||
			got.Input != 4*fakemodel.InputTokens || report.Total != got || filepath.Base(report.Projects[0].Name) != "shop" {
			w.T.Errorf("four requests were counted as %+v", report)
		}

		w.Kill().Start()
		sleep := "86" + strings.Map(func(r rune) rune { return '0' + r%10 }, rand.Text()[:6])
		w.Model.Script(bash("sleep " + sleep[:1] + `""` + sleep[1:])) // only sleep itself has the whole number
		w.TG.Send("@shop wait")
		w.Eventually("the command to run", func() bool { return running(sleep) })
		if !w.Model.Last().Contains("my name is Olive") {
			w.T.Error("the conversation was not resumed")
		}
		w.TG.Send("/stop")
		w.Eventually("the command to end", func() bool { return !running(sleep) })
		w.Settle()
	})
}

func TestABuildIsCheckedWithNoTap(t *testing.T) {
	eachEngine(t, func(w *world) {
		w.Lua(`bridge.settings.projects = { shop = { check = "node cart.test.js" } }`).Start()
		report, results := w.begin("build shop: fix the total", write("sum.js", "exports.total = (a, b) => a + b\n"), bash("mv sum.js cart.js && node cart.test.js"))()
		w.Contains(results[1], "node passes")
		w.Contains(report.Text, "✅", "1 file changed", "cart.js")
	})
}

func TestAPhotoReachesTheModel(t *testing.T) {
	var photo bytes.Buffer
	if err := png.Encode(&photo, image.NewGray(image.Rect(0, 0, 64, 64))); err != nil {
		t.Fatal(err)
	}
	eachEngine(t, func(w *world) {
		w.Start()
		w.Model.Script(call("poll", nil), fakemodel.Text("A dark square."))
		w.TG.WaitAfter(w.TG.Send("what is this?", faketg.Photo(photo.Bytes())), "A dark square.")
		if !w.Model.Last().Contains(base64.StdEncoding.EncodeToString(photo.Bytes())[:20]) {
			w.T.Errorf("no picture is in %+v", w.Model.Last().ToolResults())
		}
	})
}

func TestACrashInMidTurnIsReportedAndLeavesNoCommand(t *testing.T) {
	eachEngine(t, func(w *world) {
		w.Start()
		sleep := "87" + strings.Map(func(r rune) rune { return '0' + r%10 }, rand.Text()[:6])
		w.Model.Script(bash("sleep " + sleep[:1] + `""` + sleep[1:]))
		w.TG.Send("wait")
		w.Eventually("the command to run", func() bool { return running(sleep) })
		w.Kill().Start()
		w.Eventually("the command to end", func() bool { return !running(sleep) })
		w.TG.Press(w.button("", "Retry"), "Retry")
		w.TG.WaitMessage("echo: ")
	})
}

func TestALinkIsFiled(t *testing.T) {
	eachEngine(t, func(w *world) {
		w.Start()
		w.Model.Script(bash("touch "+w.Path("workspace/ran")), call("note", fakemodel.Input{"title": "How queues fail", "text": "They fill."}), fakemodel.Text("About queues."))
		w.TG.Send("queues fail", faketg.Forwarded())
		if w.TG.WaitMessage("How queues fail"); exists(w.Path("workspace/ran")) {
			w.T.Error("a run that files had a shell")
		}
	})
}
