package land

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bridge/host/agent/worktree"
	"bridge/host/sys/atomicfile"
	"bridge/host/sys/backoff"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
	"bridge/host/sys/proc"
)

// lockPatience is how long a git that has outlived a crash of ours gets to finish.
const lockPatience = 3 * time.Second

// move takes a branch, and the files where it is checked out, from one commit to another. The files go first and the
// ref last, so the ref says whether it happened. It is on disk meanwhile, so that a crash can be taken back.
// With no From it makes the branch.
type move struct{ Ref, From, To, Checkout string }

func (l *landing) journal() string { return filepath.Join(l.Worktree.GitDir, "bridge-move.json") }

func (l *landing) move(ctx context.Context, g worktree.Git, m move, reason string) (err error) {
	updateRef := []string{"update-ref", "-m", reason, m.Ref, m.To, m.From}
	if m.Checkout != "" { // this is the last look: hooks and signing may have taken a while
		if _, _, err := l.gitOn(ctx, m.Checkout, m.Ref); err != nil {
			return err
		} else if found, err := inTheWay(ctx, g, m.From, m.To); err != nil {
			return err
		} else if found != nil {
			return fault.New(CodeBlocked, "%s", strings.Join(found, "\n"))
		}
	}
	ctx = context.WithoutCancel(ctx)
	if err := atomicfile.WriteJSON(l.journal(), m); err != nil {
		return err
	}
	atomicfile.SyncDir(l.Worktree.GitDir)
	if m.Checkout != "" {
		_, err = g.With(map[string]string{"core.fsync": "added,reference"}).Run(ctx, "read-tree", "-m", "-u", m.From, m.To)
	}
	if err == nil {
		_, err = g.Run(ctx, updateRef...)
	}
	if err != nil {
		return errors.Join(err, l.takeBack(ctx, m))
	}
	fillLargeFiles(ctx, g, m)
	return atomicfile.Remove(l.journal())
}

// fillLargeFiles replaces git-lfs's pointers with what is on disk already.
func fillLargeFiles(ctx context.Context, g worktree.Git, m move) {
	if m.Checkout != "" && g.Config()["filter.lfs.clean"] != "" {
		if store, err := g.Run(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir"); err == nil && exists(store, "lfs", "objects") {
			_, _ = g.Exec(ctx, proc.Spec{Args: []string{"git-lfs", "checkout"}}) // a pointer that stays is still right for git
		}
	}
}

// mend takes back a move that a crash cut short.
func (l *landing) mend(ctx context.Context) error {
	var m move
	began, err := os.Stat(l.journal())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err := errors.Join(err, atomicfile.ReadJSON(l.journal(), &m)); err != nil {
		return err
	}
	locks := []string{filepath.Join(l.Worktree.GitDir, m.Ref+".lock")}
	if _, admin, err := l.gitOn(ctx, m.Checkout, m.Ref); m.Checkout != "" && err == nil {
		locks = append(locks, filepath.Join(admin, "index.lock"), filepath.Join(admin, "HEAD.lock"))
	}
	deadline := time.Now().Add(lockPatience)
	for _, lock := range locks {
		for exists(lock) && time.Now().Before(deadline) {
			backoff.Sleep(ctx, 20*time.Millisecond)
		}
		// A lock from much later is the owner's own.
		if info, err := os.Stat(lock); err == nil && info.ModTime().Sub(began.ModTime()).Abs() < 10*time.Second {
			_ = os.Remove(lock) // or else git names it
		}
	}
	return l.takeBack(ctx, m)
}

// takeBack puts the files and the index back if the ref has not moved. It leaves any file that holds something else than
// the move wrote, since that is the owner's work.
func (l *landing) takeBack(ctx context.Context, m move) error {
	now, err := l.git.Object(ctx, m.Ref)
	if err != nil {
		return err
	}
	if m.Checkout != "" && now == m.From {
		if g, _, elsewhere := l.gitOn(ctx, m.Checkout, m.Ref); elsewhere == nil {
			if err := restore(ctx, g, m); err != nil {
				return err
			}
			fillLargeFiles(ctx, g, m)
		}
	}
	return atomicfile.Remove(l.journal())
}

func restore(ctx context.Context, g worktree.Git, m move) error {
	changes, err := entries(ctx, g, m.From, m.To)
	if err != nil {
		return err
	}
	written, err := writtenFiles(ctx, g, changes)
	if err != nil {
		return err
	}
	for _, name := range written {
		if err := os.Remove(filepath.Join(g.Dir(), name)); err != nil {
			return err
		}
		for dir := path.Dir(name); dir != "." && os.Remove(filepath.Join(g.Dir(), dir)) == nil; { // only empty ones go
			dir = path.Dir(dir)
		}
	}
	staged, err := g.List(ctx, "diff-index", "--cached", "-z", "--name-only", m.From, "--")
	if err != nil {
		return err
	}
	slices.Sort(staged)
	var before []string
	touched := map[string]bool{}
	for _, e := range changes {
		touched[e.path] = true
		if _, found := slices.BinarySearch(staged, e.path); found {
			before = append(before, e.before)
		}
	}
	if _, err := g.Feed(ctx, before, "update-index", "--add", "--replace", "-z", "--index-info"); err != nil {
		return err
	}
	missing, err := g.List(ctx, "ls-files", "-z", "--deleted")
	if err == nil {
		_, err = g.Feed(ctx, slices.DeleteFunc(missing, func(path string) bool { return !touched[path] }), "checkout-index", "-u", "-z", "--stdin")
	}
	return err
}

// writtenFiles returns the files that hold what the move puts there, or nothing at all, as after a power cut.
func writtenFiles(ctx context.Context, g worktree.Git, changes []entry) (written []string, err error) {
	var after, differing []string
	changes = slices.DeleteFunc(slices.Clone(changes), func(e entry) bool { return isAbsent(e.after) })
	for _, e := range changes {
		after = append(after, e.after)
	}
	err = withScratchIndex(g, func(scratch worktree.Git) error {
		if _, err := scratch.Feed(ctx, after, "update-index", "--add", "-z", "--index-info"); err != nil {
			return err
		} else if _, err := scratch.Run(ctx, "update-index", "-q", "--ignore-submodules", "--refresh"); err != nil {
			return err
		}
		differing, err = scratch.List(ctx, "diff-files", "-z", "--name-only", "--ignore-submodules")
		return err
	})
	slices.Sort(differing)
	top := files.RealPath(g.Dir())
	for _, e := range changes {
		file := filepath.Join(top, e.path)
		_, differs := slices.BinarySearch(differing, e.path)
		info, err := os.Lstat(file)
		if err == nil && !info.IsDir() && (!differs || info.Size() == 0) && files.RealPath(filepath.Dir(file)) == filepath.Dir(file) {
			written = append(written, e.path)
		}
	}
	return written, err
}
