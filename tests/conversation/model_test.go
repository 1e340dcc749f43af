package conversation_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
	"bridge/tests/must"
)

func TestARefusedHistoryCanBeLeftForANewConversation(t *testing.T) {
	for _, refusal := range []string{
		"messages.1: text content blocks must be non-empty",
		"messages.1: `tool_use` ids were found without `tool_result` blocks immediately after: toolu_1",
		"messages.0.content.1.image.source.base64.data: Could not process image",
	} {
		t.Run(refusal, func(t *testing.T) {
			w := start(t)
			say(w, "the old subject")
			w.Model.Handle(func(r fakemodel.Request) fakemodel.Reply {
				if r.Contains("the old subject") {
					return fakemodel.Error(400, refusal)
				}
				return fakemodel.Echo(r)
			})
			w.TG.Send("my question")
			w.TG.Press(w.TG.WaitMessage("refused the request"), "Retry in a new conversation")
			w.TG.WaitMessage("echo: my question")
		})
	}
}

func TestPaidUseIsToldOnceAStretchAndIsNoSpentLimit(t *testing.T) {
	t.Parallel()
	w := harness.New(t).WithClaude()
	w.Env = append(slices.DeleteFunc(w.Env, func(v string) bool { return strings.HasPrefix(v, "ANTHROPIC_API_KEY=") }),
		w.Model.SubscriptionEnv()...)
	resets := time.Now().Add(2 * time.Hour).UTC()
	paid := func(r fakemodel.Request) fakemodel.Reply { return fakemodel.Echo(r).Overage(resets) }
	wantTold := func(want int, texts ...string) {
		t.Helper()
		for _, text := range texts {
			say(w, text)
			w.Settle()
		}
		w.TG.WaitAfter(w.TG.Send("/status"), "Alive")
		w.Settle()
		if got := strings.Count(strings.Join(w.TG.Texts(), "\n"), "until "+resets.Format("Mon 2 Jan 15:04")+" runs are paid"); got != want {
			t.Errorf("paid use was told %d times, want %d:\n%s", got, want, w.TG.Transcript())
		}
	}
	w.Model.Handle(paid)
	w.Start()
	wantTold(1, "one", "two", "three")

	w.TG.Send("/new")
	w.Model.Script(readFile("none.txt").Overage(resets))
	w.Model.Handle(func(fakemodel.Request) fakemodel.Reply { return fakemodel.Error(400, "an odd field") })
	w.TG.Send("four")
	w.Contains(w.TG.WaitMessage("Your message is kept").Text, "refused the request", "an odd field")
	w.Model.Handle(paid)
	wantTold(1, "five")

	w.Model.Handle(func(r fakemodel.Request) fakemodel.Reply { return fakemodel.Echo(r).Used(0.1, resets) })
	wantTold(1, "six")
	w.Model.Handle(paid)
	wantTold(2, "seven", "eight")
}

func TestALongStreamedAnswerCostsInProportion(t *testing.T) {
	w := start(t)
	daemon := must.Get(process.NewProcess(int32(w.Daemon().Cmd.Process.Pid)))
	cost := func(kilobytes int) float64 {
		before := must.Get(daemon.Times())
		w.Model.Script(fakemodel.Text(strings.Repeat("abcdefghijklmnopqrs ", kilobytes*50)).Slow(0))
		sent := w.TG.Send("write a lot")
		w.TG.WaitFor(func(m faketg.Message) bool { return m.ID > sent.ID && m.File != nil })
		after := must.Get(daemon.Times())
		return after.User + after.System - before.User - before.System
	}
	small, large := cost(100), cost(800)
	t.Logf("100 KB cost %.2f s of CPU, and 800 KB %.2f s", small, large)
	if large > 16*max(small, 0.1) {
		t.Error("the cost grows faster than the answer")
	}
}
