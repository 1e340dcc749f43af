package worktree

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bridge/host/sys/files"
	"bridge/host/sys/secret"
)

// includeFile names, as .gitignore would, the ignored files that every worktree needs.
const includeFile = ".worktreeinclude"

// dependencies are the places where package managers put what they install in a project.
var dependencies = strings.Fields(`node_modules bower_components .yarn .yarn/cache .yarn/unplugged .yarn/install-state.gz .pnp.cjs
	.pnp.loader.mjs .venv venv __pypackages__ vendor vendor/bundle deps Pods .dart_tool elm-stuff`)

// Supplied says what a worktree has of the checkout's files that git does not hold.
type Supplied struct {
	Secrets  []string `json:"secrets,omitempty" doc:"The secret files that were named, which its commands may read."`
	Withheld []string `json:"withheld,omitempty" doc:"The first 200 of the checkout's ignored secret files that nothing names, the nearest first."`
	Problem  string   `json:"problem,omitempty" doc:"Why something could not be copied."`
}

// Supply copies from the checkout what the project needs to run: its ignored dependency folders, the ignored files that
// its .worktreeinclude names, and all that patterns name, in the syntax of .gitignore. "!NAME" leaves a dependency
// folder out. Nothing in the worktree is replaced, and no copy is ever committed. No process may be at work there.
func (w Worktree) Supply(ctx context.Context, patterns []string) (s Supplied, err error) {
	if err := w.Check(ctx); err != nil {
		return s, err
	}
	wanted, err := w.choose(ctx, patterns, &s)
	if err != nil {
		return s, err
	}
	ledger, err := w.ledger()
	wanted = slices.DeleteFunc(wanted, func(name string) bool {
		to, ok := inside(w.Dir, name)
		return !ok || !absent(to)
	})
	if err != nil || len(wanted) == 0 {
		return s, err
	}
	for _, name := range wanted {
		if !isSecret(w.Repo, name) {
			ledger.Paths[name] = time.Now()
			continue
		}
		ledger.Secrets = append(ledger.Secrets, name)
		if size, sum := digest(files.RealPath(filepath.Join(w.Repo, name))); size > 0 {
			ledger.Digests[sum] = size
		}
	}
	if err := ledger.save(); err != nil { // first, so that no crash leaves a copy that passes for work
		return s, err
	}
	if failed := w.copyAll(ctx, wanted); failed != nil {
		s.Problem = fmt.Sprintf("%.1000s", failed)
	}
	return s, ctx.Err()
}

