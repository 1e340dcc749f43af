package worktree

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"bridge/host/sys/fault"
	"bridge/host/sys/files"
)

// gitAt returns a git for the repository whose top is dir. It never falls back on one further up.
func gitAt(ctx context.Context, dir string) (*git, error) {
	return newGit(ctx, dir, "GIT_DIR="+filepath.Join(dir, ".git"), "GIT_WORK_TREE="+dir)
}

func (g *git) isSubmodule(ctx context.Context, path string) (bool, error) {
	_, yes, err := g.ask(ctx, "config", "--file", ".gitmodules", "--fixed-value", "--get-regexp", `^submodule\..*\.path$`, path)
	return yes, err
}

// fillSubmodules checks out g's submodules from their copies in checkout. One stays empty if that cannot be done,
// as when the copy lacks the commit.
func (g *git) fillSubmodules(ctx context.Context, checkout string) error {
	if absent(filepath.Join(g.dir, ".gitmodules")) {
		return nil
	}
	links, _, err := g.index(ctx)
	for _, link := range links {
		from, to := filepath.Join(checkout, link), filepath.Join(g.dir, link)
		if declared, _ := g.isSubmodule(ctx, link); !declared || !files.IsDir(to) || files.RealPath(to) != to {
			continue
		}
		commit, err := g.object(ctx, ":0:"+link)
		if err != nil {
			return err
		}
		if fillSubmodule(ctx, from, to, commit) != nil {
			if err := errors.Join(ctx.Err(), removeAll(to), os.Mkdir(to, 0o755)); err != nil {
				return err
			}
		}
	}
	return err
}

// fillSubmodule makes a repository of its own at to, which borrows the objects of the one at from.
func fillSubmodule(ctx context.Context, from, to, commit string) error {
	source, err := gitAt(ctx, from)
	if err != nil {
		return err
	}
	cloner, err := newGit(ctx, to, "GIT_ALLOW_PROTOCOL=file")
	if err != nil {
		return err
	}
	if _, err := cloner.run(ctx, "clone", "--quiet", "--shared", "--no-checkout", "--template=", "--origin=origin", "--", from, "."); err != nil {
		return err
	}
	g, err := gitAt(ctx, to)
	if err != nil {
		return err
	}
	for _, args := range [][]string{
		{"update-ref", "--no-deref", "HEAD", commit},
		{"update-ref", "refs/remotes/checkout/pinned", commit}, // tells checkSubmodule that it exists elsewhere
		{"reflog", "expire", "--expire=all", "--all"},
		{"config", "--", "remote.origin.url", cmp.Or(source.config["remote.origin.url"], from)},
		{"read-tree", "--reset", "-u", "HEAD"},
	} {
		if _, err := g.run(ctx, args...); err != nil {
			return err
		}
	}
	return g.fillSubmodules(ctx, from)
}

// checkSubmodule returns what git ignores in the submodule at dir, or an error if removing the rest could lose
// anything: its repository goes with the worktree.
func checkSubmodule(ctx context.Context, dir string) (ignored []string, err error) {
	hasWork := fault.New(CodeSubmodule, "the submodule %s may hold work that exists nowhere else: save it by hand", dir)
	g, err := gitAt(ctx, dir)
	if err != nil || g.unhide(ctx) != nil {
		return nil, hasWork
	}
	for _, args := range [][]string{
		{"ls-files", "--modified", "--others", "--exclude-standard"},
		{"diff-index", "--cached", "--name-only", "HEAD", "--"},
		{"rev-list", "-1", "--exclude=refs/tags/*", "--all", "--reflog", "--not", "--remotes"},
	} {
		if out, err := g.run(ctx, args...); err != nil || out != "" {
			return nil, hasWork
		}
	}
	if ignored, err = g.untracked(ctx); err != nil {
		return nil, err
	}
	links, _, err := g.index(ctx)
	for _, link := range links {
		if entries, _ := os.ReadDir(filepath.Join(dir, link)); len(entries) > 0 {
			inner, innerErr := checkSubmodule(ctx, filepath.Join(dir, link))
			ignored, err = append(ignored, inner...), errors.Join(err, innerErr)
		}
	}
	return ignored, err
}
