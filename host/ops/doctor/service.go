package doctor

import (
	"context"
	"os"
	"runtime"
	"slices"
	"strings"

	"bridge/host/config"
)

func (e *exam) installation(context.Context) (found []Finding) {
	s := e.service
	switch {
	case e.serviceErr != nil:
		return []Finding{warning("service", e.serviceErr.Error(), "set that variable, or have another supervisor start `bridge run`")}
	case !s.Installed:
		return []Finding{warning("service", "not installed, so the bot does not come back after a crash or a restart", "run `bridge service install`")}
	case s.Running:
		found = append(found, good("service", "%s runs it as process %d", s.Manager, s.PID))
	case len(s.Problems) > 0 && s.Problems[0].Code != "no_linger":
	case s.Stopped:
		found = append(found, warning("service", "stopped until the next logon", e.howToStart()))
	default:
		found = append(found, failure("service", "installed, but not running", e.howToStart()))
	}
	for _, problem := range s.Problems {
		f := failure("service", problem.Detail, problem.Advice)
		if slices.Contains([]string{"no_linger", "outdated", "other_home"}, problem.Code) {
			f.State = Warn
		}
		found = append(found, f)
	}
	return append(found, LeftBehind(e.Config)...)
}

// LeftBehind warns of variables that matter to the bridge or its agent, and that a service may not get from this shell.
func LeftBehind(cfg *config.Config) (found []Finding) {
	if keys := cfg.Unsaved(); len(keys) > 0 {
		found = append(found, warning("service", "the service does not take these from your shell: "+strings.Join(keys, ", "),
			"put them in "+cfg.Env+", then run `bridge service install` again"))
	}
	keys := slices.DeleteFunc(append(config.AgentCredentials(), "ANTHROPIC_BASE_URL"), func(key string) bool { return os.Getenv(key) == "" })
	// A Windows task gets the user's variables, which is where these usually are.
	if len(keys) > 0 && runtime.GOOS != "windows" {
		found = append(found, warning("service", "the service's agent does not take these from your shell: "+strings.Join(keys, ", "),
			"log in with `claude`, or put them under \"env\" in Claude Code's settings.json"))
	}
	return found
}
