package scripting_test

import (
	"testing"

	"bridge/tests/harness"
)

func TestAnOversizedValueIsRefusedAndTheStoredOneKept(t *testing.T) {
	t.Parallel()
	w := harness.New(t).Lua(`
		bridge.command { name = "big", run = function()
		  bridge.store.set("key", "small")
		  bridge.store.set("key", string.rep("x", 2 ^ 20 + 1))
		end }
		bridge.command { name = "show", run = function(msg) msg:reply("it is " .. bridge.store.get("key")) end }`).Start()
	w.TG.Send("/big")
	w.TG.WaitMessage("1 MB")
	w.TG.Send("/show")
	w.TG.WaitMessage("it is small")
}
