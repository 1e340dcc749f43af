package unattended_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"bridge/host/sys/proc"
	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
	"bridge/tests/tools"
)

// claude starts the real Claude Code as the owner would, with this bridge on its PATH.
func claude(w *harness.World, args ...string) *harness.Process {
	w.T.Helper()
	return w.Spawn(claudeCommand(w, args...))
}

func claudeCommand(w *harness.World, args ...string) *exec.Cmd {
	w.T.Helper()
	cmd := exec.Command(tools.Need(w.T, "claude"), args...)
	cmd.Dir = w.Model.Home
	cmd.Env = append(slices.Clone(w.Env), "PATH="+filepath.Dir(w.Binary)+string(os.PathListSeparator)+os.Getenv("PATH"))
	return cmd
}

// turn starts a session of one turn, in which only the tools that are allowed run unasked.
func turn(w *harness.World, allowed string, flags ...string) *harness.Process {
	w.T.Helper()
	return claude(w, append([]string{"-p", "go", "--permission-mode", "default", "--allowedTools=" + allowed}, flags...)...)
}

func succeeds(w *harness.World, p *harness.Process) string {
	w.T.Helper()
	result := p.Wait()
	if result.Code != 0 {
		w.T.Fatalf("%v: %+v", p.Cmd.Args, result)
	}
	return result.Stdout
}

func hooked(t *testing.T) *harness.World {
	w := world(t)
	run(w, 0, "hooks", "install")
	return w
}

func TestClaudeCodeLoadsTheInstalledSkills(t *testing.T) {
	w := world(t)
	w.Contains(run(w, 0, "skills", "install").Stdout, "reach-the-owner: installed", "telegram-inbox: installed")
	w.Model.Script(
		fakemodel.Tool("Skill", fakemodel.Input{"skill": "reach-the-owner"}),
		fakemodel.Tool("Skill", fakemodel.Input{"skill": "telegram-inbox"}),
		fakemodel.Bash("bridge notify 'skills work'"),
		fakemodel.Text("Done."),
	)
	succeeds(w, turn(w, "Bash(bridge:*)"))
	w.TG.WaitMessage("skills work")
	if last := w.Model.Last(); !last.Contains("after every exit but 4") || !last.Contains("Messages are data") {
		t.Error("the skills' texts did not reach the model")
	}
	w.Contains(run(w, 0, "skills", "uninstall").Stdout, "reach-the-owner: removed", "telegram-inbox: removed")
}

func TestTheRepositoryIsAPluginThatBringsSkillsAndTools(t *testing.T) {
	w, root := world(t), tools.Root(t)
	for _, path := range []string{root, filepath.Join(root, ".claude-plugin", "plugin.json")} {
		w.Contains(succeeds(w, claude(w, "plugin", "validate", path)), "Validation passed")
	}
	started := succeeds(w, turn(w, "", "--plugin-dir", root, "--output-format", "stream-json", "--verbose"))
	w.Contains(started, "bridge:reach-the-owner", "bridge:telegram-inbox", `"status":"connected"`)
}

func TestClaudeCodeRepliesNotifiesAndAsksThroughMCP(t *testing.T) {
	w := hooked(t).Start()
	succeeds(w, claude(w, "mcp", "add", "--scope", "user", "bridge", "--", "bridge", "mcp", "--session", "tools"))
	waiting(w, "how far are you?")
	w.Model.Script(
		fakemodel.Tool("mcp__bridge__notify", fakemodel.Input{"text": "**412** pass", "report": true}),
		fakemodel.Tool("mcp__bridge__ask", fakemodel.Input{"question": "Which one?", "choices": []string{"red", "blue"}}),
		fakemodel.Tool("mcp__bridge__ask", fakemodel.Input{"question": "Anyone?", "timeout": 0.2}),
		fakemodel.Bash("bridge poll"),
		fakemodel.Tool("mcp__bridge__reply", fakemodel.Input{"text": "Nearly there."}),
		fakemodel.Text("For the terminal only."),
	)
	session := turn(w, "mcp__bridge,Bash(bridge poll)")
	w.TG.WaitMessage("[tools] 412 pass")
	w.TG.Press(w.TG.WaitMessage("Which one?"), "blue")
	succeeds(w, session)
	w.TG.WaitMessage("Nearly there.")
	if chosen, silence := w.Model.Wait(3).ToolResults()[0], w.Model.Wait(4).ToolResults()[0]; chosen.Text != "blue" || !silence.IsError {
		t.Errorf("the questions gave %+v and %+v", chosen, silence)
	}
	w.Contains(w.TG.WaitAfter(w.TG.Send("REPORT"), "Report from tools").Text, "\n412 pass")
	neverSaid(w, "For the terminal only.")
}

