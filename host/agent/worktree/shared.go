package worktree

import (
	"context"
	"maps"

	"bridge/host/sys/fault"
	"bridge/host/sys/proc"
)

// Git is this package's way of running git, for those that show or land a branch. It starts no program that the
// repository names, and uses no network, unless the caller says so.
type Git struct{ *git }

// OpenGit returns a Git that runs in dir. Of the GIT_ variables, those in environ are dropped and vars are set.
func OpenGit(ctx context.Context, environ []string, dir string, vars ...string) (Git, error) {
	g, err := newGitIn(ctx, environ, dir, vars...)
	return Git{g}, err
}

// Dir is the folder that commands run in.
func (g Git) Dir() string { return g.dir }

// Config is what the configuration files say, by key as git lists it.
func (g Git) Config() map[string]string { return g.config }

// Enabled reports whether the configuration files have a key as true.
func (g Git) Enabled(key string) bool { return g.enabled(key) }

// With returns a Git in which some settings outrank all others, and some variables are added.
func (g Git) With(settings map[string]string, vars ...string) Git {
	other := *g.git
	other.overrides, other.env = maps.Clone(g.overrides), append(g.env[:len(g.env):len(g.env)], vars...)
	maps.Copy(other.overrides, settings)
	return Git{&other}
}

// Run runs git and returns its output less the last newline. An exit code other than 0 is an error.
func (g Git) Run(ctx context.Context, args ...string) (string, error) { return g.run(ctx, args...) }

// Ask is Run for a command whose exit code 1 means "no" or "none".
func (g Git) Ask(ctx context.Context, args ...string) (out string, yes bool, err error) {
	return g.ask(ctx, args...)
}

// List runs a command that has -z among its arguments, and returns the records that it prints.
func (g Git) List(ctx context.Context, args ...string) ([]string, error) {
	out, _, err := g.ask(ctx, args...)
	return records(out), err
}

// Feed is List for a command that reads records too. It does nothing if there are none.
func (g Git) Feed(ctx context.Context, items []string, args ...string) ([]string, error) {
	out, err := g.feedList(ctx, items, args...)
	return records(out), err
}

// Object returns the id that rev names, or "" if there is none.
func (g Git) Object(ctx context.Context, rev string) (string, error) { return g.object(ctx, rev) }

// Exec runs any program in g's folder and environment, to which spec's variables are added.
func (g Git) Exec(ctx context.Context, spec proc.Spec) (proc.Result, error) { return g.exec(ctx, spec) }

// IsLFS reports whether a filter's command is one of those that git-lfs installs.
func IsLFS(command string) bool { return isLFS(command) }

// Locked calls do while no build on the repository is being set up or wrapped up.
func (w Worktree) Locked(ctx context.Context, do func() error) error {
	return w.locked(ctx, func(*git, string) error { return do() })
}

// CheckAt returns an error unless the branch is at commit.
func (w Worktree) CheckAt(ctx context.Context, g Git, commit string) error {
	switch tip, err := g.object(ctx, w.ref()); {
	case err != nil:
		return err
	case tip == "":
		return w.noBranch()
	case tip != commit:
		return fault.New(CodeMoved, "%s has moved on to %.7s: look at it again", w.Branch, tip)
	}
	return nil
}
