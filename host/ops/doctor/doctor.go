// Package doctor checks what the bridge needs, and says for each failure what to do. It asks Telegram only questions
// that take no message, and starts no daemon.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"bridge/host/config"
	"bridge/host/ops/service"
	"bridge/host/script/loader"
)

// The states of a finding.
const (
	OK   = "ok"
	Skip = "skip" // it does not apply, or another failure is in the way
	Warn = "warn" // the bot works, but something is missing or will go wrong
	Fail = "fail"
)

// Finding is one result of a check. It holds no secret.
type Finding struct {
	Check  string `json:"check"`
	State  string `json:"state"`
	Detail string `json:"detail"`
	Advice string `json:"advice,omitempty"` // always set for a warning or a failure
}

func good(check, format string, args ...any) Finding {
	return Finding{Check: check, State: OK, Detail: fmt.Sprintf(format, args...)}
}

func skipped(check, why string) Finding { return Finding{Check: check, State: Skip, Detail: why} }

func warning(check, detail, advice string) Finding { return Finding{check, Warn, detail, advice} }

func failure(check, detail, advice string) Finding { return Finding{check, Fail, detail, advice} }

// exam is what the checks share.
type exam struct {
	*config.Config
	version    string
	service    service.Status
	serviceErr error
	leftBehind []string // see service.LeftBehind
	env        []string // what the daemon's children would get
	loaded     func() (*loader.Generation, error)
}

// Examine runs every check at once, and returns the findings in a fixed order. version is this program's.
func Examine(ctx context.Context, version string) []Finding {
	cfg, err := config.Load()
	if err != nil {
		return tidy([]Finding{failure("settings", err.Error(), "correct that, then run `bridge doctor` again for the other checks")}, config.Redact)
	}
	e := &exam{Config: cfg, version: version, env: cfg.ProbeEnv()}
	e.loaded = sync.OnceValues(func() (*loader.Generation, error) { return e.loadScripts(ctx) })
	var s *service.Service
	loaded, _ := e.loaded() // the check of the scripts says why not
	if s, e.serviceErr = service.New(serviceOptions(cfg, loaded)); e.serviceErr == nil {
		e.service = s.Status(ctx)
	}
	if e.service.Path != "" {
		e.env, e.leftBehind = slices.Concat(e.env, s.Variables(), []string{"PATH=" + e.service.Path}), s.LeftBehind()
	}
	checks := []func(context.Context) []Finding{
		e.telegram, e.owner, e.daemon, e.agent, e.hooks, e.scripts, e.programs, e.folders, e.permissions, e.installation,
		e.misplaced, e.database,
	}
	if cfg.Joined {
		checks = slices.Replace(checks, 0, 2, func(context.Context) []Finding { return []Finding{skipped("telegram", "this computer serves a hub")} })
	}
	results := make([][]Finding, len(checks))
	var running sync.WaitGroup
	for i, check := range checks {
		running.Go(func() { results[i] = check(ctx) })
	}
	running.Wait()
	return tidy(slices.Concat(results...), cfg.Redact)
}

// tidy puts each detail on one line, free of secrets.
func tidy(findings []Finding, redact func(string) string) []Finding {
	for i, f := range findings {
		findings[i].Detail = strings.ReplaceAll(strings.TrimSpace(redact(f.Detail)), "\n", "; ")
		findings[i].Advice = redact(f.Advice)
	}
	return findings
}
