package api

import (
	"log/slog"
	"strings"
	"testing"
)

func TestLogModule(t *testing.T) {
	e := basicEnv(t)
	var out strings.Builder
	e.Log = slog.New(slog.NewTextHandler(&out, nil))
	checkLua(t, e, [][2]string{
		{`log.debug("hidden")`, `null`},
		{`log.warn("two\nlines", { level = 1, list = { true } })`, `null`},
		{`log.error(arg[1], { [arg[1]] = { arg[1] } })`, `null`},
		{`log.info(("x"):rep(5000))`, `null`},
	}, e.Config.Token)
	got := out.String()
	for _, want := range []string{`level=WARN msg="two\nlines" script.level=1 script.list=[true]`, "level=ERROR", "x…"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in %s", want, got)
		}
	}
	if strings.Contains(got, "hidden") || strings.Contains(got, e.Config.Token) {
		t.Errorf("a debug line or the token was logged: %s", got)
	}
}
