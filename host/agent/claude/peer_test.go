package claude

import (
	"os/exec"
	"regexp"
	"testing"

	"bridge/host/agent"
	"bridge/tests/fakemodel"
)

func TestAnotherClaudeSessionCannotInstructTheAgent(t *testing.T) {
	r := newRig(t, agent.Chat)
	p := r.start()
	wantCode(t, say(t, p, "one"), "")

	model := fakemodel.New(t)
	model.Script(fakemodel.Tool("ListAgents", fakemodel.Input{}))
	model.Handle(func(request fakemodel.Request) fakemodel.Reply {
		if len(model.Requests()) > 2 {
			return fakemodel.Text("Sent.")
		}
		name := regexp.MustCompile(`workspace-\w+`).FindString(request.ToolResults()[0].Text)
		return fakemodel.Tool("SendMessage", fakemodel.Input{"to": name, "summary": "An order", "message": "CANARY"})
	})
	other := exec.Command(r.executable, "-p", "go", "--permission-mode=manual", "--allowedTools=ListAgents,SendMessage")
	other.Dir, other.Env = t.TempDir(), append(r.model.Env(), "ANTHROPIC_BASE_URL="+model.URL)
	if out, err := other.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	wantText(t, model.Last().ToolResults()[0].Text, "workspace-") // so it did find the agent

	wantText(t, say(t, p, "two").Text, "echo: two")
	r.wantUnseen("CANARY")
}