// choose lists what to copy, and notes the secret files in s.
func (w Worktree) choose(ctx context.Context, patterns []string, s *Supplied) (wanted []string, err error) {
	g, err := newGit(ctx, w.Repo, "GIT_CEILING_DIRECTORIES="+filepath.Dir(w.Repo))
	if err != nil {
		return nil, err
	}
	ignored, err := g.ignored(ctx)
	if err != nil {
		return nil, err
	}
	chosen := map[string]bool{}
	take := func(name string) bool {
		_, taken := lookUp(chosen, name)
		if !taken {
			chosen[name], wanted = true, append(wanted, name)
		}
		return !taken
	}
	for _, name := range ignored {
		name = strings.TrimSuffix(name, "/")
		if isDependency(name, patterns) && files.IsDir(filepath.Join(w.Dir, path.Dir(name))) && !secret.Is(name) {
			take(name)
		}
	}
	named, err := g.named(ctx, patterns, ignored)
	for _, name := range named {
		if take(name) && isSecret(w.Repo, name) {
			s.Secrets = append(s.Secrets, name)
		}
	}
	for _, name := range ignored {
		if _, taken := lookUp(chosen, name); !taken && !strings.HasSuffix(name, "/") && secret.Is(name) {
			s.Withheld = append(s.Withheld, name)
		}
	}
	slices.SortStableFunc(s.Withheld, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	s.Withheld = s.Withheld[:min(len(s.Withheld), maxListed)]
	return wanted, err
}

// isSecret judges a file of the checkout at top, whatever the folders above that are called.
func isSecret(top, name string) bool {
	return secret.Is(name) || secret.HoldsToken(filepath.Join(top, name))
}

func isDependency(name string, patterns []string) bool {
	ends := func(end string) bool { return strings.HasSuffix("/"+name, "/"+end) }
	return slices.ContainsFunc(dependencies, ends) && !slices.ContainsFunc(patterns, func(pattern string) bool {
		return strings.HasPrefix(pattern, "!") && ends(strings.Trim(pattern[1:], "/"))
	})
}

// ignored lists what git ignores in g's folder. A folder ends in a slash. One that holds nothing else is listed too,
// just before its content.
func (g *git) ignored(ctx context.Context) ([]string, error) {
	out, err := g.run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	return records(out), err
}

// named lists the files that patterns name, and those of the ignored ones that includeFile does.
func (g *git) named(ctx context.Context, patterns, ignored []string) (names []string, err error) {
	if info, err := os.Lstat(filepath.Join(g.dir, includeFile)); err == nil && info.Mode().IsRegular() {
		out, err := g.run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-from="+includeFile)
		if err != nil {
			return nil, err
		}
		isIgnored := map[string]bool{}
		for _, name := range ignored {
			isIgnored[strings.TrimSuffix(name, "/")] = true
		}
		names = slices.DeleteFunc(records(out), func(name string) bool { _, ok := lookUp(isIgnored, name); return !ok })
	}
	if len(patterns) > 0 {
		args := []string{"ls-files", "-z", "-t", "--cached", "--others", "--ignored"}
		for _, pattern := range patterns {
			if strings.HasPrefix(pattern, "./") {
				pattern = pattern[1:]
			}
			args = append(args, "--exclude="+pattern)
		}
		var out string
		out, err = g.run(ctx, args...)
		for _, record := range records(out) {
			// A tracked file comes from the branch or not at all. A secret one is listed so that commands may read it.
			if tag, name, _ := strings.Cut(record, " "); tag == "?" || isSecret(g.dir, name) {
				names = append(names, name)
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "/") }), err // those are repositories
}

// Exactly returns the pattern that names one path and no other.
func Exactly(name string) string {
	return "/" + strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `).Replace(name)
}

// lookUp returns what paths has for name, or for the nearest folder above it.
func lookUp[T any](paths map[string]T, name string) (value T, ok bool) {
	for name = path.Clean(name); name != "." && name != "/" && !ok; name = path.Dir(name) {
		value, ok = paths[name]
	}
	return value, ok
}

// inside returns where name lies in top, and false if the way there has a link, which an agent may have put there.
func inside(top, name string) (string, bool) {
	file := filepath.Join(top, name)
	return file, filepath.IsLocal(name) && files.RealPath(filepath.Dir(file)) == filepath.Dir(file)
}

// SetUp calls run, which carries out a command that prepares the worktree, unless that has succeeded already and its
// files are still there. The files that it makes are treated as Supply's, and its changes to others are undone.
func (w Worktree) SetUp(ctx context.Context, command string, run func() (ok bool)) error {
	ledger, err := w.ledger()
	if err != nil || ledger.Setup == command {
		return err
	}
	before, err := w.Tree(ctx)
	had, again := w.extras(ctx)
	if err = errors.Join(err, again); err != nil {
		return err
	} else if err := w.Protect(before); err != nil {
		return err
	}
	ours := ledger.untouched(w.Dir)
	if ledger.Setup = ""; run() {
		ledger.Setup = command
	}
	ctx = context.WithoutCancel(ctx)
	has, err := w.extras(ctx)
	for name := range has {
		if _, old := lookUp(had, name); !old {
			ours = append(ours, name)
		}
	}
	for _, name := range ours {
		ledger.Paths[name] = time.Now()
	}
	return errors.Join(err, ledger.save(), w.Restore(ctx))
}

// SetupSecrets lists the files with a secret's name that the setup has made, such as a .env from its sample.
func (w Worktree) SetupSecrets() []string {
	l, _ := w.ledger() // without it they stay hidden
	return slices.DeleteFunc(slices.Collect(maps.Keys(l.Paths)), func(name string) bool { return !secret.Is(name) })
}

// extras returns the worktree's untracked files, and the folders that git ignores by their own names.
func (w Worktree) extras(ctx context.Context) (map[string]bool, error) {
	g, err := w.workGit(ctx, w.admin())
	if err != nil {
		return nil, err
	}
	ignored, err := g.ignored(ctx)
	others, again := g.run(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	all := map[string]bool{}
	for _, name := range append(ignored, records(others)...) {
		all[path.Clean(name)] = true
		delete(all, path.Dir(path.Clean(name)))
	}
	return all, errors.Join(err, again)
}
