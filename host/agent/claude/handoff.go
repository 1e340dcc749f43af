package claude

import (
	"fmt"
	"strings"
)

// resumeCommand returns the line that goes on with a session in a terminal: for PowerShell if goos is windows, and
// for sh elsewhere.
func resumeCommand(goos, dir, session string) string {
	if goos == "windows" {
		// PowerShell takes each of the curly single quotes for a plain one.
		quote := strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛").Replace
		return fmt.Sprintf("Set-Location -LiteralPath '%s'; if ($?) { claude --resume %s }", quote(dir), word(session, quote))
	}
	quote := strings.NewReplacer("'", `'\''`).Replace
	return fmt.Sprintf("cd '%s' && claude --resume %s", quote(dir), word(session, quote))
}

// word leaves a session's id bare when it has the usual form.
func word(session string, quote func(string) string) string {
	if strings.Trim(session, "0123456789abcdef-") == "" {
		return session
	}
	return "'" + quote(session) + "'"
}
