package daemon

import (
	"bytes"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"bridge/host/config"
	"bridge/tests/faketg"
)

func TestMain(m *testing.M) {
	// lumberjack never ends its goroutine.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("gopkg.in/natefinch/lumberjack%2ev2.(*Logger).millRun"))
}

func scratchConfig(t *testing.T, values map[string]string) *config.Config {
	home := t.TempDir()
	for _, key := range []string{"BRIDGE_HOME", "HOME", "USERPROFILE", "CLAUDE_CONFIG_DIR", "BRIDGE_CLAUDE"} {
		t.Setenv(key, home)
	}
	t.Setenv("BRIDGE_WEB_ADDR", "127.0.0.1:0")
	for key, value := range values {
		t.Setenv(key, value)
	}
	cfg, err := config.Load()
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func TestAStoppedDaemonLeavesNoGoroutine(t *testing.T) {
	tg := faketg.New(t)
	cfg := scratchConfig(t, map[string]string{"TELEGRAM_API_URL": tg.URL, "TELEGRAM_BOT_TOKEN": tg.Token, "TELEGRAM_CHAT_ID": "1001"})
	lock, err := Acquire(t.Context(), cfg.Paths, cfg.State)
	if err != nil {
		t.Fatal(err)
	}
	defer lock.Release()
	err = Run(t.Context(), Options{Config: cfg, Lock: lock, Ready: func(d *Daemon) {
		tg.Send("/model")
		tg.Press(tg.Next(), "opus")
		tg.Send("PAUSE")
		tg.Send("this one is still waiting at the end")
		tg.WaitMessage("so this waits")
		d.Stop()
	}})
	if err != nil {
		t.Error(err)
	}
}

func TestTheConsoleEndsWhenItsInputIsAnswered(t *testing.T) {
	var screen bytes.Buffer
	err := RunConsole(t.Context(), scratchConfig(t, nil), "test", strings.NewReader("/new\nthanks\n#99x\n"), &screen, false)
	if lines := strings.Split(screen.String(), "\n"); err != nil || len(lines) < 3 || lines[1] != "👍" {
		t.Errorf("the console showed %q (%v)", screen.String(), err)
	}
}
