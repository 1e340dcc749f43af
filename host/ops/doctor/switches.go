package doctor

import (
	"context"
	"strings"

	"bridge/host/agent"
	"bridge/host/agent/trial"
)

// switches tries out an agent that is newer than the tested one. The daemon goes by the same verdict.
func (e *exam) switches(ctx context.Context, title string, subject trial.Subject, version string) []Finding {
	if subject.Compare(version) <= 0 {
		return nil
	}
	spec := agent.Spec{Env: e.env, Home: e.Home}
	spec.Sandbox, _ = agent.FindSandbox(e.Config) // the check of the sandbox says why there is none
	advice := "upgrade the bridge, or go back with `" + subject.GoBack + "`"
	const asks = "so all its commands ask"
	found := good("switches", "%s is newer than the tested %s, and has kept to its limits in a trial", title, subject.Tested)
	switch v := subject.Judge(ctx, version, spec); {
	case v.Refusal() != nil:
		found = failure("switches", title+" is not started, since even when told to ask "+strings.Join(v.Unsafe, "; "), advice)
	case len(v.Broken) > 0:
		found = warning("switches", title+": in a trial "+strings.Join(v.Broken, "; ")+"; "+asks, advice)
	case v.Careful():
		found = warning("switches", title+": "+v.Unclear+"; "+asks, "run `bridge doctor` again; if this stays, "+advice)
	}
	return []Finding{found}
}

// otherAgents checks those besides Claude Code that are installed.
func (e *exam) otherAgents(ctx context.Context, engines []agent.Engine) (found []Finding) {
	for _, engine := range engines {
		about := engine.About()
		tried, ok := engine.(trial.Engine)
		if !ok || !about.Installed {
			continue
		}
		subject, _ := tried.Subject(e.env) // it is installed
		version, err := subject.Version(ctx, e.env)
		switch {
		case err != nil:
			found = append(found, warning("agent", err.Error()+"; so all its commands ask", "run `"+subject.GoBack+"`"))
		case subject.Compare(version) < 0:
			found = append(found, warning("agent", about.Title+" "+version+" is older than the tested "+subject.Tested, "run `"+about.Install+"`"))
		default:
			found = append(found, good("agent", "%s is installed, as version %s; only a run can show that it is logged in", about.Title, version))
			found = append(found, e.switches(ctx, about.Title, subject, version)...)
		}
	}
	return found
}
