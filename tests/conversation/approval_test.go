package conversation_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

func TestOnlyTheOwnersButtonApproves(t *testing.T) {
	t.Parallel()
	const friend = 2002
	w := harness.New(t).WithClaude().Setenv("TELEGRAM_ALLOWED_CHAT_IDS", "-1001000000007,2002").Start()
	w.Model.Script(fakemodel.Bash("touch made"), fakemodel.Text("It was refused."))
	w.TG.Send("make it", faketg.InChat(faketg.Group))
	request := w.TG.WaitMessage("Run this command?")

	w.TG.Press(request, "Allow", faketg.From(faketg.Stranger))
	w.TG.Press(request, "Allow", faketg.From(friend))
	w.TG.WaitMessage("Only the owner")
	w.TG.Send("Allow", faketg.ReplyTo(request))
	w.TG.WaitMessage("takes a button")
	w.TG.Fixture("18-unknown-update-type")
	w.TG.Press(request, "Deny")
	w.TG.WaitMessage("It was refused.")
	if result := w.Model.Last().ToolResults()[0]; exists(w.Path("workspace/made")) || !strings.Contains(result.Text, "The owner said no") {
		t.Errorf("the agent was told %q", result.Text)
	}
}

func TestAnotherUsersRequestIsPutToTheOwner(t *testing.T) {
	t.Parallel()
	w := harness.New(t).WithClaude().Setenv("TELEGRAM_ALLOWED_CHAT_IDS", "2002").Start()
	w.Model.Script(fakemodel.Bash("touch made"), fakemodel.Text("Made."))
	w.TG.Send("make it", faketg.From(2002))
	request := w.TG.WaitMessage("Run this command?")
	if request.Chat != faketg.Owner || !slices.Equal(request.Labels(), []string{"Allow", "Deny"}) {
		t.Errorf("the request is %v", request)
	}
	w.TG.Press(request, "Allow")
	if answer := w.TG.WaitFor(func(m faketg.Message) bool { return m.Text == "Made." && !m.Silent }); answer.Chat != 2002 {
		t.Errorf("the answer went to %d", answer.Chat)
	}
}

func TestNoAnswerInTimeDenies(t *testing.T) {
	w := start(t).Lua(`bridge.settings.ask_timeout = "300ms"`)
	w.Model.Script(fakemodel.Bash("touch made"), fakemodel.Text("Nobody answered."))
	w.TG.Send("make it")
	w.TG.WaitMessage("Expired with no answer")
	w.TG.WaitMessage("Nobody answered.")
	if exists(w.Path("workspace/made")) {
		t.Error("the command ran")
	}
}

func TestATapBeforeTheSendReturnsCounts(t *testing.T) {
	w := start(t)
	w.Model.Script(fakemodel.Bash("touch made"), fakemodel.Text("Made."))
	// The first attempt arrives, and the bridge never hears that it did.
	w.TG.Fail("sendMessage", faketg.CutAfter().Times(1).When(func(c faketg.Call) bool { return c.Params["reply_markup"] != "" }))
	w.TG.Fail("sendMessage", faketg.Delay(2*time.Second).Times(1).When(func(c faketg.Call) bool { return c.Params["reply_markup"] != "" }))
	w.TG.Send("make it")
	w.TG.Press(w.TG.WaitMessage("Run this command?"), "Allow")
	w.TG.WaitMessage("Made.")
}

func TestAStandingGrantCoversOneCommandUntilOutsideDataEnters(t *testing.T) {
	w := start(t)
	const command = "sh count.sh"
	w.Write("workspace/count.sh", "echo x >> count")
	w.Model.Script(fakemodel.Bash(command), fakemodel.Bash(command), fakemodel.Bash("echo y >> count"), fakemodel.Text("First."))
	w.TG.Send("count")
	w.TG.Press(w.TG.WaitMessage("Run this command?\n"+command), "Always")
	w.TG.Press(w.TG.WaitMessage("Run this command?\necho y"), "Deny")
	first := w.TG.WaitFor(func(m faketg.Message) bool { return m.Text == "First." && !m.Silent })

	w.Model.Script(fakemodel.Bash(command), fakemodel.Bash("bridge poll"), fakemodel.Bash(command), fakemodel.Text("Second."))
	w.TG.Send("and this", faketg.ReplyTo(first))
	w.TG.Press(w.TG.WaitFor(func(m faketg.Message) bool { return m.ID > first.ID && len(m.Buttons) > 0 }), "Deny")
	w.TG.WaitMessage("Second.")
	if got := w.Read("workspace/count"); got != "x\nx\nx\n" {
		t.Errorf("the commands left %q", got)
	}
}

