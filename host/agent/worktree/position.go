package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"bridge/host/sys/files"
)

// position is where a build left its HEAD, and where that has been.
type position struct {
	intact   bool            // git's record of the worktree is usable
	head     string          // "" if unknown or unborn
	visiting bool            // HEAD is on someone else's branch, and nothing was committed to it from here
	strays   []string        // commits that only the worktree knows: left on a detached HEAD, or put aside by a rebase or merge
	branches []string        // the other branches that HEAD was on
	seen     map[string]bool // the commits that HEAD was at, and whether each was made here
	since    int64           // when the worktree was made, in Unix seconds
}

func (w Worktree) position(ctx context.Context) (at position, err error) {
	g, err := newGit(ctx, w.GitDir, "GIT_DIR="+w.admin())
	var common string
	if err == nil {
		common, err = g.commonDir(ctx)
	}
	if _, refused := errors.AsType[*exitError](err); err != nil && !refused {
		return at, err
	} else if refused || !files.Same(common, w.GitDir) {
		return at, nil
	}
	at.intact = true
	if at.head, err = g.object(ctx, "HEAD^{commit}"); err != nil || at.head == "" {
		return at, err
	}
	for _, name := range []string{"rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH"} {
		id, err := os.ReadFile(filepath.Join(w.admin(), name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return at, err
		}
		at.strays = append(at.strays, strings.Fields(string(id))...)
	}
	moves, err := g.reflog(ctx, "HEAD")
	if err != nil {
		return at, err
	}
	at.retrace(moves, w.Branch)
	ref, onBranch, err := g.ask(ctx, "symbolic-ref", "--quiet", "HEAD")
	at.visiting = onBranch && ref != w.ref() && !at.seen[at.head]
	return at, err
}

// detached is what a stash calls the branch of a detached HEAD.
const detached = "(no branch)"

// retrace follows HEAD's moves, oldest first.
func (at *position) retrace(moves []logEntry, own string) {
	at.seen = map[string]bool{}
	for i, move := range slices.Backward(moves) {
		if i == len(moves)-1 {
			at.since = move.time
		}
		made := move.message != "" && !strings.HasPrefix(move.message, "checkout:") && !strings.HasPrefix(move.message, "reset:")
		at.seen[move.commit] = at.seen[move.commit] || made
		var from, to string
		if _, err := fmt.Sscanf(move.message, "checkout: moving from %s to %s", &from, &to); err != nil {
			continue
		}
		if at.seen[from] { // a detached HEAD is named by its commit
			at.strays = append(at.strays, from)
		}
		for _, name := range []string{from, to, detached} {
			if name != own && !slices.Contains(at.branches, name) {
				at.branches = append(at.branches, name)
			}
		}
	}
}

// logEntry is one line of a reflog.
type logEntry struct {
	commit, parent, message string
	time                    int64
}

// reflog returns the moves of a ref, latest first.
func (g *git) reflog(ctx context.Context, ref string) (entries []logEntry, err error) {
	out, err := g.run(ctx, "log", "--walk-reflogs", "--no-show-signature", "--ignore-missing", "--date=unix",
		"--format=%H%x00%P%x00%gd%x00%gs", ref, "--")
	for line := range strings.Lines(out) {
		if fields := strings.Split(strings.TrimSuffix(line, "\n"), "\x00"); len(fields) == 4 {
			entry := logEntry{commit: fields[0], message: fields[3]}
			entry.parent, _, _ = strings.Cut(fields[1], " ")
			_, when, _ := strings.Cut(fields[2], "@{")
			entry.time, _ = strconv.ParseInt(strings.TrimSuffix(when, "}"), 10, 64)
			entries = append(entries, entry)
		}
	}
	return entries, err
}

// stashes returns the stashes that were made in the worktree. All worktrees share one list, which is left as it is.
func (w Worktree) stashes(ctx context.Context, repo *git, at position) (ids []string, err error) {
	entries, err := repo.reflog(ctx, "refs/stash")
	for _, stash := range entries {
		label, _, _ := strings.Cut(stash.message, ":")
		branch := strings.TrimPrefix(strings.TrimPrefix(label, "WIP on "), "On ")
		_, here := at.seen[stash.parent]
		if branch == w.Branch || here && stash.time >= at.since && slices.Contains(at.branches, branch) {
			ids = append(ids, stash.commit)
		}
	}
	return ids, err
}

// otherBranches returns the branches that got commits in the worktree which tip lacks.
func (at position) otherBranches(ctx context.Context, repo *git, tip string) (names []string, err error) {
	if len(at.branches) == 0 {
		return nil, nil
	}
	out, err := repo.run(ctx, "for-each-ref", "--no-merged="+tip, "--format=%(objectname) %(refname:lstrip=2)", "refs/heads")
	for line := range strings.Lines(out) {
		if commit, name, _ := strings.Cut(strings.TrimSpace(line), " "); at.seen[commit] && slices.Contains(at.branches, name) {
			names = append(names, name)
		}
	}
	return names, err
}
