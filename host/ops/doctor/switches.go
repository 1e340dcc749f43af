package doctor

import (
	"context"
	"strings"

	"bridge/host/agent"
	"bridge/host/agent/claude"
	"bridge/host/sys/sandbox"
)

// switches tries out a Claude Code that is newer than the tested one. The daemon goes by the same verdict.
func (e *exam) switches(ctx context.Context, version string) Finding {
	spec := agent.Spec{Env: e.env, Home: e.Home}
	if !e.NoSandbox && sandbox.Probe(e.env) == nil {
		spec.Sandbox = &agent.Sandbox{}
	}
	const advice = "upgrade the bridge, or go back with `claude install " + claude.Tested + "`"
	const asks = "so it has no sandbox, and its commands ask"
	switch v := claude.Judge(ctx, e.Claude, version, spec); {
	case v.Refusal() != nil:
		return failure("switches", "it is not started, since even when told to ask "+strings.Join(v.Unsafe, "; "), advice)
	case len(v.Broken) > 0:
		return warning("switches", "in a trial "+strings.Join(v.Broken, "; ")+"; "+asks, advice)
	case v.Careful():
		return warning("switches", v.Unclear+"; "+asks, "run `bridge doctor` again; if this stays, "+advice)
	}
	return good("switches", "it is newer than the tested %s, and has kept to its limits in a trial", claude.Tested)
}
