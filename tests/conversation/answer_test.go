// Package conversation_test drives the built bridge and the real Claude Code through the main job.
package conversation_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

func start(t *testing.T) *harness.World {
	t.Parallel()
	return harness.New(t).WithClaude().Start()
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// answers lists the first line of each answer of the echoing model.
func answers(w *harness.World) (lines []string) {
	for _, m := range w.TG.Messages() {
		if strings.HasPrefix(m.Text, "echo: ") && !m.Silent {
			line, _, _ := strings.Cut(strings.TrimPrefix(m.Text, "echo: "), "\n")
			lines = append(lines, line)
		}
	}
	return lines
}

func TestAShellCommandRunsAfterItsButton(t *testing.T) {
	w := start(t)
	w.Model.Script(fakemodel.Bash("touch made && echo `*ok*`"), fakemodel.Text("It is **made**."))
	w.TG.Send("make a file")
	request := w.TG.WaitMessage("Run this command?")
	if shown := request.Styled("pre"); len(shown) != 1 || shown[0] != "touch made && echo `*ok*`" {
		t.Errorf("the request shows %q", shown)
	}
	if exists(w.Path("workspace/made")) {
		t.Fatal("the command ran before the press")
	}
	w.TG.WaitAnswer(w.TG.Press(request, "Allow"))
	answer := w.TG.WaitMessage("It is made.")
	if answer.Silent || answer.Preview || fmt.Sprint(answer.Styled("bold")) != "[made]" || !exists(w.Path("workspace/made")) {
		t.Errorf("the answer is %v", answer)
	}
	w.TG.WaitChange(request, func(m faketg.Message) bool { return len(m.Buttons) == 0 && strings.Contains(m.Text, "→ Allow") })

	w.TG.Press(request, "Deny")
	w.TG.WaitMessage("expired")
}

func TestTenMessagesSentWhileKilledAreAnsweredInOrder(t *testing.T) {
	w := start(t)
	w.TG.Send("before")
	w.TG.WaitMessage("echo: before")
	w.Settle()
	w.Kill()
	want := []string{"before"}
	for i := range 10 {
		want = append(want, fmt.Sprint("message ", i))
		w.TG.Send(want[i+1])
	}
	w.Start().Settle()
	if got := answers(w); fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("the answers are %q", got)
	}
	if texts := w.Model.Last().Texts(); len(texts) != 11 {
		t.Errorf("the conversation holds %d messages, not each once", len(texts))
	}
}
