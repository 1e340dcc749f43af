package service_test

import (
	"runtime"
	"strings"
	"testing"
)

func TestLogsShowsTheEndAndFollows(t *testing.T) {
	w := world(t)
	expect(w, "logs", 0, "Nothing has been written")
	expect(w, "logs -n -1", 2)
	expect(w, "logs ../.env", 2)
	follower := w.Spawn(w.Command("logs", "-f"))
	w.Lua(`bridge.command { name = "mark", run = function(msg) bridge.log.info("mark " .. msg.args) msg:reply("marked") end }`).Start()
	w.TG.Send("/mark one")
	w.TG.WaitMessage("marked")
	w.Eventually("the line to be followed", func() bool { return strings.Contains(follower.Stdout(), "mark one") })
	w.Stop()
	if last := expect(w, "logs -n 2", 0, "msg=stopping"); strings.Count(last, "\n") != 2 {
		t.Errorf("two lines are %q", last)
	}
	expect(w, "logs messages", 0, `"text":"/mark one"`)
}

func TestVersionAndCompletionsNeedNoSettings(t *testing.T) {
	w := world(t).Setenv("TELEGRAM_BOT_TOKEN", "broken")
	expect(w, "version", 0, "bridge ", runtime.GOOS+"/"+runtime.GOARCH)
	expect(w, "version --json", 0, `"version": "`)
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		expect(w, "completion "+shell, 0, "__complete")
	}
	expect(w, "__complete service st", 0, "start", "status", "stop")
	expect(w, "__complete logs m", 0, "messages")
	expect(w, "service instal", 2, "unknown command")
}
