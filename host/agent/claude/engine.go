// Package claude is the engine for Claude Code, which it drives over stream-json.
//
// Claude Code loads no settings but ours. They deny it the protected files and make it ask before every shell
// command and every use of the web; this package then allows, refuses or passes on each request. Commands run in its sandbox.
package claude

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/host/agent/claude/transcripts"
	"bridge/host/agent/toolkit"
	"bridge/host/agent/usage"
	"bridge/host/sys/proc"
)

// Engine implements agent.Engine.
type Engine struct {
	Executable string   // a path, or a name on the PATH of a session's environment; empty means "claude"
	Env        []string // says where the owner's settings and transcripts are
}

// Name implements agent.Engine.
func (Engine) Name() string { return "claude" }

// About implements agent.Engine.
func (e Engine) About() agent.About {
	_, missing := find(e.Executable, e.Env)
	return agent.About{Name: e.Name(), Title: "Claude Code", Installed: missing == nil,
		Install: "npm install -g @anthropic-ai/claude-code", Login: "claude /login", Variable: "BRIDGE_CLAUDE"}
}

// Start implements agent.Engine.
func (e Engine) Start(spec agent.Spec) (agent.Session, error) { return start(e.Executable, spec) }

// Rules implements agent.Engine.
func (e Engine) Rules(spec agent.Spec) (agent.Rules, error) {
	spec.Env = e.Env
	limits, err := readLimits(spec)
	return limits.leave, err
}

// Heard implements agent.Engine.
func (e Engine) Heard(session, id string) bool {
	return slices.ContainsFunc(e.transcriptsOf(session), func(path string) bool {
		transcript, _ := os.ReadFile(path) // what cannot be read cannot be resumed
		return bytes.Contains(transcript, []byte(`uuid":"`+messageID(id)+`"`))
	})
}

// Transcripts implements agent.Engine.
func (Engine) Transcripts() []usage.Source { return nil }

// Count implements agent.Counter.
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
	return toolkit.ResumeCommand(runtime.GOOS, dir, "claude --resume", session)
}

// Extensions implements agent.Engine.
func (e Engine) Extensions() (paths []string) {
	for name := range strings.FieldsSeq("CLAUDE.md rules skills commands agents plugins hooks") {
		paths = append(paths, filepath.Join(configDir(e.Env), name))
	}
	return paths
}

// LoggedIn reports whether Claude Code has a credential. It calls no model, so it cannot tell that one has expired.
func LoggedIn(ctx context.Context, executable string, env []string) (bool, error) {
	out, err := query(ctx, executable, env, "--setting-sources=user", "auth", "status")
	if err != nil {
		return false, err
	}
	state := gjson.Get(out.Stdout, "loggedIn")
	if !state.IsBool() {
		return false, fmt.Errorf("`claude auth status` gave no status (exit %d): %s", out.Code, strings.TrimSpace(out.Stderr))
	}
	return state.Bool(), nil
}

func query(ctx context.Context, executable string, env []string, args ...string) (proc.Result, error) {
	path, err := find(executable, env)
	if err != nil {
		return proc.Result{}, err
	}
	return proc.Run(ctx, proc.Spec{Args: append([]string{path}, args...), Env: environment(env), Timeout: 30 * time.Second})
}
