package scripting_test

import (
	"strings"
	"testing"

	"bridge/host/script/api"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

// looping is a bridge whose /loop runs body, with the message as msg.
func looping(t *testing.T, body string) *harness.World {
	t.Parallel()
	return harness.New(t).Lua(`bridge.command { name = "loop", run = function(msg) ` + body + ` end }`).Start()
}

func steps(w *harness.World) int {
	return strings.Count(strings.Join(w.TG.Texts(), "\n")+"\n", "step\n")
}

func TestAnEndlessLoopOfRepliesIsEndedAndWhatItQueuedDropped(t *testing.T) {
	w := looping(t, `local i = 1 while i <= 10 do pcall(msg.reply, msg, "step") end`)
	release := w.TG.Fail("sendMessage", faketg.Hang().Times(1))
	w.TG.Send("/loop")
	w.Eventually("the handler to end", func() bool {
		var failed int
		w.Query("SELECT count(*) FROM inbox WHERE error != ''", &failed)
		return failed == 1
	})
	release()
	w.TG.WaitMessage("bridge.chat.send more than 1000 times")
	w.Settle()
	w.Kill().Start().Settle()
	if sent := steps(w); sent > 1 {
		t.Errorf("%d of its messages were sent", sent)
	}
}

func TestAnEndlessLoopOfHostCallsIsEnded(t *testing.T) {
	for name, loop := range map[string][2]string{
		"reads":  {`while not bridge.store.get("x") do end`, "bridge.store.get more than"},
		"notes":  {`while true do bridge.notes.save({ text = "" }) end`, "bridge.notes.save more than"},
		"runs":   {`while true do bridge.agent.turn({ prompt = "again" }) end`, "bridge.agent.turn more than"},
		"search": {`local s = ("x"):rep(1e6) while true do bridge.text.contains(s, "y") end`, "ran too long"},
	} {
		t.Run(name, func(t *testing.T) {
			w := looping(t, loop[0])
			w.TG.Send("/loop")
			w.Contains(w.TG.WaitMessage(loop[1]).Text, "init.lua:1")
		})
	}
}

func TestAStopOrAPauseEndsAHandlerThatWaitsForEver(t *testing.T) {
	for word, reply := range map[string]string{"/stop": "Stopped the script", "stop": "Stopped the script", "PAUSE": "Paused"} {
		t.Run(word, func(t *testing.T) {
			w := looping(t, `msg:reply("begun") while true do pcall(bridge.time.sleep, "1h") end`)
			w.TG.Send("/loop")
			w.TG.WaitMessage("begun")
			w.TG.Send(word)
			w.Settle()
			w.Contains(strings.Join(w.TG.Texts(), "\n"), reply, "stopped before it finished")
		})
	}
}

func TestAStopOrAPauseDropsAFloodButNoLongAnswer(t *testing.T) {
	for _, word := range []string{"/stop", "PAUSE"} {
		t.Run(word, func(t *testing.T) {
			w := looping(t, `if msg.args == "long" then return msg:reply(("word "):rep(25000) .. "the end") end
				for _ = 1, 500 do msg:reply("step") end`)
			release := w.TG.Fail("sendMessage", faketg.Hang().Times(1))
			w.TG.Send("/loop long")
			w.TG.Send("/loop")
			w.WaitStatus("all to wait", func(s api.Status) bool { return s.Unsent > 500 })
			w.TG.Send(word)
			w.WaitStatus("the flood to go", func(s api.Status) bool { return s.Unsent < 500 })
			release()
			w.TG.WaitMessage("the end")
			w.Settle()
			w.Kill().Start().Settle()
			if sent := steps(w); sent != 0 {
				t.Errorf("%d of its messages were sent", sent)
			}
		})
	}
}

func TestAHelperNamedLikeAShippedModuleDoesNotLoad(t *testing.T) {
	t.Parallel()
	w := harness.New(t)
	w.Write("lua/format.lua", `return { money = function(n) return n .. " EUR" end }`)
	check := w.CLI("lua", "check")
	if w.Contains(check.Stdout+check.Stderr, "lua/format.lua", "replaces the shipped module", "Rename"); check.Code == 0 {
		t.Error("the check passed")
	}
	w.Start().TG.WaitMessage("replaces the shipped module")
	w.TG.Send("STATUS")
	w.TG.WaitMessage("Alive")
}
