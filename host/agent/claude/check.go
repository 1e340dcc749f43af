package claude

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/sys/proc"
)

// Version returns the version of Claude Code, such as "2.1.358".
func Version(ctx context.Context, executable string, env []string) (string, error) {
	out, err := query(ctx, executable, env, "--version")
	if err != nil {
		return "", err
	}
	words := strings.Fields(out.Stdout)
	if out.Code != 0 || len(words) == 0 {
		return "", fmt.Errorf("`claude --version` gave no version (exit %d): %s", out.Code, strings.TrimSpace(out.Stderr))
	}
	return words[0], nil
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