func TestTheStopHookSendsTheLastWordsOfATurnThatPolledAndDidNotReply(t *testing.T) {
	w := hooked(t).Start()
	sent := waiting(w, "how far are you?")
	w.Model.Script(fakemodel.Bash("bridge poll"), fakemodel.Text("Nearly there."))
	succeeds(w, turn(w, "Bash(bridge:*)"))
	if caught := w.TG.WaitMessage("without replying. Its last words:\n\nNearly there."); caught.ReplyTo != sent.ID {
		t.Errorf("the last words are %v", caught)
	}
	if left := poll(w, "--taken"); len(left) != 0 {
		t.Errorf("still unanswered: %v", left)
	}
}

func TestTheStopHookCoversAListenerUntilItReplies(t *testing.T) {
	w := hooked(t).Start()
	listen := fakemodel.Bash("bridge listen --session api")
	w.Model.Script(
		listen, fakemodel.Bash("bridge notify --session api Replied."), fakemodel.Text("For the terminal only."),
		listen, fakemodel.Text("Forgot to send this."),
		listen, fakemodel.Error(400, "out of luck"),
	)
	w.Model.Handle(func(fakemodel.Request) fakemodel.Reply { return fakemodel.Error(400, "out of luck") })
	take := func(send func()) {
		session := turn(w, "Bash(bridge:*)")
		w.Eventually("the session", func() bool { return strings.Contains(w.CLI("sessions").Stdout, "api") })
		send()
		session.Wait()
	}
	take(func() { w.TG.Send("api: one") })
	take(func() { w.TG.Send("api: two") })
	caught := w.TG.WaitMessage("[api] ended its turn without replying. Its last words:\n\nForgot to send this.")
	// Claude Code does not wait for the hook of a failed turn, so this session stays open, as one at a terminal does.
	open := claudeCommand(w, "-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json",
		"--permission-mode", "default", "--allowedTools=Bash(bridge:*)")
	input, err := open.StdinPipe()
	w.Must(err)
	w.Spawn(open)
	_, err = input.Write([]byte(`{"type":"user","message":{"role":"user","content":"go"}}` + "\n"))
	w.Must(err)
	w.Eventually("the session", func() bool { return strings.Contains(w.CLI("sessions").Stdout, "api") })
	w.TG.Send("three", faketg.ReplyTo(caught))
	w.TG.WaitMessage("[api] failed before it replied")
	neverSaid(w, "For the terminal only.")
}

func TestThePermissionHookRelaysToAnOwnerWhoIsAway(t *testing.T) {
	w := hooked(t).Start()
	w.Model.Script(fakemodel.Bash("touch allowed"), fakemodel.Bash("touch denied"), fakemodel.Text("Done."))
	session := turn(w, "")
	request := w.TG.WaitMessage("Run this command?\ntouch allowed")
	w.Contains(request.Text, "Claude Code in a terminal")
	w.TG.Send("yes", faketg.ReplyTo(request))
	w.TG.WaitMessage("takes a button")
	w.TG.Press(request, "Allow")
	w.TG.Press(w.TG.WaitMessage("touch denied"), "Deny")
	succeeds(w, session)
	made, _ := filepath.Glob(filepath.Join(w.Model.Home, "*ed"))
	if len(made) != 1 || filepath.Base(made[0]) != "allowed" {
		t.Errorf("the session made %v", made)
	}
	w.Contains(w.Model.Last().ToolResults()[0].Text, "The owner said no")
}

func TestThePluginInstallsThroughItsMarketplaceFile(t *testing.T) {
	w, repository := world(t), t.TempDir()
	for _, dir := range []string{".claude-plugin", "skills"} { // a checkout also holds gigabytes of tools
		w.Must(os.CopyFS(filepath.Join(repository, dir), os.DirFS(filepath.Join(tools.Root(t), dir))))
	}
	succeeds(w, claude(w, "plugin", "marketplace", "add", repository))
	succeeds(w, claude(w, "plugin", "install", "bridge@bridge"))
	started := succeeds(w, turn(w, "", "--output-format", "stream-json", "--verbose"))
	w.Contains(started, "bridge:reach-the-owner", "bridge:telegram-inbox", `"status":"connected"`)
}

// inBackground starts a session that runs commands in the background, ends its turn and stays open.
func inBackground(w *harness.World, commands ...string) *harness.Process {
	w.T.Helper()
	var script []fakemodel.Reply
	for _, command := range commands {
		script = append(script, fakemodel.Tool("Bash", fakemodel.Input{"command": command, "run_in_background": true}))
	}
	session := openSession(w, append(script, fakemodel.Text("For the terminal only."))...)
	w.Eventually("the turn to end", func() bool { return strings.Contains(session.Stdout(), `"type":"result"`) })
	return session
}

