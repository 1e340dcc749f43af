package scripting_test

import (
	"testing"

	"bridge/tests/harness"
)

func TestAnEndlessLoopOfTimersEndsAtAThousand(t *testing.T) {
	w := looping(t, `while true do pcall(bridge.schedule.add, { handler = "reminder", after = "1h" }) end`)
	w.TG.Send("/loop")
	w.TG.WaitMessage("more than 1000 times")
	w.Settle()
	var timers int
	if w.Query("SELECT count(*) FROM timers", &timers); timers > 1000 {
		t.Errorf("%d timers are set", timers)
	}
	w.TG.WaitAfter(w.TG.Send("PAUSE"), "Paused")
}

func TestAUsersHelpersMayHaveEverydayNames(t *testing.T) {
	t.Parallel()
	w := harness.New(t)
	w.Write("lua/setup.lua", `return { city = "Paris" }`)
	w.Write("lua/usage.lua", `return { line = "/where" }`)
	w.Lua(`local setup, usage = require("setup"), require("usage")
		bridge.command { name = "where", run = function(msg) msg:reply(usage.line .. " " .. setup.city) end }`)
	if check := w.CLI("lua", "check"); check.Code != 0 {
		t.Errorf("the check gave %+v", check)
	}
	w.Start().TG.WaitAfter(w.TG.Send("/where"), "/where Paris")
	w.TG.WaitAfter(w.TG.Send("/usage"), "7 days")
	w.TG.WaitAfter(w.TG.Send("/status"), "Alive")
}
