package service_test

import (
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bridge/host/config"
	"bridge/host/control"
	"bridge/host/ops/doctor"
	"bridge/host/script/api"
	"bridge/host/sys/atomicfile"
	"bridge/tests/faketg"
	"bridge/tests/harness"
	"bridge/tests/must"
)

func started(w *harness.World) time.Time {
	return w.WaitStatus("the daemon", func(api.Status) bool { return true }).Started
}

func awaitRenewal(w *harness.World, before time.Time) api.Status {
	w.T.Helper()
	return w.WaitStatus("a new daemon", func(s api.Status) bool { return !s.Started.Equal(before) })
}

func TestAnEditOfTheSettingsAppliesOnceNoRunIsGoingAndABrokenOneDoesNot(t *testing.T) {
	w := world(t).Lua(`bridge.on("start", function() bridge.send("started") end)`).Start()
	good, first, root := w.Read(".env"), started(w), t.TempDir()
	w.Must(os.Mkdir(filepath.Join(root, "shop"), 0o700))
	edit := func(text string) { w.Must(atomicfile.Write(w.Path(".env"), []byte(text))) }

	w.TG.Send("fake:permission")
	request := w.TG.WaitMessage("touch done")
	good += "BRIDGE_PROJECT_ROOTS='" + root + "'\nTELEGRAM_ALLOWED_CHAT_IDS=2002\n"
	edit(good)
	w.Eventually("the edit to be seen", func() bool { return strings.Contains(w.Read("state/"+config.LastGoodFile), "2002") })
	w.TG.Send("/status", faketg.From(2002))
	w.TG.WaitMessage("Alive")
	if !started(w).Equal(first) {
		t.Error("the run was interrupted")
	}
	w.TG.Press(request, "Allow")
	w.TG.WaitMessage("allow")
	second := awaitRenewal(w, first).Started
	w.TG.WaitAfter(w.TG.Send("/projects"), "shop")

	for text, cause := range map[string]string{
		good + "BRIDGE_NOTES_DIR='open\n":                               "line 5",
		good + "TELEGRAM_BOT_TOKEN=7:" + strings.Repeat("x", 35) + "\n": "does not work",
		"# nothing\n": "no bot or no owner",
	} {
		edit(text)
		w.Contains(w.TG.WaitMessage(cause).Text, "last good settings")
		w.TG.WaitAfter(w.TG.Send("/projects"), "shop")
	}
	if w.Settle(); !started(w).Equal(second) || strings.Count(strings.Join(w.TG.Texts(), "\n")+"\n", "started\n") != 1 {
		t.Errorf("it started again:\n%s", w.TG.Transcript())
	}
}

func TestTheServiceStartsWithTheLastGoodSettings(t *testing.T) {
	m := newMachine(t)
	expect(m.World, "service install", 0)
	m.Eventually("the settings to be kept", func() bool { return m.Read("state/"+config.LastGoodFile) != "" })
	expect(m.World, "service stop", 0)
	m.staysDown()
	m.Write(".env", "what is this\n")
	expect(m.World, "service start", 0)
	m.TG.WaitMessage("line 1")
	m.answers("still here")
}

func TestTheServiceKeepsTheProxyAndTheProviderOutOfItsDefinition(t *testing.T) {
	m := newMachine(t)
	proxy := httptest.NewServer(httputil.NewSingleHostReverseProxy(must.Get(url.Parse(m.TG.URL))))
	t.Cleanup(func() {
		m.CLI("service", "stop") // or the proxy would wait for its poll
		proxy.Close()
	})
	// Only the proxy knows this name.
	m.Must(config.PathsIn(m.Home).Save(map[string]string{"TELEGRAM_API_URL": "http://telegram.invalid"}))
	m.Write("lua/init.lua", `bridge.settings.engines = { mine = { command = { "mine" }, variables = { "MY_KEY" } } }
	bridge.command { name = "env", run = function(msg)
		msg:reply(bridge.process.run({ args = { "`+managerName+`", "expand", "has $AWS_PROFILE, [$GITHUB_TOKEN] and $SSL_CERT_FILE" } }).stdout)
	end }`)
	certificates := m.WriteAt(filepath.Join(m.Model.Home, "ca.pem"), "")
	m.Setenv("HTTP_PROXY", strings.Replace(proxy.URL, "//", "//me:s3cret@", 1)).Setenv("SSL_CERT_FILE", "ca.pem")
	m.Setenv("CLAUDE_CODE_USE_BEDROCK", "1").Setenv("AWS_PROFILE", "work").Setenv("GITHUB_TOKEN", "s3cret").Setenv("MY_KEY", "s3cret")
	m.WriteAt(filepath.Join(m.Model.Home, ".codex", "config.toml"), "[model_providers.mine]\nenv_key = 'PROVIDER_KEY'\n")
	m.Setenv("PROVIDER_KEY", "s3cret")

	said := expect(m.World, "service install", 0, "AWS_PROFILE", "HTTP_PROXY", "MY_KEY", "PROVIDER_KEY")
	m.TG.Send("/env")
	m.TG.WaitMessage("has work, [] and " + certificates)
	definition, _ := os.ReadFile(m.status().File)
	shown := said + strings.ReplaceAll(string(definition), "\x00", "") + m.CLI("service", "status", "--json").Stdout
	if strings.Contains(shown, "s3cret") || strings.Contains(shown, "dummy-key") {
		t.Errorf("a secret shows in:\n%s", shown)
	}
	m.Setenv("AWS_PROFILE", "other")
	expectFinding(m.World, "service", doctor.Warn, "this shell: AWS_PROFILE ")
}

func TestTheServiceMovesToAReplacedProgramThatWorks(t *testing.T) {
	m := newMachine(t)
	expect(m.World, "service install", 0)
	m.answers("first")
	first, program := started(m.World), must.Get(os.ReadFile(m.Binary))
	replace := func(content []byte) {
		m.Must(os.WriteFile(m.Binary+".new", content, 0o700))
		m.Must(atomicfile.ReplaceProgram(m.Binary+".new", m.Binary))
	}
	replace(program[:100])
	m.answers("half a download")
	m.Eventually("it to be refused", func() bool { return strings.Contains(m.Read("logs/bridge.log"), "this one stays in use") })
	if !started(m.World).Equal(first) {
		t.Fatal("it started again")
	}

	replace(append(program, "newer"...))
	m.answers("the poll that notices")
	now := awaitRenewal(m.World, first)
	m.answers("after the move")
	if running, err := os.ReadFile(fmt.Sprintf("/proc/%d/exe", now.PID)); !windows && (err != nil || len(running) != len(program)+len("newer")) {
		t.Errorf("the old program still runs (%v)", err)
	}
	if s := m.status(); s.PID != now.PID || len(s.Problems) > 0 || m.rounds() != 0 || !control.Running(m.Path("state")) {
		t.Errorf("the manager has seen it end %d times, and the status is %+v", m.rounds(), s)
	}
	if said := strings.Join(m.TG.Texts(), "\n"); strings.Count(said, "echo: the poll that notices") != 1 {
		t.Errorf("the bot said:\n%s", said)
	}
}