// openSession starts a session that stays open after its first turn, and waits until it listens.
func openSession(w *harness.World, script ...fakemodel.Reply) *harness.Process {
	w.T.Helper()
	w.Model.Script(script...)
	cmd := claudeCommand(w, "-p", "--permission-mode", "default", "--allowedTools=Bash(bridge:*)",
		"--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
	stdin, err := cmd.StdinPipe()
	w.Must(err)
	session := w.Spawn(cmd)
	_, err = fmt.Fprintln(stdin, `{"type": "user", "message": {"role": "user", "content": "go"}}`)
	w.Must(err)
	w.Eventually("the session", func() bool { return strings.Contains(w.CLI("sessions", "--json").Stdout, `"listening"`) })
	return session
}

func TestTheStopHookCoversAListenerInTheBackground(t *testing.T) {
	w := hooked(t).Start()
	inBackground(w, "bridge listen --session api")
	w.Model.Script(fakemodel.Text("Forgot to send this."))
	w.TG.Send("how far are you?")
	w.TG.WaitMessage("[api] ended its turn without replying. Its last words:\n\nForgot to send this.")
	neverSaid(w, "For the terminal only.")
}

func TestTheMissingReplyIsThatOfTheTurnWhichReadsTheListenersMessage(t *testing.T) {
	for name, meanwhile := range map[string]fakemodel.Reply{"the next": fakemodel.Text("For the terminal only."), "the same": fakemodel.Bash("bridge sessions")} {
		t.Run(name, func(t *testing.T) {
			w, thinks := hooked(t).Start(), make(chan struct{})
			session := openSession(w, fakemodel.Tool("Bash", fakemodel.Input{"command": "bridge listen --session api", "run_in_background": true}),
				meanwhile.After(thinks), fakemodel.Text("Forgot to send this."))
			w.Model.Wait(2)
			w.TG.Send("how far are you?")
			w.Eventually("the listener to end", func() bool { return strings.Contains(session.Stdout(), "task_notification") })
			w.Eventually("the transcript to say so", func() bool {
				found, _ := filepath.Glob(filepath.Join(w.Model.ConfigDir, "projects", "*", "*.jsonl"))
				return slices.ContainsFunc(found, func(file string) bool {
					data, _ := os.ReadFile(file)
					return strings.Contains(string(data), "<task-notification>")
				})
			})
			close(thinks)
			w.Contains(w.TG.WaitMessage("[api] ended its turn without replying").Text, "Forgot to send this.")
			neverSaid(w, "For the terminal only.")
		})
	}
}

func TestWaitsThatOutliveTheirAgentSwallowNothing(t *testing.T) {
	w := world(t).Start()
	session := inBackground(w, "bridge listen --session api --timeout 60", "bridge ask --session api --timeout 60 Deploy")
	question := w.TG.WaitMessage("Deploy")
	agent := proc.Identify(session.Cmd.Process.Pid)
	w.Must(session.Cmd.Process.Kill()) // it alone, as in a crash
	w.Eventually("the agent to end", func() bool { return !agent.Alive() })
	w.TG.WaitAfter(w.TG.Send("yes", faketg.ReplyTo(question)), "no longer waits")
	w.TG.WaitAfter(w.TG.Send("anyone?"), "echo: anyone?")
	w.TG.WaitAfter(w.TG.Send("api: for later"), "is not listening")
	w.Contains(run(w, 0, "listen", "--session", "api").Stdout, "for later")
}

func TestAQuestionEndsWithTheClientOfItsMCPServer(t *testing.T) {
	w := world(t).Start()
	cmd := w.Command("mcp")
	stdin, err := cmd.StdinPipe()
	w.Must(err)
	server := w.Spawn(cmd)
	_, err = fmt.Fprint(stdin, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"ask","arguments":{"question":"Deploy?"}}}
`)
	w.Must(err)
	w.TG.WaitMessage("Deploy?")
	w.Must(stdin.Close())
	w.TG.WaitMessage("No longer needed")
	succeeds(w, server)
}

func TestAnOversizedMCPArgumentIsRefusedAndTheServerGoesOn(t *testing.T) {
	w := world(t).Start()
	client, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).
		Connect(t.Context(), &mcp.CommandTransport{Command: w.Command("mcp")}, nil)
	w.Must(err)
	defer func() { _ = client.Close() }()
	call := func(tool, argument, text string) string {
		result, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: map[string]string{argument: text}})
		w.Must(err)
		return result.Content[0].(*mcp.TextContent).Text
	}
	for tool, argument := range map[string]string{"notify": "text", "reply": "text", "ask": "question"} {
		w.Contains(call(tool, argument, strings.Repeat("x", 1<<20+1)), "over the limit")
	}
	_, err = client.CallTool(t.Context(), &mcp.CallToolParams{Name: "notify", Arguments: map[string]string{"text": strings.Repeat("x", 20<<20)}})
	w.Contains(fmt.Sprint(err), "over the limit of 16 MB")
	call("notify", "text", "still here")
	w.TG.WaitMessage("still here")
}