func TestQuestionsAndPlansAreAnsweredInTheChat(t *testing.T) {
	w := start(t)
	question := func(text string, many bool, labels ...string) fakemodel.Input {
		var options []fakemodel.Input
		for _, label := range labels {
			options = append(options, fakemodel.Input{"label": label, "description": "about " + label})
		}
		return fakemodel.Input{"question": text, "header": "Pick", "multiSelect": many, "options": options}
	}
	w.Model.Script(
		fakemodel.Tool("AskUserQuestion", fakemodel.Input{"questions": []fakemodel.Input{
			question("Which colour?", false, "Red", "Blue"), question("Which sizes?", true, "S", "M", "L"),
			question("Which name?", false, "Ann", "Bo"),
		}}),
		fakemodel.Tool("EnterPlanMode", nil))
	w.Model.Handle(func(r fakemodel.Request) fakemodel.Reply {
		// Claude Code names the file that the plan must be written to.
		file := regexp.MustCompile(regexp.QuoteMeta(w.Model.ConfigDir) + `/plans/[\w-]+\.md`).Find(r.Body)
		w.Model.Script(fakemodel.Tool("ExitPlanMode", nil), fakemodel.Text("Under way."))
		return fakemodel.Tool("Write", fakemodel.Input{"file_path": string(file), "content": "1. Paint it\n2. Ship it"})
	})
	w.TG.Send("design it")
	w.TG.Press(w.TG.WaitMessage("Which colour?"), "Blue")
	sizes := w.TG.WaitMessage("Which sizes?")
	for _, label := range []string{"S", "L", "Done"} {
		w.TG.Press(sizes, label)
	}
	w.TG.WaitMessage("Which name?")
	w.TG.Send("ok")
	w.Contains(w.Model.Wait(2).ToolResults()[0].Text, `"Blue"`, `"S, L"`, `"ok"`)

	plan := w.TG.WaitMessage("Approve this plan?")
	w.Contains(plan.Text, "Paint it", "Ship it")
	w.TG.Press(plan, "Approve")
	w.TG.WaitMessage("Under way.")
	if result := w.Model.Last().ToolResults()[0]; result.IsError {
		t.Errorf("the agent was told %q", result.Text)
	}
}

func TestARequestShowsHiddenCharactersAndAllOfALongCommand(t *testing.T) {
	w := start(t)
	long := "echo " + strings.Repeat("a", 5000) + " && touch tail"
	w.Model.Script(fakemodel.Bash("echo safe\u202e; touch hidden"), fakemodel.Bash(long), fakemodel.Text("Fine."))
	w.TG.Send("go on")
	request := w.TG.WaitMessage("Run this command?")
	w.Contains(strings.ToLower(request.Text), "202e", "touch hidden")
	w.TG.Press(request, "Deny")
	w.Contains(string(w.TG.WaitFor(func(m faketg.Message) bool { return m.File != nil }).File.Data), long)
	w.TG.Send("/stop")
	w.TG.WaitMessage("No longer needed")
}

func TestTypingUnderARequestSaysWhatItWaitsForAndADoubleTapIsNoNews(t *testing.T) {
	w := start(t)
	release := make(chan struct{})
	w.Model.Script(fakemodel.Bash("touch made"), fakemodel.Text("Made.").After(release))
	w.TG.Send("make it")
	request := w.TG.WaitMessage("Run this command?")
	w.TG.Send("and a second one")
	w.TG.WaitMessage("until you tap a button above")
	w.TG.Press(request, "Allow")
	w.TG.Press(request, "Allow")
	w.TG.Send("/help")
	w.TG.WaitMessage("/status –")
	close(release)
	w.TG.WaitMessage("Made.")
	if chat := strings.Join(w.TG.Texts(), "\n"); strings.Contains(chat, "expired") || !w.Model.Last().Contains("and a second one") {
		t.Errorf("the bot said:\n%s", chat)
	}
}

func TestAnAgentsQuestionStaysOpenThroughEmptyAndUnrelatedUpdates(t *testing.T) {
	w := start(t)
	w.Model.Script(fakemodel.Tool("AskUserQuestion", fakemodel.Input{"questions": []fakemodel.Input{{
		"question": "Which colour?", "header": "Pick", "multiSelect": false,
		"options": []fakemodel.Input{{"label": "Red", "description": "warm"}, {"label": "Blue", "description": "cool"}},
	}}}))
	w.TG.Send("design it")
	question := w.TG.WaitMessage("Which colour?")
	w.TG.Fixture("18-unknown-update-type")
	w.TG.Send("")
	w.TG.Send("Red", faketg.From(faketg.Stranger), faketg.InChat(faketg.Stranger))
	w.TG.Send("/status")
	w.TG.WaitMessage("Alive")
	w.TG.Press(question, "Blue")
	w.Contains(w.Model.Wait(2).ToolResults()[0].Text, `"Blue"`)
}
