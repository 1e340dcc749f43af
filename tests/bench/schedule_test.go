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
    local data = handler == "reminder" and { id = "b" .. msg.id .. "-" .. i, text = "reminder " .. i } or i == tonumber(n) or nil
    bridge.schedule.timer { handler = handler, after = tonumber(after), data = data }
  end
  msg:reply("filled")
end }`

// setTenThousandReminders takes ten commands, since one handler may set at most 1,000 timers.
func setTenThousandReminders(w *harness.World) {
	for range 10 {
		untilSaid(w, "/fill reminder 1000 86400", "filled")()
	}
}

// BenchmarkWithTenThousandTimers compares it with a bridge that starts with none.
func BenchmarkWithTenThousandTimers(b *testing.B) {
	empty, full := harness.New(b).Lua(timersScript).Start(), harness.New(b).Lua(timersScript).Start()
	setTenThousandReminders(full)
	for _, c := range []struct{ name, text, want string }{
		{"ping", "/ping", "pong"},
		{"remind", "remind me in 2h to stir", "I will remind you"},
		{"remind-2KB", "remind me to " + strings.Repeat("look at 5 files, ", 120) + "in 2h", "I will remind you"},
		{"remind-numbers", "remind me to " + strings.Repeat("12 ", 900) + "in 2h", "I will remind you"},
		{"list", "/reminders", "Reminders"},
	} {
		b.Run(c.name, func(b *testing.B) {
			scale(b, 40, untilSaid(empty, c.text, c.want), untilSaid(full, c.text, c.want))
		})
	}
	b.Run("shell", func(b *testing.B) {
		scale(b, 20, wholeProcess(empty, "", "remind", "in 2h", "stir"), wholeProcess(full, "", "remind", "in 2h", "stir"))
	})
}

// BenchmarkTimersAtOnce sets timers from one script, and then has as many fall due together.
func BenchmarkTimersAtOnce(b *testing.B) {
	for _, n := range []int{100, 1000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			w := harness.New(b).Lua(timersScript).Start()
			set := untilSaid(w, fmt.Sprint("/fill count ", n, " 86400"), "filled")()
			began := time.Now()
			w.TG.Send(fmt.Sprint("/fill count ", n, " 0"))
			fired := w.TG.WaitMessage("fired").Sent.Sub(began)
			report(b, inMillis(set), "set-ms")
			report(b, inMillis(fired), "set-and-fire-ms")
		})
	}
}
