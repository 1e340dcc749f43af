package scripting_test

import (
	"strings"
	"testing"

	"bridge/tests/harness"
)

func TestCheckNamesAModuleThatOnlyAHandlerRequires(t *testing.T) {
	t.Parallel()
	w := harness.New(t).Lua(`bridge.command { name = "old", run = function(msg)
		msg:reply(require("format").plain(require("sessions_text").of(msg)))
	end }`)
	if got := w.CLI("lua", "check"); got.Code == 0 || strings.Count(got.Stdout+got.Stderr, "there is no module") != 1 {
		t.Errorf("it gave %+v", got)
	} else {
		w.Contains(got.Stdout+got.Stderr, "init.lua:2: there is no module sessions_text")
	}
}
