package engines_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"bridge/tests/fakemodel"
)

func TestAnAgentThatCannotBeConfinedIsRefused(t *testing.T) {
	w := newWorld(t, "gemini")
	w.Setenv("BRIDGE_SANDBOX", "off").Start()
	w.TG.WaitAfter(w.TG.Send("hello"), "no sandbox on this computer")
	w.Lua(`bridge.settings.engines = { mine = { command = { "gemini", "--acp" }, unconfined = true } }`)
	w.TG.WaitAfter(w.TG.Send("/engine mine"), "runs as you, with no sandbox")
	w.TG.WaitAfter(w.TG.Send("hello"), "echo: hello")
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
