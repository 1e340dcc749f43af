package worktree

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Result is how a build's worktree ended.
type Result struct {
	Summary
	Removed    bool      `json:"removed" doc:"The branch had no work and is gone."`
	Nested     []string  `json:"nested,omitempty" doc:"Nested repositories whose files were committed without their history."`
	Ignored    []Ignored `json:"ignored,omitempty" doc:"The first 200 names of what git ignores. It is kept for 14 days, and comes back when the branch is next checked out."`
	IgnoredDir string    `json:"ignored_dir,omitempty" at:"folder" doc:"The folder in which that is kept."`
	Stashes    []string  `json:"stashes,omitempty" doc:"The commits of the stashes that it left in the repository."`
	Branches   []string  `json:"branches,omitempty" doc:"Other branches on which it left commits."`
	Kept       string    `json:"kept,omitempty" at:"folder" doc:"The worktree's folder, if it had to stay."`
	Code       string    `json:"code,omitempty" doc:"Why it stayed: filter_required, submodule_work, branch_in_use, no_repository or git_failed."`
	Problem    string    `json:"problem,omitempty" doc:"The cause in full."`
}

// Finish commits what is left with message, removes the worktree, and removes the branch if it has no work. Files
// that git ignores are moved beside it, and so are supplies, except secret ones. In message, {files} stands for the
// changed files. If the folder has to stay, that is no error: the result says where and why.
//
// The build's processes must have ended, and ctx must outlive the build's own. Finish may be repeated at any time.
func (w Worktree) Finish(ctx context.Context, message string) (Result, error) {
	var result Result
	err := w.locked(ctx, func(repo *git, tip string) error {
		var failed, err error
		if failed = w.save(ctx, repo, tip, message, &result); failed == nil {
			if failed = w.clear(); failed == nil {
				failed = w.unmark()
			}
		}
		if tip, err = repo.object(ctx, w.ref()); err == nil && tip != "" {
			result.Summary, err = w.summarise(ctx, repo, tip)
		}
		if result.Ignored = w.listIgnored(); len(result.Ignored) > 0 {
			result.IgnoredDir = w.ignoredDir()
		} else if failed == nil && result.Commits == 0 || absent(filepath.Join(w.ignoredDir(), ownFolder)) {
			_ = removeAll(w.ignoredDir()) // only empty folders and supplies, which expire otherwise
		}
		if failed != nil || err != nil || result.Commits > 0 {
			return errors.Join(failed, err)
		}
		if tip != "" {
			err = repo.deleteBranch(ctx, w.Branch)
		}
		result.Removed = err == nil
		if Code(err) == CodeBranchInUse {
			return nil
		}
		return err
	})
	if err != nil && ctx.Err() == nil && Code(err) != CodeNotOurs && !absent(w.Dir) {
		result.Kept, result.Code, result.Problem = w.Dir, Code(err), err.Error()
		return result, nil
	}
	return result, err
}

// save moves the branch from tip to a commit that holds everything the build did, and notes in result what
// the commit cannot hold.
func (w Worktree) save(ctx context.Context, repo *git, tip, message string, result *Result) error {
	// No process of the build is alive, so its locks are stale.
	_ = os.Remove(filepath.Join(w.GitDir, w.ref()+".lock"))
	_ = os.Remove(filepath.Join(w.admin(), "index.lock"))
	if !absent(w.marker()) {
		return nil
	}
	if w.holdsWork() {
		_ = w.Restore(ctx) // only a crash in a setup or check leaves anything to undo, and the work is saved either way
	}
	supplies, err := w.dropSecrets()
	if err != nil {
		return err
	}
	at, err := w.position(ctx)
	if err != nil {
		return err
	}
	if result.Stashes, err = w.stashes(ctx, repo, at); err != nil {
		return err
	}
	start := cmp.Or(tip, w.Base)
	head := cmp.Or(at.head, start)
	headTree, err := repo.run(ctx, "rev-parse", head+"^{tree}")
	if err != nil {
		return err
	}
	left := snapshot{tree: headTree}
	if w.holdsWork() {
		if left, err = w.snapshot(ctx, at.intact, head); err != nil {
			return err
		}
	}
	clean := left.tree == headTree
	if clean && at.visiting {
		head = start
	}
	next, err := repo.join(ctx, append([]string{start, head}, at.strays...), left.tree, clean, w.complete(ctx, repo, message, headTree, left.tree))
	if err == nil {
		next, err = w.withoutSecrets(ctx, repo, supplies.Secrets, next, message)
	}
	if err == nil && next != start {
		if !at.intact { // a torn record would stop git from listing worktrees
			err = removeAll(w.admin())
		}
		if err = cmp.Or(err, repo.checkFree(ctx, w.Branch, filepath.Base(w.Dir))); err == nil {
			_, err = repo.run(ctx, "update-ref", "--no-deref", w.ref(), next, tip)
		}
	}
	if result.Nested = left.nested; err == nil {
		result.Branches, err = at.otherBranches(ctx, repo, next)
	}
	if err == nil && supplies.Secrets != nil {
		supplies.Secrets = nil
		err = supplies.save()
	}
	if err = cmp.Or(err, left.unsaved); err != nil {
		return err
	}
	return w.keepIgnored(left.ignored)
}

// withoutSecrets returns tip, unless an agent with no sandbox has itself committed a supplied secret. All from that
// commit on then becomes one commit, with tip's files.
func (w Worktree) withoutSecrets(ctx context.Context, repo *git, secrets []string, tip, message string) (string, error) {
	if len(secrets) == 0 {
		return tip, nil
	}
	out, err := repo.run(ctx, append([]string{
		"--literal-pathspecs", "log", "--format=%H", "--no-patch", "--no-show-signature", "--no-follow", "--no-renames", "--diff-filter=A",
		"--full-history", "--topo-order", "--ignore-missing", tip, "--not", w.Base, w.Source(ctx, Git{repo}), "--",
	}, secrets...)...)
	if err != nil || out == "" {
		return tip, err
	}
	before := out[strings.LastIndexByte(out, '\n')+1:] + "^"
	tree, err := repo.object(ctx, tip+"^{tree}")
	if err != nil {
		return "", err
	}
	return repo.join(ctx, []string{before}, tree, false, w.complete(ctx, repo, message, before, tree))
}

// join returns a commit that descends from all of heads and has tree. With no uncommitted change, one of heads
// will do if it already contains the others.
func (g *git) join(ctx context.Context, heads []string, tree string, clean bool, message string) (string, error) {
	out, err := g.run(ctx, append([]string{"merge-base", "--independent"}, heads...)...)
	if err != nil {
		return "", err
	}
	parents := strings.Fields(out)
	if len(parents) == 1 {
		if same, err := g.object(ctx, parents[0]+"^{tree}"); err != nil || clean || same == tree {
			return parents[0], err
		}
	}
	slices.SortFunc(parents, func(a, b string) int { return slices.Index(heads, a) - slices.Index(heads, b) })
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return g.feed(ctx, strings.ReplaceAll(message, "\x00", "")+"\n", "git", args...)
}
