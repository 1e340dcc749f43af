package land

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"bridge/host/agent/worktree"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
)

// checkoutOf returns the folder in which ref is checked out and a git for it, or else "" and the project's git. It
// fails if git is in the middle of something on that branch.
func (l *landing) checkoutOf(ctx context.Context, ref string) (checkout string, g worktree.Git, err error) {
	name := strings.TrimPrefix(ref, "refs/heads/")
	busy := fault.New(CodeInProgress, "a rebase, merge or the like is under way on %s: finish it first", name)
	if l.isDetachedFor(ref, name) {
		return "", g, busy
	}
	list, err := l.git.Run(ctx, "worktree", "list", "--porcelain")
	var dir string
	for _, line := range strings.Split(list, "\n") {
		if listed, ok := strings.CutPrefix(line, "worktree "); ok {
			if dir = filepath.Clean(listed); files.Same(dir, l.Worktree.GitDir) {
				dir = l.Worktree.Repo // git does not know where the files of a separate git folder are
			}
		} else if line == "branch "+ref && checkout != "" {
			return "", g, fault.New(worktree.CodeBranchInUse, "%s is checked out in both %s and %s: switch away in one", name, checkout, dir)
		} else if line == "branch "+ref {
			checkout = dir
		}
	}
	if err != nil || checkout == "" {
		return "", l.git, err
	}
	g, admin, err := l.gitOn(ctx, checkout, ref)
	if err == nil && slices.ContainsFunc([]string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-apply", "sequencer"},
		func(sign string) bool { return exists(admin, sign) }) {
		err = busy
	}
	return checkout, g, err
}

// gitOn returns a git for a checkout that must be on ref, and the folder with its HEAD and index.
func (l *landing) gitOn(ctx context.Context, checkout, ref string) (g worktree.Git, admin string, err error) {
	missing := fault.New(worktree.CodeGitFailed, "%s is checked out in %s, which is not there: put it back, or run git worktree prune", ref, checkout)
	if !exists(checkout, ".git") {
		return g, "", missing
	} else if g, err = l.gitIn(ctx, checkout); err != nil {
		return g, "", err
	}
	out, err := g.Run(ctx, "rev-parse", "--absolute-git-dir", "--symbolic-full-name", "HEAD")
	admin, head, _ := strings.Cut(out, "\n")
	if err == nil && (head != ref || !files.Within(files.RealPath(l.Worktree.GitDir), files.RealPath(filepath.Clean(admin)))) {
		err = missing
	}
	return g, admin, err
}

// isDetachedFor reports whether some checkout has left the branch for a rebase or a bisection, and will come back to it.
func (l *landing) isDetachedFor(ref, name string) bool {
	gitDir := os.DirFS(l.Worktree.GitDir)
	admins, _ := fs.Glob(gitDir, "worktrees/*")
	for _, admin := range append(admins, ".") {
		for _, file := range []string{"rebase-merge/head-name", "rebase-merge/update-refs", "rebase-apply/head-name", "BISECT_START"} {
			text, _ := fs.ReadFile(gitDir, path.Join(admin, file))
			if words := strings.Fields(string(text)); slices.Contains(words, ref) || slices.Contains(words, name) {
				return true
			}
		}
	}
	return false
}

// entry is a path that differs between two trees. Each side is as update-index takes it, with the mode 000000 for none.
type entry struct{ path, before, after string }

func isAbsent(side string) bool { return strings.HasPrefix(side, "000000") }

func entries(ctx context.Context, g worktree.Git, from, to string) (list []entry, err error) {
	fields, err := g.List(ctx, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to, "--")
	for ; len(fields) >= 2; fields = fields[2:] {
		f := strings.Fields(strings.TrimPrefix(fields[0], ":"))
		list = append(list, entry{fields[1], f[0] + " " + f[2] + "\t" + fields[1], f[1] + " " + f[3] + "\t" + fields[1]})
	}
	return list, err
}

// inTheWay returns the files whose uncommitted content would be touched by going from one tree to another. Git alone
// would overwrite one that it ignores, such as a .env.
func inTheWay(ctx context.Context, g worktree.Git, from, to string) (found []string, err error) {
	changes, err := entries(ctx, g, from, to)
	if err != nil {
		return nil, err
	} else if err := checkFilters(ctx, g, to, changes); err != nil {
		return nil, err
	} else if _, err := g.Run(ctx, "update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh"); err != nil {
		return nil, fault.New(CodeInProgress, "another git is at work in %s, or has left its index.lock: %w", g.Dir(), err)
	}
	dirty := map[string]bool{}
	for _, args := range [][]string{
		{"diff-index", "--cached", "-z", "--name-only", from, "--"}, {"diff-files", "-z", "--name-only", "--ignore-submodules"},
	} {
		paths, err := g.List(ctx, args...)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			dirty[path] = true
		}
	}
	fold := func(path string) string { return path }
	if g.Enabled("core.ignorecase") {
		fold = strings.ToLower
	}
	leaving := map[string]bool{}
	for _, e := range changes {
		leaving[fold(e.path)] = leaving[fold(e.path)] || isAbsent(e.after)
	}
	for _, e := range changes {
		if dirty[e.path] {
			found = append(found, e.path)
		} else if isAbsent(e.before) {
			found = append(found, slices.DeleteFunc(occupants(g.Dir(), e.path), func(path string) bool { return leaving[fold(path)] })...)
		}
	}
	if len(found) > 0 {
		return named(found), nil
	}
	_, err = g.Run(ctx, "read-tree", "--dry-run", "-m", "-u", from, to) // git knows more, such as a change that it was told to overlook
	return nil, err
}

// occupants returns the files that would have to go for a new one: at its path, below it, or in place of a folder above.
func occupants(dir, name string) (found []string) {
	for i, c := range name + "/" {
		if c != '/' {
			continue
		}
		if info, err := os.Lstat(filepath.Join(dir, name[:i])); err != nil {
			return nil
		} else if !info.IsDir() {
			return []string{name[:i]}
		}
	}
	_ = filepath.WalkDir(filepath.Join(dir, name), func(file string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			rel, _ := filepath.Rel(dir, file)
			found = append(found, filepath.ToSlash(rel))
		}
		return nil
	})
	return found
}

// checkFilters refuses files that would be written wrongly, still encrypted for instance, without a filter that is off.
func checkFilters(ctx context.Context, g worktree.Git, to string, changes []entry) error {
	needed := map[string]bool{}
	for key, command := range g.Config() {
		if m := filterKey.FindStringSubmatch(key); m != nil && !strings.HasSuffix(key, ".clean") && command != "cat" && !worktree.IsLFS(command) {
			needed[m[1]] = true
		}
	}
	if len(needed) == 0 {
		return nil
	}
	return withScratchIndex(g, func(scratch worktree.Git) error {
		if _, err := scratch.Run(ctx, "read-tree", to); err != nil {
			return err
		}
		var paths []string
		for _, e := range changes {
			paths = append(paths, e.path)
		}
		fields, err := scratch.Feed(ctx, paths, "check-attr", "--cached", "-z", "--stdin", "filter")
		for ; len(fields) >= 3; fields = fields[3:] {
			if needed[fields[2]] {
				return fault.New(worktree.CodeFilter, "%s needs the filter %q, which is not run unattended: merge by hand", fields[0], fields[2])
			}
		}
		return err
	})
}

func withScratchIndex(g worktree.Git, do func(worktree.Git) error) error {
	dir, err := os.MkdirTemp("", "bridge-index")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	return do(g.With(map[string]string{"core.splitIndex": "false"}, "GIT_INDEX_FILE="+filepath.Join(dir, "index")))
}
