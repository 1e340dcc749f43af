package engines_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bridge/host/agent"
	"bridge/host/agent/acp"
	"bridge/host/sys/proc"
	"bridge/tests/fakemodel"
	"bridge/tests/tools"
)

func TestAnAgentThatCannotBeConfinedIsRefused(t *testing.T) {
	w := newWorld(t, "gemini")
	w.Setenv("BRIDGE_SANDBOX", "off").Start()
	w.TG.WaitAfter(w.TG.Send("hello"), "no sandbox on this computer")
	w.Lua(`bridge.settings.engines = { mine = { command = { "gemini", "--acp" }, unconfined = true } }`)
	w.TG.WaitAfter(w.TG.Send("/engine mine"), "runs as you, with no sandbox")
	w.TG.WaitAfter(w.TG.Send("hello"), "echo: hello")
}

func TestAPresetsDeclarationHoldsWhenNoSettingNamesIt(t *testing.T) {
	w := newWorld(t, "gemini")
	w.Lua(`bridge.settings.engines = { gemini = { unconfined = true } }`).Setenv("BRIDGE_SANDBOX", "off").Start()
	w.TG.WaitAfter(w.TG.Send("hello"), "echo: hello")
	w.TG.WaitAfter(w.TG.Send("/engine"), "no shell and none of the bridge's tools")
}

// Gemini CLI stands for an agent that the bridge knows nothing of, with its own shell.
func TestADeclaredAgentIsHeldByTheBoxAlone(t *testing.T) {
	w := newWorld(t, "gemini")
	w.WriteAt(filepath.Join(w.shop, ".env"), "CANARY")
	w.Lua(denyAll + fmt.Sprintf(`bridge.settings.projects = { shop = { engine = "mine" } }
		bridge.settings.engines = { mine = { command = { "gemini", "--acp" }, hosts = { %q }, files = { ".gemini/settings.json" },
			variables = { "GEMINI_API_KEY", "GEMINI_MODEL", "GOOGLE_GEMINI_BASE_URL", "GEMINI_CLI_TRUST_WORKSPACE" } } }`, strings.TrimPrefix(w.Model.URL, "http://")))
	w.Setenv("GEMINI_CLI_TRUST_WORKSPACE", "true").Start()
	command := fmt.Sprintf("cat cart.js .e*v '%s'; touch new", w.Path(".env"))
	_, results := w.begin("@shop look", fakemodel.Tool("run_shell_command", fakemodel.Input{"command": command}))()
	if w.Contains(results[0], "exports.total"); w.Model.Last().Contains("CANARY") || w.Model.Last().Contains(w.TG.Token) || exists(w.shop, "new") {
		t.Errorf("it got %s", results[0])
	}
}

func TestAnUnconfinedAgentServesOnlyTheOwner(t *testing.T) {
	guest := agent.Chat
	guest.Trusted = false
	engine := acp.Engine{Choice: agent.Choice{Name: "mine", Declaration: agent.Declaration{Command: []string{os.Args[0]}, Unconfined: true}}}
	for want, profiles := range map[bool][]agent.Profile{false: {agent.Chat, agent.Build}, true: {guest, agent.Capture}} {
		for _, profile := range profiles {
			if _, err := engine.Start(agent.Spec{Profile: profile, ReadDirs: []string{t.TempDir()}}); (err != nil) != want {
				t.Errorf("%+v gave %v", profile, err)
			}
		}
	}
}

func TestAnAgentIsFoundThroughALinkedFolder(t *testing.T) {
	w := newWorld(t, "gemini")
	link := filepath.Join(t.TempDir(), "current")
	w.Must(os.Symlink(filepath.Dir(tools.Need(t, "gemini")), link))
	w.Setenv("PATH", link+":"+proc.Getenv(w.Env, "PATH")).Start()
	w.TG.WaitAfter(w.TG.Send("hello"), "echo: hello")
}
