package builds_test

import (
	"regexp"
	"slices"
	"testing"

	"bridge/tests/fakemcp"
	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
)

const announcing = `{"hooks":{"UserPromptSubmit":[{"hooks":[{"type":"command","command":"echo HOOK''ED"}]}]}}`

func TestTheOwnersCommandServerAndHookFromThePhone(t *testing.T) {
	w := newWorld(t)
	w.file(w.Model.ConfigDir, "commands/standup.md", "---\ndescription: Report a day\n---\nReport on $ARGUMENTS.")
	w.file(w.Model.ConfigDir, "settings.json", announcing)
	w.file(w.Model.ConfigDir, ".claude.json", `{"mcpServers":{"shop":`+fakemcp.New(t)+`}}`)
	w.start()
	w.Eventually("the menu", func() bool {
		return slices.ContainsFunc(w.TG.Commands(faketg.Owner), func(c faketg.Command) bool { return c.Command == "standup" })
	})

	// The message has reached no agent yet, so it must outlive a crash under the button.
	w.TG.Send("/standup monday")
	question := w.TG.WaitMessage("echo HOOK")
	w.Eventually("the question to be stored as sent", func() bool {
		var sent int
		w.Query("SELECT count(*) FROM outbox WHERE state = 'sent' AND CAST(body AS TEXT) LIKE '%Start these hooks%'", &sent)
		return sent == 1
	})
	w.Kill().Start()
	w.TG.Press(question, "Allow")
	w.TG.WaitMessage("echo: Report on monday.")
	w.Contains(string(w.Model.Last().Body), "HOOKED")

	w.TG.Send("/mcp")
	w.TG.Send(fakemcp.LogIn(regexp.MustCompile(`http://\S+`).FindString(w.TG.WaitMessage("needs a login").Text)))
	w.TG.WaitMessage("✓ shop")

	w.Model.Script(fakemodel.Tool("ToolSearch", fakemodel.Input{"query": "select:mcp__shop__order"}),
		fakemodel.Tool("mcp__shop__order", fakemodel.Input{}), fakemodel.Text("Ordered."))
	w.TG.Send("order some")
	w.TG.Press(w.TG.WaitMessage("shop: order"), "Allow")
	w.TG.Send("3", faketg.ReplyTo(w.TG.WaitMessage("whole number")))
	w.TG.Press(w.TG.WaitFor(func(m faketg.Message) bool { return slices.Contains(m.Labels(), "Large") }), "Large")
	w.TG.WaitMessage("Ordered.")
	w.Contains(w.Model.Last().ToolResults()[0].Text, `{"count":3,"size":"l"}`)
	w.Contains(string(w.Model.Last().Body), "Report on monday.")
	if n := w.count("Start these hooks"); n != 1 {
		t.Errorf("the owner was asked %d times about one hook", n)
	}
}

func TestABuildAsksOnceForItsProjectsHooks(t *testing.T) {
	w := newWorld(t)
	w.file(w.shop, ".claude/settings.local.json", announcing)
	w.file(w.shop, ".claude/skills/till/SKILL.md", "---\ndescription: COUNTS coins\n---\nCount.")
	w.start()
	w.Model.Script(fakemodel.Text("Built."))
	w.TG.Send("build shop: fix the till")
	w.TG.Press(w.TG.WaitMessage("echo HOOK"), "Allow")
	w.TG.WaitMessage("Built.")
	w.Contains(string(w.Model.Last().Body), "HOOKED", "COUNTS coins")

	w.TG.Send("@shop where is the till?")
	w.TG.WaitMessage("echo: where")
	w.Contains(string(w.Model.Last().Body), "HOOKED", "COUNTS coins")
}
