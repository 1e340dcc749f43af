package bench

import (
	"fmt"
	"testing"
	"time"

	"bridge/tests/harness"
)

// timeScripting reports the median time of a whole `bridge` command.
func timeScripting(b *testing.B, w *harness.World, args ...string) {
	var times []time.Duration
	for range 5 {
		began := time.Now()
		if result := w.CLI(args...); result.Code != 0 {
			b.Fatal(result.Stdout, result.Stderr)
		}
		times = append(times, time.Since(began))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(inMillis(middleOf(times)), "ms")
}

// BenchmarkLuaTest runs one file of tests, each of which sends a message. 500 should take under a second.
func BenchmarkLuaTest(b *testing.B) {
	for _, count := range []int{1, 500} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			w := harness.New(b)
			w.CLI("lua", "init")
			w.Write("lua/init_test.lua", fmt.Sprintf(`for i = 1, %d do
				it("test " .. i, function()
					if i %% 2 == 1 then
						assert.equal("pong " .. i, bot.send("/ping " .. i).text)
					else
						bot.agent.answer("Hello.")
						assert.equal("Hello.", bot.send("hello").text)
					end
				end)
			end`, count))
			timeScripting(b, w, "lua", "test")
		})
	}
}

// BenchmarkStoredMessages reads back 2,000 messages.
func BenchmarkStoredMessages(b *testing.B) {
	w := harness.New(b).Start()
	for range 2000 {
		w.TG.Send("/start")
	}
	w.Settle()
	b.Run("why", func(b *testing.B) { timeScripting(b, w, "why") })
	b.Run("replay", func(b *testing.B) { timeScripting(b, w, "lua", "replay") })
	b.Run("check", func(b *testing.B) { timeScripting(b, w, "lua", "check") })
}
