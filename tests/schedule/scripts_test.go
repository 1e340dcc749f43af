package schedule_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestAScheduleSurvivesReloadsAndCrashesWithoutRepeating(t *testing.T) {
	const script = `bridge.schedule.cron { name = "tick", at = "@every 1s", run = function(due)
		bridge.send("tick " .. due.at .. (due.late and " late" or ""))
	end }`
	w := world(t).Lua(script).Start()
	w.TG.WaitMessage("tick")
	w.Lua(script + "\n-- edited").TG.WaitMessage("tick")
	w.TG.Send("/status")
	w.TG.WaitMessage("Next scheduled: tick")
	w.Stop()
	time.Sleep(3 * time.Second) // three of its times pass
	w.Start().TG.WaitMessage(" late")
	w.Lua("")
	ticks := count(w, "tick ")
	time.Sleep(1500 * time.Millisecond)
	if count(w, "tick ") != ticks || count(w, " late") != 1 {
		t.Errorf("it did not catch up once and then end:\n%s", w.TG.Transcript())
	}
	seen := map[string]bool{}
	for _, text := range w.TG.Texts() {
		if text = strings.TrimSuffix(text, " late"); seen[text] {
			t.Errorf("%q came twice", text)
		}
		seen[text] = true
	}
}

func TestAScheduledRunReportsUnlessPaused(t *testing.T) {
	w := world(t).WithFakeAgent().Start()
	w.TG.Send("PAUSE")
	w.TG.WaitMessage("Paused")
	w.Lua(`
		bridge.schedule.cron { name = "beat", at = "@every 1s", always = true, run = function() bridge.send("beat") end }
		bridge.schedule.cron { name = "report", at = "@every 1s", run = function()
			bridge.send("began")
			bridge.send(assert(bridge.agent.run { prompt = "the day", quiet = true }).text)
		end }`)
	w.TG.WaitMessage("beat")
	w.TG.WaitMessage("beat")
	if strings.Contains(strings.Join(w.TG.Texts(), " "), "began") {
		t.Error("it ran during the pause")
	}
	w.TG.Send("RESUME")
	w.TG.WaitMessage("echo: the day")
}

// The handler is killed after its timers are stored, and one of them has fired.
func TestHandlingAMessageAgainDoublesNoTimer(t *testing.T) {
	w := world(t).Lua(`
		bridge.schedule.handler { name = "say", run = function(due) bridge.send(due.data.text) end }
		bridge.command { name = "set", run = function(msg)
			bridge.schedule.timer { handler = "say", after = 0, data = { text = "fired" } }
			bridge.schedule.timer { handler = "say", after = "1h" }
			if not bridge.fs.read("go on") then bridge.time.sleep("1h") end
			msg:reply("finished")
		end }`).Start()
	w.TG.Send("/set")
	w.TG.WaitMessage("fired")
	w.Eventually("the message to count as sent", func() (sent bool) {
		w.Query("SELECT count(*) = 0 FROM outbox WHERE finished IS NULL", &sent)
		return sent
	})
	w.Kill().Write("workspace/go on", "yes")
	w.Start().TG.WaitMessage("finished")
	w.Eventually("one timer to be left", func() (one bool) {
		w.Query("SELECT count(*) = 1 FROM timers", &one)
		return one
	})
	if n := count(w, "fired"); n != 1 {
		t.Errorf("it fired %d times", n)
	}
}

func TestABadDeclarationIsRefusedAtItsLine(t *testing.T) {
	w := world(t)
	for i, c := range []struct{ source, want string }{
		{`bridge.schedule.cron { name = "a", at = "nightly", run = print }`, "five cron fields"},
		{`bridge.schedule.cron { name = "a", when = "@daily", run = print }`, "unknown field when"},
		{`bridge.helpers.keep { name = "A B", args = { "x" } }`, "lower-case letters"},
	} {
		w.Write("lua/init.lua", strings.Repeat("\n", i)+c.source)
		w.Contains(w.Start().TG.WaitMessage(c.want).Text, fmt.Sprint("init.lua:", i+1))
		w.Stop()
	}
}
