package claude

import (
	"testing"

	"bridge/host/agent/toolkit"
)

func TestAResumeCommandKeepsItsPathAsText(t *testing.T) {
	for _, c := range []struct{ goos, dir, session, want string }{
		{"linux", `/a b/it's $(x)`, "0f-1a", `cd '/a b/it'\''s $(x)' && claude --resume 0f-1a`},
		{"darwin", "/a", "0; x 0", `cd '/a' && claude --resume '0; x 0'`},
		{"windows", `C:\[a]\it's ’$(x)‘`, "0f-1a", `Set-Location -LiteralPath 'C:\[a]\it''s ’’$(x)‘‘'; if ($?) { claude --resume 0f-1a }`},
	} {
		if got := resume(c.goos, c.dir, c.session); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func resume(goos, dir, session string) string {
	return toolkit.ResumeCommand(goos, dir, "claude --resume", session)
}
