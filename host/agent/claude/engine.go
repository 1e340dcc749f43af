// Package claude is the engine for Claude Code, which it drives over stream-json.
//
// Claude Code loads no settings but ours. They deny it the protected files and make it ask before every shell
// command and every use of the web; this package then allows, refuses or passes on each request.
package claude

import (
	"context"
	"net/url"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"bridge/host/agent"
	"bridge/host/agent/claude/transcripts"
	"bridge/host/agent/usage"
)

// Engine implements agent.Engine.
type Engine struct {
	Executable string   // a path, or a name on the PATH of a session's environment; empty means "claude"
	Env        []string // says where the owner's settings and transcripts are
}

// Name implements agent.Engine.
func (Engine) Name() string { return "Claude Code" }

// Start implements agent.Engine.
func (e Engine) Start(spec agent.Spec) (agent.Session, error) { return start(e.Executable, spec) }

// Denies implements agent.Engine.
func (e Engine) Denies(spec agent.Spec, target string) (bool, error) {
	spec.Env = e.Env
	limits, err := readLimits(spec)
	if link, _ := url.Parse(target); link != nil && link.Host != "" && link.Scheme != "" {
		return slices.ContainsFunc(limits.deny.rules, func(rule string) bool {
			domain, ok := strings.CutPrefix(strings.TrimSuffix(rule, ")"), toolFetch+"(domain:")
			match, _ := path.Match(strings.ToLower(domain), strings.ToLower(strings.TrimSuffix(link.Hostname(), ".")))
			return ok && match
		}), err
	}
	return limits.deny.covers(toolRead, target), err
}

// Count implements agent.Engine.
func (e Engine) Count(ctx context.Context, opts usage.Options) (_ *usage.Report, err error) {
	if opts.ConfigDirs, err = transcripts.ConfigDirs(getenv(e.Env)); err != nil {
		return nil, err
	}
	return transcripts.Scan(ctx, opts)
}

// Resumable implements agent.Engine.
func (e Engine) Resumable(dir string, limit int) ([]agent.Resumable, error) {
	return transcripts.Sessions(configDir(e.Env), dir, limit)
}

// ResumeCommand implements agent.Engine.
func (Engine) ResumeCommand(dir, session string) string {
	return resumeCommand(runtime.GOOS, dir, session)
}

// Extensions implements agent.Engine.
func (e Engine) Extensions() (paths []string) {
	for name := range strings.FieldsSeq("CLAUDE.md rules skills commands agents plugins hooks") {
		paths = append(paths, filepath.Join(configDir(e.Env), name))
	}
	return paths
}
