package computers_test

import (
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"bridge/tests/faketg"
	"bridge/tests/harness"
)

func TestMCPThereReachesThePhone(t *testing.T) {
	p := newPair(t, (*harness.World).WithFakeAgent)
	server := p.laptop.Command("mcp")
	server.Dir = p.shop
	client, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: server}, nil)
	p.Must(err)
	defer func() { _ = client.Close() }()
	said := make(chan string, 1)
	call := func(tool, argument, text string) {
		result, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: map[string]string{argument: text}})
		if err != nil {
			said <- err.Error()
		} else {
			said <- result.Content[0].(*mcp.TextContent).Text
		}
	}
	call("notify", "text", "half way")
	<-said
	p.TG.WaitMessage("[laptop/shop] half way")
	go call("ask", "question", "Which colour?")
	p.TG.Send("teal", faketg.ReplyTo(p.TG.WaitMessage("[laptop/shop] Which colour?")))
	p.Contains(<-said, "teal")
}

// prompt has a terminal on the laptop ask for leave to run a command.
func (p pair) prompt(command string) *harness.Process {
	hook := p.laptop.Command("hooks", "run")
	hook.Stdin = strings.NewReader(`{"hook_event_name":"PermissionRequest","session_id":"s","cwd":"/code","tool_name":"Bash","tool_input":{"command":"` + command + `"}}`)
	return p.laptop.Spawn(hook)
}

func TestAPromptThereOutlivesACutAndStaysInItsTerminalWhenNobodyIsAway(t *testing.T) {
	p := newPair(t, (*harness.World).WithFakeAgent)
	stays := func(command string) {
		t.Helper()
		if result := p.prompt(command).Wait(); result.Stdout != "" || strings.Contains(p.TG.Transcript(), command) {
			t.Errorf("%s: the hook gave %+v\n%s", command, result, p.TG.Transcript())
		}
	}
	waiting := p.prompt("make all")
	question := p.TG.WaitMessage("make all")
	p.cut()
	stays("make offline")
	p.mend()
	p.TG.Press(p.TG.WaitFor(func(m faketg.Message) bool {
		return strings.Contains(m.Text, "make all") && len(p.TG.Current(m).Labels()) > 0 && m.ID >= question.ID
	}), "Deny")
	p.Contains(waiting.Wait().Stdout, `"deny"`)

	p.laptop.Write("activity", "")
	p.Eventually("presence", func() bool { return strings.Contains(p.say("/presence", "").Text, "keyboard") })
	stays("make here")
}

func TestAnAskThereOutlivesARestartOfEitherDaemonAndEndsWithItsCommand(t *testing.T) {
	p := newPair(t, (*harness.World).WithFakeAgent)
	ask := func(text string) (*harness.Process, faketg.Message) {
		return p.laptop.Spawn(p.laptop.Command("ask", "--session", "job", text, "--choice", "Yes")), p.TG.WaitMessage(text)
	}
	asking, question := ask("Deploy?")
	p.Stop().Start().WaitComputer("laptop", true)
	p.laptop.Stop() // the hub or the command starts another
	p.TG.Press(question, "Yes")
	p.Contains(asking.Wait().Stdout, "Yes")
	p.once("Deploy?")

	asking, question = ask("Roll back?")
	asking.Kill()
	p.TG.WaitChange(question, func(m faketg.Message) bool { return len(m.Labels()) == 0 })
}
