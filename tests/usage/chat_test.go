package usage_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

// subscribe makes the real agent report that a share of the weekly quota, and 42% of the five-hour one, is spent.
func subscribe(w *harness.World, weekly string) *harness.World {
	w.Env = append(w.Env, "ANTHROPIC_API_KEY=")
	w.Env = append(w.Env, w.Model.SubscriptionEnv()...)
	w.Model.Handle(func(r fakemodel.Request) fakemodel.Reply {
		const prefix = "anthropic-ratelimit-unified-7d-"
		return fakemodel.Echo(r).Used(0.42, time.Now().Add(time.Hour)).Header(prefix+"status", "allowed").
			Header(prefix+"utilization", weekly).Header(prefix+"reset", fmt.Sprint(time.Now().Add(72*time.Hour).Unix()))
	})
	return w.WithClaude()
}

// answerTo passes over the silent messages that show progress.
func answerTo(sent faketg.Message) func(faketg.Message) bool {
	return func(m faketg.Message) bool { return m.ID > sent.ID && !m.Silent }
}

func ask(w *harness.World, text string, options ...faketg.Option) faketg.Message {
	w.T.Helper()
	return w.TG.WaitFor(answerTo(w.TG.Send(text, options...)))
}

func TestAMessagesShareOfTheQuotaIsMeasured(t *testing.T) {
	w := subscribe(world(t), "0.17").Start()
	transcript(w, reply("before the quota's week", 5*24*time.Hour, 1000), reply("at the keyboard", time.Hour, 9))
	w.TG.Send("hello")
	answer := w.TG.WaitMessage("echo: hello")
	w.Eventually("the agent's transcript", func() bool { return report(w).Labelled.Total.Total == 1130 })

	w.Contains(ask(w, "/usage", faketg.ReplyTo(answer)).Text, "That used 1.1K tokens, $", "About 1.7% of your weekly quota.",
		"Claude Code reported 17% used", " ago", "11K tokens")
	w.Contains(ask(w, "/usage").Text, "7 days: 1.1M tokens", "Through me: 1.1K (chat 1.1K)", "Weekly quota: 17% used, reported", "5-hour quota: 42%")
	w.Stop()
	w.Contains(output(w), "Weekly quota: 17% used, as Claude Code reported", "by route", "chat", "at list prices")
}

func TestWithoutAReadingAMessageHasNoShare(t *testing.T) {
	w := world(t).WithClaude().Start()
	own := w.TG.Send("hello")
	w.TG.WaitMessage("echo: hello")
	message, week := ask(w, "/usage", faketg.ReplyTo(own)), ask(w, "/usage")
	w.Contains(message.Text, "1.1K tokens", "no reading")
	if strings.Contains(message.Text+week.Text, "%") {
		t.Error("a percentage was invented")
	}
	w.Contains(ask(w, "/usage", faketg.ReplyTo(week)).Text, "no tokens")
}

func TestABudgetWarnsOnceAndThenAsks(t *testing.T) {
	w := world(t).WithFakeAgent().Lua(`bridge.settings.budget_percent = 50`)
	transcript(w, reply("a", time.Hour, 1))
	output(w, "calibrate", "40")
	w.Start()
	w.Contains(ask(w, "under").Text, "echo: under")

	output(w, "calibrate", "60")
	w.Contains(w.TG.WaitAfter(w.TG.Send("warned"), "After this run").Text, "60% used", "budget is 50%")
	w.TG.WaitMessage("echo: warned")

	w.Kill().Start()
	question := w.TG.WaitAfter(w.TG.Send("refused"), "Start another run?")
	w.TG.Press(question, "Not now")
	refusal := w.TG.WaitAfter(question, "Not started")
	if strings.Contains(w.TG.Transcript(), "echo: refused") {
		t.Fatal("a refused run ran")
	}
	w.TG.Press(refusal, "Retry")
	w.TG.Press(w.TG.WaitAfter(refusal, "Start another run?"), "Run it")
	w.TG.WaitMessage("echo: refused")

	w.TG.Press(w.TG.WaitAfter(w.TG.Send("asked"), "Start another run?"), "Don't ask for a day")
	w.TG.WaitMessage("echo: asked")
	w.Contains(ask(w, "unasked").Text, "echo: unasked")
	if n := strings.Count(w.TG.Transcript(), "After this run"); n != 1 {
		t.Errorf("%d warnings:\n%s", n, w.TG.Transcript())
	}
}

func TestABudgetCountsTheAgentsTokensAndOnlyTheOwnerExceedsIt(t *testing.T) {
	const guest = 2002
	w := world(t).WithClaude().Setenv("TELEGRAM_ALLOWED_CHAT_IDS", fmt.Sprint(guest)).Lua(`bridge.settings.budget_tokens = 1000`).Start()
	w.TG.Send("one")
	w.TG.WaitMessage("echo: one")
	w.Contains(w.TG.WaitAfter(w.TG.Send("two"), "budget is 1K").Text, "used 1.1K tokens in 7d")
	w.TG.WaitMessage("echo: two")

	w.TG.Send("three", faketg.From(guest), faketg.InChat(guest))
	w.TG.WaitMessage("I have asked the owner")
	question := w.TG.WaitMessage("Start another run?")
	if question.Chat != faketg.Owner {
		t.Fatalf("the question went to %d", question.Chat)
	}
	w.TG.Press(question, "Run it")
	w.TG.WaitMessage("echo: three")
}

func TestAScriptFindsItsLastRunOnTheBooks(t *testing.T) {
	w := world(t).WithClaude().Lua(`bridge.command { name = "run", run = function(msg)
		assert(bridge.agent.run { prompt = "one" })
		msg:reply("spent " .. bridge.usage.spent("1h").count)
	end }`).Start()
	w.Contains(w.TG.WaitAfter(w.TG.Send("/run"), "spent ").Text, "spent 1")
}

func TestARunThatACrashCutOffCountsItsOwnTokens(t *testing.T) {
	for name, earlier := range map[string]int64{"the first turn": 0, "a later turn": 1} {
		t.Run(name, func(t *testing.T) {
			w := world(t).WithClaude().Lua(fmt.Sprint("bridge.settings.budget_tokens = ", 1130*earlier+1000)).Start()
			for range earlier {
				w.TG.WaitAfter(w.TG.Send("hello"), "echo: hello")
			}
			w.Model.Script(fakemodel.Tool("Read", fakemodel.Input{"file_path": w.Write("workspace/a.txt", "a")}), fakemodel.Hang())
			own, want := w.TG.Send("read it"), 1130*(earlier+1)
			w.Model.Wait(int(earlier) + 2)
			w.Eventually("the reply to reach the transcript", func() bool { return report(w).Total.Total == want })
			w.Eventually("the use of a tool to be stored", func() (stored bool) { // a read waits for no leave
				w.Query("SELECT max(used_tool) FROM runs", &stored)
				return stored
			})
			w.Kill().Start().TG.WaitMessage("I have not repeated it")

			if used := report(w); used.Spent.Tokens != want || used.Labelled.Total.Total != want {
				t.Fatalf("the books hold %+v, and the routes %+v", used.Spent, used.Labels)
			}
			w.Contains(w.TG.WaitAfter(w.TG.Send("/usage", faketg.ReplyTo(own)), "That used").Text,
				"1.1K tokens", "(estimate)")
			w.TG.WaitAfter(w.TG.Send("next"), "your budget is")
		})
	}
}
