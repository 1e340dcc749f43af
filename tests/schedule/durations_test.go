package schedule_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"bridge/host/control"
	"bridge/tests/faketg"
)

func TestAWaitTakesADuration(t *testing.T) {
	w := world(t).Setenv("TELEGRAM_LISTEN_TIMEOUT", "50ms").Start()
	asking := w.Spawn(w.Command("ask", "--timeout", "5m", "Ship it?"))
	w.TG.Send("yes", faketg.ReplyTo(w.TG.WaitMessage("Ship it?")))
	w.Contains(asking.Wait().Stdout, "yes")
	for _, flags := range [][]string{{}, {"--timeout", "0.1"}, {"--timeout", "100ms"}, {"--timeout", "0.1 seconds"}} {
		if got := w.CLI(append([]string{"listen"}, flags...)...); got.Code != control.TimedOut {
			t.Errorf("listen %v: %+v", flags, got)
		}
	}
	w.Contains(w.CLI("listen", "--timeout", "soon").Stderr, `--timeout must be seconds or a duration such as "90s"`)
}

func TestTheAskToolTakesADuration(t *testing.T) {
	w := world(t).Start()
	cmd := w.Command("mcp")
	in, err := cmd.StdinPipe()
	w.Must(err)
	server := w.Spawn(cmd)
	_, err = fmt.Fprint(in, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"ask","arguments":{"question":"Now?","timeout":"200ms"}}}
{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"ask","arguments":{"question":"Or now?","timeout":0.2}}}
`)
	w.Must(err)
	w.Eventually("both waits to end", func() bool { return strings.Count(server.Stdout(), "no reply came in time") == 2 })
	w.Must(in.Close())
	server.Wait()
}

func TestUsageTakesSecondsOrADuration(t *testing.T) {
	w := world(t)
	w.Setenv("CLAUDE_CONFIG_DIR", w.Path("claude"))
	var lines string
	for tokens, age := range map[int]time.Duration{111: 30 * time.Minute, 222: 30 * 24 * time.Hour} {
		lines += fmt.Sprintf(`{"type":"assistant","timestamp":%q,"requestId":"r%d","message":{"id":"m%[2]d","model":"m","usage":{"input_tokens":%[2]d,"output_tokens":0}}}`+"\n",
			time.Now().Add(-age).UTC().Format(time.RFC3339), tokens)
	}
	w.Write("claude/projects/p/s.jsonl", lines)
	w.Contains(w.CLI("usage").Stdout, "333")
	for _, since := range []string{"3600", "1h", "1 hour", "1w", time.Now().AddDate(0, 0, -3).Format("20060102")} {
		if got := w.CLI("usage", "--since", since); !strings.Contains(got.Stdout, "111") || strings.Contains(got.Stdout, "333") {
			t.Errorf("--since %s: %+v", since, got)
		}
	}
}

func TestScriptsAndSettingsTakeTheSameDurations(t *testing.T) {
	w := world(t).Lua(`
		bridge.settings.keyboard_minutes, bridge.settings.media_seconds = "1h", "4m"
		bridge.settings.retention_days, bridge.settings.run_timeout = "2w", "2 hours"
		bridge.schedule.cron { name = "daily", at = "@every 1d", run = function() end }
		bridge.command { name = "lengths", run = function(msg)
			local said = {}
			for i, text in ipairs { "1d", "1w", "1h30m", "90", "10 min" } do
				said[i] = bridge.time.seconds(text) .. "=" .. bridge.schedule.next("@every " .. text, 1e9) - 1e9
			end
			msg:reply(table.concat(said, " "))
		end }`).Start()
	w.TG.Send("/lengths")
	w.TG.WaitMessage("86400=86400 604800=604800 5400=5400 90=90 600=600")
	w.Write("lua/init.lua", `bridge.settings.retention_days = "long"`)
	got := w.CLI("lua", "check")
	w.Contains(got.Stdout+got.Stderr, "retention_days must be a number, or a duration")
}
