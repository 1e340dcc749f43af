package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bridge/host/sys/fault"
	"bridge/host/sys/proc"
)

const (
	gitTimeout   = 30 * time.Minute
	maxGitOutput = 256 << 20
)

// fixedConfig outranks every configuration file. Signing, diff drivers and gc need no entry: only commands that do
// not use them are run.
var fixedConfig = map[string]string{
	"core.hooksPath":         os.DevNull,
	"core.fsmonitor":         "", // "false" names a program before git 2.35
	"core.safecrlf":          "false",
	"core.ignoreStat":        "false",
	"core.logAllRefUpdates":  "true", // HEAD's log tells where a build has committed
	"core.longpaths":         "true",
	"core.quotePath":         "false",
	"core.fsync":             "committed,reference", // the folder is deleted right after the commit
	"core.fsyncMethod":       "batch",
	"core.packedRefsTimeout": "10000",
	"submodule.recurse":      "false",
	"i18n.commitEncoding":    "UTF-8",
	"i18n.logOutputEncoding": "UTF-8",
}

// git runs commands in one folder and lets them start no program that the repository names.
type git struct {
	dir       string
	env       []string
	overrides map[string]string
	config    map[string]string // what the files say, before overrides
	withheld  map[string]bool   // filters that are switched off although the repository requires them
}

// newGit reads the configuration that applies in dir under the given GIT_ variables, and disarms it.
func newGit(ctx context.Context, dir string, vars ...string) (*git, error) {
	return newGitIn(ctx, os.Environ(), dir, vars...)
}

func newGitIn(ctx context.Context, environ []string, dir string, vars ...string) (*git, error) {
	env := slices.DeleteFunc(slices.Clone(environ), func(v string) bool { return strings.HasPrefix(strings.ToUpper(v), "GIT_") })
	env = append(env, "LC_ALL=C", "GIT_PAGER=cat", "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0",
		"GIT_NO_REPLACE_OBJECTS=1", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "GIT_LFS_SKIP_SMUDGE=1")
	g := &git{
		dir: dir, env: append(env, vars...),
		overrides: maps.Clone(fixedConfig), config: map[string]string{}, withheld: map[string]bool{},
	}
	out, err := g.run(ctx, "config", "--list", "--show-scope", "-z")
	if err != nil {
		return nil, err
	}
	owners, obeyed := map[string]string{}, false
	for fields := records(out); len(fields) >= 2; fields = fields[2:] {
		key, value, hasValue := strings.Cut(fields[1], "\n")
		if !hasValue {
			value = "true"
		}
		if fields[0] == "command" {
			obeyed = true
			continue
		} else if fields[0] != "local" && fields[0] != "worktree" && strings.HasPrefix(key, "filter.lfs.") {
			owners[key] = value
		}
		g.config[key] = value
	}
	if !obeyed {
		return nil, fault.New(CodeGitFailed, "this git is too old to be run safely: install 2.31 or later")
	}
	g.disarm(owners)
	return g, nil
}

// disarm switches off each program that the configuration names, except git-lfs, whose global settings are in owners.
// The owner's other filters go too: an agent's .gitattributes can call them up, and they would start among its files.
func (g *git) disarm(owners map[string]string) {
	var absolute []string // a relative folder on the PATH would lead among those files too
	for _, dir := range filepath.SplitList(proc.Getenv(g.env, "PATH")) {
		if filepath.IsAbs(dir) {
			absolute = append(absolute, dir)
		}
	}
	g.env = append(g.env, "PATH="+strings.Join(absolute, string(filepath.ListSeparator)))
	for key, value := range g.config {
		section, rest, _ := strings.Cut(key, ".")
		dot := strings.LastIndexByte(rest, '.')
		if dot < 0 {
			continue
		}
		name, field := rest[:dot], rest[dot+1:]
		if section == "hook" && field == "command" {
			g.overrides["hook."+name+".enabled"] = "false"
		}
		if (section == "filter" || section == "lfs") && slices.Contains([]string{"clean", "smudge", "process"}, field) &&
			value != owners[key] && !isLFS(value) {
			g.overrides[key] = owners[key]
			if section == "filter" && owners[key] == "" {
				// Git would now refuse even to check such files out. They are refused only if they change.
				required := "filter." + name + ".required"
				g.overrides[required], g.withheld[name] = "false", g.enabled(required)
			}
		}
	}
	for key, fallback := range map[string]string{"user.name": "bridge", "user.email": "bridge@localhost"} {
		g.overrides[key] = cmp.Or(strings.TrimSpace(g.config[key]), fallback)
	}
}

// isLFS reports whether command is one that `git lfs install --local` writes. Without them large files would be
// committed whole.
func isLFS(command string) bool {
	return slices.Contains([]string{"git-lfs clean -- %f", "git-lfs smudge -- %f", "git-lfs filter-process"},
		strings.Replace(command, " --skip", "", 1))
}

func (g *git) enabled(key string) bool {
	return !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(g.config[key]))
}

func (g *git) run(ctx context.Context, args ...string) (string, error) {
	return g.feed(ctx, "", "git", args...)
}

// exec runs a program in g's folder and environment, to which spec's variables are added.
func (g *git) exec(ctx context.Context, spec proc.Spec) (proc.Result, error) {
	// Unlike -c, these variables can carry a filter name with "=" in it.
	env := append(slices.Concat(g.env, spec.Env), fmt.Sprint("GIT_CONFIG_COUNT=", len(g.overrides)))
	for i, key := range slices.Sorted(maps.Keys(g.overrides)) {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, g.overrides[key]))
	}
	spec.Dir, spec.Env, spec.Timeout, spec.MaxOutput = g.dir, env, cmp.Or(spec.Timeout, gitTimeout), maxGitOutput
	return proc.Run(ctx, spec)
}

// feed runs a program with stdin and returns its output less the last newline.
func (g *git) feed(ctx context.Context, stdin, program string, args ...string) (string, error) {
	result, err := g.exec(ctx, proc.Spec{Args: append([]string{program}, args...), Stdin: stdin})
	command := program + " " + args[0]
	switch {
	case err != nil:
		return "", fmt.Errorf("cannot run %s: %w", command, err)
	case result.Truncated:
		return "", fmt.Errorf("%s printed more than %d MB", command, maxGitOutput>>20)
	case result.Code != 0:
		return "", &exitError{command, result.Code, strings.TrimSpace(result.Stderr)}
	}
	return strings.TrimSuffix(result.Stdout, "\n"), nil
}

// exitError is a git command that ran and said no.
type exitError struct {
	command string
	code    int
	stderr  string
}

func (e *exitError) Error() string {
	return fmt.Sprintf("%s exited with %d: %.1000s", e.command, e.code, e.stderr)
}

// ask runs a command whose exit code 1 means "no" or "none".
func (g *git) ask(ctx context.Context, args ...string) (out string, yes bool, err error) {
	out, err = g.run(ctx, args...)
	if exit, ok := errors.AsType[*exitError](err); ok && exit.code == 1 {
		return "", false, nil
	}
	return out, err == nil, err
}

// object returns the id that rev names, or "" if there is none.
func (g *git) object(ctx context.Context, rev string) (string, error) {
	id, _, err := g.ask(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", rev)
	return id, err
}

// records splits the output of a command run with -z.
func records(out string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00")
}

// feedList runs a command that takes -z on a list of items, and does nothing if that is empty.
func (g *git) feedList(ctx context.Context, items []string, args ...string) (string, error) {
	if len(items) == 0 {
		return "", nil
	}
	return g.feed(ctx, strings.Join(items, "\x00")+"\x00", "git", args...)
}
