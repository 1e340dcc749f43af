// Package conversation_test drives the built bridge and the real Claude Code through the main job.
package conversation_test

import (
	"fmt"
	"os"
	"slices"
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

	w.TG.WaitTold(w.TG.Press(request, "Deny"), "expired")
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

func TestTenMessagesSentMidRunReachTheAgentOnceInOrder(t *testing.T) {
	w := start(t)
	release := make(chan struct{})
	w.Model.Script(fakemodel.Text("echo: first").After(release))
	w.TG.Send("first")
	w.Model.Wait(1)
	second, third := w.TG.Send("second"), w.TG.Send("third")
	want, last := []string{"first", "second, corrected", "third"}, third
	for len(want) <= 10 {
		text := fmt.Sprint("message ", len(want)+1)
		want, last = append(want, text), w.TG.Send(text)
	}
	w.TG.WaitChange(last, func(m faketg.Message) bool { return m.Reaction == "👀" })

	w.TG.Send("/status")
	w.Contains(w.TG.WaitMessage("Alive").Text, "Running: chat", "Waiting: 10")
	w.TG.Edit(second, "second, corrected")
	w.TG.Send("/help")
	w.TG.WaitMessage("/status –")
	close(release)
	w.Settle()
	if got := fmt.Sprint(answers(w)); got != fmt.Sprint(want) || len(w.Model.Requests()) != len(want) {
		t.Errorf("the answers are %s, from %d requests", got, len(w.Model.Requests()))
	}
	if answer := w.TG.WaitMessage("echo: third"); answer.ReplyTo != third.ID {
		t.Errorf("a late answer should quote its message: %v", answer)
	}
}

func TestAnEditAfterTheAnswerOffersToRunAgain(t *testing.T) {
	w := start(t)
	sent := w.TG.Send("two plus too")
	w.TG.WaitMessage("echo: two plus too")
	w.TG.Edit(sent, "two plus too")
	w.TG.Edit(sent, "two plus two")
	offer := w.TG.WaitMessage("You edited")
	w.Settle()
	if len(w.Model.Requests()) != 1 || len(w.TG.Texts()) != 2 {
		t.Fatalf("an edit ran, or one that changed nothing was answered:\n%s", w.TG.Transcript())
	}
	w.TG.Press(offer, "Run again")
	w.TG.WaitMessage("echo: two plus two")
}

func TestALongAnswerArrivesWholeAndAVeryLongOneAlsoAsAFile(t *testing.T) {
	w := start(t)
	var long strings.Builder
	for i := 0; long.Len() < 13000; i++ {
		fmt.Fprintf(&long, "Line %d of the answer.\n\n", i)
	}
	w.Model.Script(fakemodel.Text(long.String() + "See [the code](src/a.go)."))
	w.TG.Send("tell me everything")
	file := w.TG.WaitFor(func(m faketg.Message) bool { return m.File != nil })
	var parts []string
	for _, m := range w.TG.Chat(faketg.Owner) {
		if m.ByBot && m.File == nil && !strings.HasPrefix(m.Text, "…") {
			parts = append(parts, m.Text)
		}
	}
	if whole := strings.Join(parts, "\n\n"); !strings.HasPrefix(whole, long.String()) || !strings.Contains(whole, "src/a.go") {
		t.Errorf("the %d parts do not add up to the answer", len(parts))
	}
	if !strings.HasPrefix(string(file.File.Data), long.String()) {
		t.Error("the file is not the answer")
	}
}

func TestEachTurnIsStoredWithItsOwnTokens(t *testing.T) {
	w := start(t)
	for _, text := range []string{"one", "two", "three"} {
		w.TG.Send(text)
		w.TG.WaitMessage("echo: " + text)
	}
	var turns, sessions, least, most int
	var spread, cost float64
	w.Query("SELECT count(*), count(DISTINCT session), min(output), max(output), max(cost_usd) - min(cost_usd), min(cost_usd) FROM runs",
		&turns, &sessions, &least, &most, &spread, &cost)
	if turns != 3 || sessions != 1 || least != fakemodel.OutputTokens || most != least || spread > 1e-9 || cost == 0 {
		t.Errorf("%d turns in %d sessions, with %d to %d output tokens and costs from %f, %f apart", turns, sessions, least, most, cost, spread)
	}
}

func TestPastAThousandWaitingMessagesTheSenderIsTold(t *testing.T) {
	t.Parallel()
	w := harness.New(t).WithFakeAgent().Start()
	w.TG.Send("fake:wait")
	w.TG.WaitCall("sendChatAction")
	for i := 1; i <= 1000; i++ {
		if w.TG.Send(fmt.Sprint("message ", i)); i%200 == 0 { // so that no one wait is long on a busy machine
			w.Contains(w.TG.WaitAfter(w.TG.Send("/status"), "Alive").Text, fmt.Sprint("Waiting: ", i))
		}
	}
	last := w.TG.Send("one too many")
	if told := w.TG.WaitMessage("Too many messages"); told.ID < last.ID || !slices.Contains(told.Labels(), "Retry") {
		t.Errorf("the refusal is %v", told)
	}
}
