package service

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"bridge/host/sys/proc"
)

// environment is the caller's variables, which also find and configure the manager's programs.
type environment []string

func (e environment) get(name string) string { return proc.Getenv(e, name) }

// output runs one of the manager's programs. A non-zero exit is an error with the program's own words.
func (e environment) output(ctx context.Context, args ...string) (string, error) {
	result, err := proc.Run(ctx, proc.Spec{Args: args, Env: e, Timeout: commandTimeout})
	if err == nil && result.Code != 0 {
		words := strings.TrimSpace(cmp.Or(result.Stderr, result.Stdout))
		err = fmt.Errorf("%s exited with %d: %s", strings.Join(args, " "), result.Code, words)
	}
	return strings.TrimSpace(result.Stdout), err
}

func (e environment) run(ctx context.Context, args ...string) error {
	_, err := e.output(ctx, args...)
	return err
}
