package doctor

import (
	"context"
	"slices"
	"strings"

	"bridge/host/agent"
	"bridge/host/config"
	"bridge/host/ops/service"
	"bridge/host/script/loader"
	"bridge/host/sys/proc"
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
	if len(e.leftBehind) > 0 {
		found = append(found, warning("service", "the service lacks these, or has other values than this shell: "+strings.Join(e.leftBehind, ", "),
			"run `bridge service install` again from this shell"))
	}
	return append(found, LeftBehind(e.Config)...)
}

// misplaced warns of variables in .env that only count in the environment.
func (e *exam) misplaced(context.Context) []Finding {
	names := proc.Only(e.Keys(), service.Needed(e.env, e.Programs()))
	if names = slices.DeleteFunc(names, func(name string) bool { return proc.Getenv(e.env, name) != "" }); len(names) == 0 {
		return nil
	}
	return []Finding{warning("settings", "these have no effect in .env: "+strings.Join(names, ", "),
		"set them in your shell, and from there run `bridge run` or `bridge service install`")}
}

// LeftBehind warns of the bridge's own settings in this shell, which a service takes only from .env.
func LeftBehind(cfg *config.Config) (found []Finding) {
	if keys := cfg.Unsaved(); len(keys) > 0 {
		found = append(found, warning("service", "the service does not take these from your shell: "+strings.Join(keys, ", "),
			"put them in "+cfg.Env))
	}
	return found
}

// ServiceOptions says which variables the owner's engines need of a shell. Broken scripts declare none.
func ServiceOptions(ctx context.Context, cfg *config.Config) service.Options {
	loaded, _ := (&exam{Config: cfg}).loadScripts(ctx)
	return serviceOptions(cfg, loaded)
}

func serviceOptions(cfg *config.Config, loaded *loader.Generation) service.Options {
	options := service.Options{Home: cfg.Home, Programs: cfg.Programs()}
	if declared := map[string]agent.Declaration{}; loaded != nil && loaded.Setting("engines", &declared) {
		for _, engine := range declared {
			options.Declared = append(options.Declared, engine.Variables...)
		}
	}
	return options
}
