package unattended_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/sjson"

	"bridge/host/agent/claude/install"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

const permissionRequest = `{"hook_event_name":"PermissionRequest","session_id":"s","cwd":"/work",` +
	`"tool_name":"Bash","tool_input":{"command":"rm -r build"}}`

func hook(w *harness.World, input string) *harness.Process {
	cmd := w.Command("hooks", "run")
	cmd.Stdin = strings.NewReader(input)
	return w.Spawn(cmd)
}

func leavesAlone(w *harness.World, p *harness.Process) {
	w.T.Helper()
	if result := p.Wait(); result.Code != 0 || result.Stdout != "" {
		w.T.Errorf("the hook gave %+v", result)
	}
}

func TestThePermissionHookLeavesTheUsualPromptAlone(t *testing.T) {
	for name, arrange := range map[string]func(*harness.World){
		"with no daemon":        func(*harness.World) {},
		"with broken settings":  func(w *harness.World) { w.Write(".env", "TELEGRAM_CHAT_ID=me") },
		"at the keyboard":       func(w *harness.World) { w.Start().Write("activity", "") },
		"when switched off":     func(w *harness.World) { w.Lua(`bridge.settings.relay_prompts = "never"`).Start() },
		"in the bridge's child": func(w *harness.World) { w.Start().Setenv("BRIDGE_CHILD", "1") },
		"with Telegram down":    func(w *harness.World) { w.Start().TG.Fail("sendMessage", faketg.BadGateway()) },
		"when a script fails":   func(w *harness.World) { w.Lua(`bridge.words.request_command = error`).Start() },
	} {
		t.Run(name, func(t *testing.T) {
			w := world(t)
			arrange(w)
			leavesAlone(w, hook(w, permissionRequest))
			neverSaid(w, "rm -r build")
		})
	}
}

func TestARelayedPromptOutlivesTheDaemonAndEndsWithItsHookOrItsTime(t *testing.T) {
	w := world(t).Lua(`bridge.settings.relay_prompts = "always"`).Start()
	w.Write("activity", "")
	answeredAtTheKeyboard := hook(w, permissionRequest)
	w.TG.WaitMessage("rm -r build")
	answeredAtTheKeyboard.Kill()
	w.TG.WaitMessage("No longer needed")

	orphan := hook(w, strings.Replace(permissionRequest, "build", "cache", 1))
	request := w.TG.WaitMessage("rm -r cache")
	w.Kill()
	w.Start().TG.Press(request, "Allow")
	w.Contains(orphan.Wait().Stdout, `"allow"`)

	w.Lua(`bridge.settings.relay_prompts, bridge.settings.ask_timeout = "always", "200ms"`)
	leavesAlone(w, hook(w, permissionRequest))
	w.TG.WaitMessage("Expired with no answer")
}

func TestAPromptThatIsAnsweredInTheTerminalLeavesThePhone(t *testing.T) {
	w := world(t).Start()
	call := func(id string) string {
		return `{"message":{"content":[{"type":"tool_use","id":"` + id + `","name":"Bash","input":{"command":"rm -r build"}}]}}` + "\n"
	}
	result := func(id string) string { return `{"message":{"content":[{"tool_use_id":"` + id + `"}]}}` + "\n" }
	earlier := call("a") + result("a")
	input, err := sjson.Set(permissionRequest, "transcript_path", w.Write("transcript.jsonl", earlier))
	w.Must(err)
	waits := hook(w, input)
	w.TG.WaitMessage("rm -r build")
	w.Write("transcript.jsonl", earlier+call("b")+result("b"))
	leavesAlone(w, waits)
	w.TG.WaitMessage("No longer needed")
}

func TestAnOrdinaryTurnAndBadInputStartNothing(t *testing.T) {
	w := world(t)
	for _, input := range []string{`{"hook_event_name":"Stop","session_id":"../x","last_assistant_message":"Hi"}`, "", "{", "[]"} {
		leavesAlone(w, hook(w, input))
	}
	if _, err := os.Stat(w.Path("state")); err == nil {
		t.Error("a hook made the state folder")
	}
}

func TestInstallingHooksKeepsTheUsersSettings(t *testing.T) {
	w := world(t)
	path := filepath.Join(w.Model.ConfigDir, "settings.json")
	settings := func() string {
		data, err := os.ReadFile(path)
		w.Must(err)
		return string(data)
	}
	const own = "{\n  \"model\": \"opus\",\n  \"hooks\": {\"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"beep\"}]}]}\n}\n"
	w.Must(os.MkdirAll(w.Model.ConfigDir, 0o700))
	w.Must(os.WriteFile(path, []byte(own), 0o600))
	run(w, 0, "hooks", "install")
	w.Contains(settings(), "beep", "PermissionRequest")
	w.Contains(run(w, 0, "hooks", "install").Stdout, "already")
	_, err := install.Hooks(w.Model.ConfigDir, install.Shipped(w.Binary)[:3]...) // as an earlier version left them
	w.Must(err)
	w.Contains(w.CLI("doctor").Stdout, "run `bridge hooks install` again")
	if run(w, 0, "hooks", "uninstall"); settings() != own {
		t.Errorf("the settings became:\n%s", settings())
	}

	w.Must(os.WriteFile(path, []byte("{oops"), 0o600))
	w.Contains(run(w, 1, "hooks", "install").Stderr, "left alone", "line 1")
	if settings() != "{oops" {
		t.Errorf("the unreadable settings became:\n%s", settings())
	}
}

func TestTheHookOfATurnWaitsForNoDaemonAndSendsOnce(t *testing.T) {
	const stop = `{"hook_event_name":"Stop","session_id":"s","prompt_id":"p","cwd":"/work/shop","last_assistant_message":"Ship it?"}`
	w := world(t).Start()
	tray := func() bool {
		left, err := os.ReadDir(w.Path("state/terminals/turns"))
		return err == nil && len(left) == 0
	}
	w.Eventually("the tray", tray)
	w.Kill()
	leavesAlone(w, hook(w, stop))
	w.Start().TG.WaitMessage("[shop] has ended its turn")
	leavesAlone(w, hook(w, stop))
	leavesAlone(w, hook(w.Setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli"), strings.Replace(stop, "Ship it", "Ship a script", 1)))
	w.Eventually("the turns to be passed on", tray)
	if w.Settle(); strings.Count(strings.Join(w.TG.Texts(), "\n"), "Ship") != 1 {
		t.Errorf("the bot said %q", w.TG.Texts())
	}
}
