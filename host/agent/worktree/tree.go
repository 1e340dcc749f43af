package worktree

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"bridge/host/sys/atomicfile"
)

// Tree returns the id of the tree that Finish would commit now.
func (w Worktree) Tree(ctx context.Context) (tree string, err error) {
	err = w.look(ctx, func(_ *git, now string) error {
		tree = now
		return nil
	})
	return tree, err
}

// Protect has Restore, or after a crash Finish, go back to a tree that Tree has just returned.
func (w Worktree) Protect(tree string) error { return atomicfile.Write(w.protected(), []byte(tree)) }

func (w Worktree) protected() string { return filepath.Join(w.admin(), "bridge-protected") }

// Restore undoes every change since Protect that Finish would commit.
func (w Worktree) Restore(ctx context.Context) error {
	tree, err := os.ReadFile(w.protected())
	if err != nil {
		return err
	}
	err = w.look(ctx, func(g *git, now string) (err error) {
		if now != string(tree) {
			_, err = g.run(ctx, "read-tree", "--reset", "-u", "--end-of-options", string(tree))
		}
		return err
	})
	return errors.Join(err, atomicfile.Remove(w.protected())) // even after a failure, or later work would be undone
}

// look stages the worktree's files in a copy of its index, so that the agent's own view stays as it is.
func (w Worktree) look(ctx context.Context, do func(g *git, tree string) error) error {
	scratch, err := os.MkdirTemp("", "bridge-index")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	index, err := os.Open(filepath.Join(w.admin(), "index"))
	if err != nil {
		return err
	}
	info, err := index.Stat()
	if err == nil {
		err = writeLike(info, filepath.Join(scratch, "index"), index)
	}
	g, again := w.workGit(ctx, w.admin(), "GIT_INDEX_FILE="+filepath.Join(scratch, "index"))
	if err = errors.Join(err, again, index.Close()); err != nil {
		return err
	}
	g.overrides["core.splitIndex"] = "false"
	links, unmerged, err := g.index(ctx)
	if err != nil {
		return err
	}
	s, err := w.stageAll(ctx, g, links, unmerged)
	if err != nil {
		return err
	}
	return do(g, s.tree)
}

// Trees returns the trees of the branch point and of the branch, which is the same if there is no branch.
func (w Worktree) Trees(ctx context.Context) (base, tip string, err error) {
	repo, err := w.repo(ctx)
	if err != nil {
		return "", "", err
	}
	base, err = repo.object(ctx, w.Base+"^{tree}")
	tip, again := repo.object(ctx, w.ref()+"^{tree}")
	return base, cmp.Or(tip, base), errors.Join(err, again)
}
