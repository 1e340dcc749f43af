package service_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"bridge/host/chat/telegram"
	"bridge/host/config"
	"bridge/host/ops/doctor"
	"bridge/host/script/api"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

func world(t *testing.T) *harness.World {
	t.Parallel()
	return harness.New(t).WithFakeAgent()
}

// expectFinding runs doctor, and checks what must hold for every report as well.
func expectFinding(w *harness.World, check, state string, parts ...string) {
	w.T.Helper()
	result := w.CLI("doctor", "--json")
	var report struct{ Checks []doctor.Finding }
	w.Must(json.Unmarshal([]byte(result.Stdout), &report))
	for _, f := range report.Checks {
		if (f.State == doctor.Fail || f.State == doctor.Warn) && f.Advice == "" || f.State == doctor.Fail && result.Code != 1 {
			w.T.Errorf("exit %d with %+v", result.Code, f)
		}
	}
	i := slices.IndexFunc(report.Checks, func(f doctor.Finding) bool { return f.Check == check && f.State == state })
	if i < 0 || strings.Contains(result.Stdout, "s3cret") {
		w.T.Fatalf("no %s for %s, or a secret, in:\n%s", state, check, result.Stdout)
	}
	w.Contains(report.Checks[i].Detail+" "+report.Checks[i].Advice, parts...)
}

func TestDoctorPassesAWorkingBridgeWithTheRealAgent(t *testing.T) {
	if windows {
		t.Skip("the pinned agent is not built for Windows")
	}
	w := world(t).WithClaude().Start()
	w.TG.WaitPolling()
	expect(w, "doctor", 0, "ok    token", "ok    webhook", "ok    clock", "ok    owner", "ok    polling", "ok    agent", "ok    login",
		"ok    scripts", "ok    git", "ffmpeg", "ok    permissions", "warn  service", "ok    database")
	w.Setenv("ANTHROPIC_API_KEY", "")
	expectFinding(w, "login", doctor.Fail, "/login")
	if n := len(w.Model.Requests()); n > 0 {
		t.Errorf("the model was called %d times", n)
	}
}

func TestDoctorAndStatusSayHowToGetASandbox(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux needs programs for it")
	}
	w := world(t).Setenv("BRIDGE_SANDBOX", "").Setenv("PATH", t.TempDir()).Start()
	expectFinding(w, "sandbox", doctor.Warn, "commands ask", "install bubblewrap socat")
	w.TG.WaitAfter(w.TG.Send("/status"), "install bubblewrap and socat")
	w.Contains(w.Daemon().Stdout(), "install bubblewrap socat")
}

func TestDoctorTakesNoMessageAndStartsNothing(t *testing.T) {
	w := world(t)
	w.TG.Send("waiting")
	expectFinding(w, "webhook", doctor.OK, "waiting at Telegram: 1")
	expectFinding(w, "polling", doctor.Warn, "not running")
	for _, call := range w.TG.Calls(faketg.Any) {
		if call.Method != "getMe" && call.Method != "getWebhookInfo" {
			t.Errorf("it called %s", call.Method)
		}
	}
	if made, _ := os.ReadDir(w.Home); len(made) != 1 {
		t.Errorf("the home holds %v", made)
	}
}

