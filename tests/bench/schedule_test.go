package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"bridge/tests/harness"
)

const timersScript = pingScript + `
bridge.schedule.handler { name = "count", run = function(due) if due.data then bridge.send("fired") end end }
bridge.command { name = "fill", run = function(msg)
  local handler, n, after = msg.args:match("(%a+) (%d+) (%d+)")
  for i = 1, tonumber(n) do
    local data = handler == "reminder" and { id = "b" .. i, text = "reminder " .. i } or i == tonumber(n) or nil
    bridge.schedule.timer { handler = handler, after = tonumber(after), data = data }
  end
  msg:reply("filled")
end }`

// replyTo returns what times one message until the bot's next one, which must hold want.
func replyTo(w *harness.World, text, want string) func() time.Duration {
	return func() time.Duration {
		w.TG.WaitPolling()
		began := time.Now()
		w.TG.Send(text)
		reply := w.TG.Next()
		w.Contains(reply.Text, want)
		return reply.Sent.Sub(began)
	}
}

// BenchmarkWithTenThousandTimers has as its baseline a bridge that starts with none.
func BenchmarkWithTenThousandTimers(b *testing.B) {
	empty, full := harness.New(b).Lua(timersScript).Start(), harness.New(b).Lua(timersScript).Start()
	replyTo(full, "/fill reminder 10000 86400", "filled")()
	for _, c := range []struct{ name, text, want string }{
		{"ping", "/ping", "pong"},
		{"remind", "remind me in 2h to stir", "I will remind you"},
		{"remind-2KB", "remind me to " + strings.Repeat("look at 5 files, ", 120) + "in 2h", "I will remind you"},
		{"remind-numbers", "remind me to " + strings.Repeat("12 ", 1200) + "in 2h", "I will remind you"},
		{"list", "/reminders", "Reminders"},
	} {
		b.Run(c.name, func(b *testing.B) {
			baseline, ours := sideBySide(40, replyTo(empty, c.text, c.want), replyTo(full, c.text, c.want))
			reportRow(b, "ms", inMillis(baseline), inMillis(ours), 1.5)
		})
	}
	b.Run("shell", func(b *testing.B) {
		remind := func(w *harness.World) func() time.Duration {
			return func() time.Duration {
				began := time.Now()
				w.Contains(w.CLI("remind", "in 2h", "stir").Stdout, "Set: ")
				return time.Since(began)
			}
		}
		baseline, ours := sideBySide(20, remind(empty), remind(full))
		reportRow(b, "ms", inMillis(baseline), inMillis(ours), 1.5)
	})
}

// BenchmarkTimersAtOnce sets timers from one script, and then has as many fall due together.
func BenchmarkTimersAtOnce(b *testing.B) {
	for _, n := range []int{100, 10_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			w := harness.New(b).Lua(timersScript).Start()
			set := replyTo(w, fmt.Sprint("/fill count ", n, " 86400"), "filled")()
			began := time.Now()
			w.TG.Send(fmt.Sprint("/fill count ", n, " 0"))
			fired := w.TG.WaitMessage("fired").Sent.Sub(began)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(inMillis(set), "set-ms")
			b.ReportMetric(inMillis(fired), "set-and-fire-ms")
		})
	}
}
