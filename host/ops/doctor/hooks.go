package doctor

import (
	"context"
	"strings"

	"bridge/host/agent/claude/install"
	"bridge/host/agent/claude/transcripts"
	"bridge/host/sys/proc"
)

func (e *exam) hooks(context.Context) []Finding {
	dir, err := transcripts.ConfigDir(func(name string) string { return proc.Getenv(e.env, name) })
	if err != nil {
		return []Finding{skipped("hooks", err.Error())}
	}
	switch missing, installed, err := install.Missing(dir); {
	case err != nil:
		return []Finding{skipped("hooks", "the agent's settings cannot be read")}
	case !installed:
		return []Finding{skipped("hooks", "not installed; with `bridge hooks install` your terminals reach you when you are away")}
	case len(missing) > 0:
		return []Finding{warning("hooks", "this version also has a hook for "+strings.Join(missing, " and "),
			"run `bridge hooks install` again, so that a terminal is told what you did from your phone")}
	}
	return []Finding{good("hooks", "installed in %s", install.SettingsPath(dir))}
}