func TestDoctorSaysWhatToDo(t *testing.T) {
	const otherToken = "43:s3cret-s3cret-s3cret-s3cret-s3cret-"
	for name, c := range map[string]struct {
		spoil              func(w *harness.World)
		check, state, says string
	}{
		"no token":     {func(w *harness.World) { w.Write(".env", "") }, "token", doctor.Fail, "bridge setup"},
		"bad setting":  {func(w *harness.World) { w.Setenv("TELEGRAM_BOT_TOKEN", "s3cret") }, "settings", doctor.Fail, "@BotFather"},
		"revoked":      {func(w *harness.World) { w.Setenv("TELEGRAM_BOT_TOKEN", otherToken) }, "token", doctor.Fail, "from the environment"},
		"two tokens":   {func(w *harness.World) { w.Setenv("TELEGRAM_BOT_TOKEN", otherToken) }, "token", doctor.Warn, "the environment wins"},
		"proxy's page": {func(w *harness.World) { w.TG.Fail("getMe", faketg.BadGateway()) }, "token", doctor.Fail, "proxy"},
		"no network":   {func(w *harness.World) { w.TG.Fail("getMe", faketg.CutBefore()) }, "token", doctor.Fail, "network"},
		"webhook":      {func(w *harness.World) { w.TG.SetWebhook("https://u:s3cret@hook.example/s3cret") }, "webhook", doctor.Fail, "hook.example"},
		"no owner":     {func(w *harness.World) { w.Setenv("TELEGRAM_CHAT_ID", "-100") }, "owner", doctor.Fail, "BRIDGE_OWNER_ID"},
		"no agent":     {func(w *harness.World) { w.Setenv("BRIDGE_CLAUDE", w.Path("gone")) }, "agent", doctor.Fail, "install Claude Code"},
		"old agent":    {func(*harness.World) {}, "agent", doctor.Warn, "claude update"},
		"script":       {func(w *harness.World) { w.Lua("\nbridge.nothing()") }, "scripts", doctor.Fail, "init.lua:2"},
		"no git":       {func(w *harness.World) { w.Setenv("PATH", w.Home) }, "git", doctor.Fail, "install git"},
		"no ffmpeg":    {func(w *harness.World) { w.Setenv("PATH", w.Home) }, "ffmpeg", doctor.Warn, "voice notes"},
		"no speaker":   {func(w *harness.World) { w.Lua(`bridge.settings.speaker = { command = { "gone" } }`) }, "speaker", doctor.Warn, "install gone"},
		"project root": {func(w *harness.World) { w.Setenv("BRIDGE_PROJECT_ROOTS", w.Path("gone")) }, "projects", doctor.Fail, "gone"},
		"open file":    {func(w *harness.World) { w.Must(os.Chmod(w.Path(".env"), 0o644)) }, "permissions", doctor.Fail, ".env"},
		"database":     {func(w *harness.World) { w.Write("state/bridge.db", "twelve bytes") }, "database", doctor.Fail, "backup"},
		"clock":        {func(w *harness.World) { shiftServerClock(w, 3*time.Hour) }, "clock", doctor.Fail, "behind"},
	} {
		t.Run(name, func(t *testing.T) {
			w := world(t)
			c.spoil(w)
			expectFinding(w, c.check, c.state, c.says)
		})
	}
}

func shiftServerClock(w *harness.World, by time.Duration) {
	target, err := url.Parse(w.TG.URL)
	w.Must(err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ModifyResponse = func(resp *http.Response) error {
		resp.Header.Set("Date", time.Now().Add(by).UTC().Format(http.TimeFormat))
		return nil
	}
	server := httptest.NewServer(proxy)
	w.T.Cleanup(server.Close)
	w.Setenv("TELEGRAM_API_URL", server.URL)
}

func TestDoctorLearnsOfAConflictFromTheDaemon(t *testing.T) {
	w := world(t).Start()
	w.TG.Fail("getUpdates", faketg.Status(409, "Conflict: terminated by other getUpdates request"))
	w.WaitStatus("the conflict", func(s api.Status) bool { return s.Polling.State == telegram.Conflict })
	expectFinding(w, "polling", doctor.Fail, "another program polls")
}

func TestDoctorRedactsATokenInAScriptsError(t *testing.T) {
	w := world(t)
	w.Lua(`error("` + w.TG.Token + `")`)
	expectFinding(w, "scripts", doctor.Fail, config.Redact(w.TG.Token))
}

func TestDoctorHidesAKeyThatAFailingScriptQuotes(t *testing.T) {
	const key = "s3cret-for-the-speech-server"
	w := world(t).Setenv("BRIDGE_SPEAKER_KEY", key).Lua(`error("refused: ` + key + `")`)
	expectFinding(w, "scripts", doctor.Fail, "refused: [redacted]")
}
