package engines_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/agent/quota"
	"bridge/host/script/api"
	"bridge/tests/fakemodel"
	"bridge/tests/tools"
)

func TestCodexIsSteeredPlansAsksAndCompacts(t *testing.T) {
	w := newWorld(t, "codex")
	w.Start()
	w.Contains(w.TG.WaitAfter(w.TG.Send("/help"), "Codex").Text, "/status")
	finish := w.begin("paint it red", bash("touch begun; until [ -e go ]; do sleep 0.05; done"))
	w.Eventually("the command to begin", func() bool { return exists(w.Path("workspace/begun")) })
	w.TG.Send("use blue instead")
	w.WaitStatus("the message to wait", func(s api.Status) bool { return len(s.Runs) == 2 })
	w.Write("workspace/go", "")
	if finish(); len(w.Model.Requests()) != 2 || strings.Count(strings.Join(w.Model.Last().Texts(), ""), "use blue instead") != 1 {
		t.Errorf("after %d requests it had %q", len(w.Model.Requests()), w.Model.Last().Texts())
	}

	question := fakemodel.Tool("request_user_input", fakemodel.Input{"questions": []fakemodel.Input{{
		"id": "q", "header": "Pick", "question": "Which shade?", "options": []fakemodel.Input{{"label": "Navy", "description": "dark"}, {"label": "Sky", "description": "light"}},
	}}})
	finish = w.begin("/plan paint the door", write("early", "x"), bash("touch early"), question, call("propose_plan", fakemodel.Input{"plan": "1. Paint"}), write("late", "x"))
	w.TG.Press(w.button("Which shade?", "Navy"), "Navy")
	w.TG.Press(w.button("Paint", "Approve"), "Approve")
	if _, results := finish(); exists(w.Path("workspace/early")) || !exists(w.Path("workspace/late")) || !strings.Contains(results[2], "Navy") {
		t.Errorf("got %q", results)
	}

	models := w.TG.WaitAfter(w.TG.Send("/model"), "")
	w.TG.Press(models, "gpt-5.5")
	w.TG.Press(w.TG.WaitAfter(w.TG.Send("/effort"), "effort"), "low")
	w.Settle()
	w.Model.Handle(func(fakemodel.Request) fakemodel.Reply { return fakemodel.Text("SHORT") })
	w.TG.WaitAfter(w.TG.Send("/compact"), "compacted")
	w.TG.WaitAfter(w.TG.Send("and now"), "SHORT")
	if last := w.Model.Last(); last.Model() != "gpt-5.5" || gjson.GetBytes(last.Body, "raw.reasoning.effort").Str != "low" || !last.Contains("SHORT") {
		t.Errorf("the model is %s, or it has not the effort or the summary:\n%s", last.Model(), w.TG.Transcript())
	}
}

func TestCodexGoesToATerminalAndBackAndCountsAsCcusageDoes(t *testing.T) {
	w := newWorld(t, "codex")
	run := func(program string, args ...string) string {
		cmd := exec.Command(tools.Need(t, program), args...)
		var said strings.Builder
		cmd.Dir, cmd.Env, cmd.Stderr = w.shop, w.Env, &said
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v: %s", program, err, &said)
		}
		return string(out)
	}
	w.Start().TG.WaitAfter(w.TG.Send("@shop my name is Olive"), "echo: my name")
	id := regexp.MustCompile(`codex resume ([\w-]+)`).FindStringSubmatch(w.TG.WaitAfter(w.TG.Send("/handoff"), "codex resume").Text)[1]
	if run("codex", "exec", "resume", id, "said at the desk"); !w.Model.Last().Contains("Olive") {
		t.Error("the terminal did not get the conversation")
	}
	var ours quota.Report
	w.Must(json.Unmarshal([]byte(w.CLI("usage", "--json").Stdout), &ours))
	if theirs := gjson.Get(run("ccusage", "codex", "daily", "--json", "--offline"), "totals.totalTokens").Int(); ours.Total.Total != theirs || ours.Total.Messages != 2 {
		t.Errorf("we count %+v, and ccusage %d", ours.Total, theirs)
	}

	offer := w.TG.WaitAfter(w.TG.Send("/continue shop"), "Which session")
	w.TG.Press(offer, offer.Labels()[0])
	w.Settle()
	_, results := w.begin("@shop and now", bash("ls"))()
	if w.Contains(results[0], "cart.js"); !w.Model.Last().Contains("said at the desk") {
		t.Errorf("it did not go on from the terminal:\n%s", w.TG.Transcript())
	}
}

func TestCodexSaysWhatIsWrong(t *testing.T) {
	w := newWorld(t, "codex")
	w.Start().TG.WaitAfter(w.TG.Send("hello"), "echo: hello")
	w.Stop()
	rollouts, _ := filepath.Glob(w.Path("state/codex/sessions/*/*/*/*"))
	w.Must(os.Remove(rollouts[0]))
	w.Contains(w.Start().TG.WaitAfter(w.TG.Send("again"), "echo: again").Text, "could not resume")
	w.Model.Script(fakemodel.Error(401, "bad key"))
	w.TG.WaitAfter(w.TG.Send("once more"), "codex login")
	w.Contains(w.CLI("doctor").Stdout, "Codex is installed")
}

func TestAnotherEngineTakesOverAndReviews(t *testing.T) {
	w := newWorld(t, "claude", "codex")
	w.Start().TG.WaitAfter(w.TG.Send("my name is Olive"), "echo: my name")
	offer := w.TG.WaitAfter(w.TG.Send("/engine"), "Claude Code answers here")
	w.Contains(offer.Text, "no background work", "Gemini CLI is not installed")
	w.TG.Press(offer, "Codex")
	w.Settle()
	answer, results := w.begin("who am I?", call("poll", nil))()
	w.Contains(answer.Text, "Codex has taken over")
	if w.Contains(results[0], "my name is Olive"); strings.Contains(strings.Join(w.Model.Last().Texts(), ""), "Olive") {
		t.Error("what the other agent had is in the prompt")
	}

	report, _ := w.begin("build shop: add a file", write("new.txt", "x\n"))()
	w.Model.Script(bash("git log --all --oneline --stat"), fakemodel.Text("It can be merged."))
	w.TG.Press(report, "Review by Claude Code")
	w.TG.WaitMessage("Claude Code's review")
	w.Contains(w.Model.Last().ToolResults()[0].Text, "new.txt")

	resets := time.Now().Add(time.Hour).Unix()
	w.Model.Script(fakemodel.Error(429, "usage_limit_reached").Header("x-codex-primary-used-percent", "100").
		Header("x-codex-primary-window-minutes", "300").Header("x-codex-primary-reset-at", fmt.Sprint(resets)))
	notice := w.TG.WaitAfter(w.TG.Send("carry on"), "Your Codex usage limit is spent until")
	w.TG.Press(notice, "Go on with Claude Code")
	w.Contains(w.TG.WaitMessage("echo: carry on").Text, "Claude Code has taken over")
	w.TG.WaitAfter(w.TG.Send("/usage"), "(codex)")
}
