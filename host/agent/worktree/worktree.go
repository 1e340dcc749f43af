// Package worktree gives a build a git worktree and a branch of its own, and turns what it leaves into commits.
//
// The order is Plan, store the value, Create, Supply, work, Finish. After a crash at any point, Finish with the stored
// value cleans up. Nothing here changes the checkout, another branch or another worktree, uses the network, or runs a
// program that the repository names. It needs git 2.31 or later.
package worktree

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"bridge/host/sys/fault"
	"bridge/host/sys/files"
)

const (
	branchPrefix = "bridge/"
	sparePrefix  = "bridge-" // for a repository with a branch called bridge, beside which git allows no bridge/...
	maxSlug      = 32        // bytes; Windows has little room for long paths
)

// Worktree names a build's branch and folder. It is plain data, and can be stored.
type Worktree struct {
	Repo   string `json:"repo" at:"folder" doc:"The project's checkout."`
	GitDir string `json:"git_dir" at:"folder" doc:"The repository's shared git folder."`
	Dir    string `json:"dir" at:"folder" doc:"The folder to work in."`
	Branch string `json:"branch" doc:"The branch, which starts with bridge/, or with bridge- where a branch is called bridge."`
	Base   string `json:"base" doc:"The commit that the branch started from."`
	From   string `json:"from" doc:"The branch that it began from, without any remote's name. Empty if the checkout was on none."`
	Start  string `json:"start,omitempty" doc:"That branch, with its remote's name if it is a remote's. Absent if none was asked for."`
}

// Check returns an error unless dir is the top of a checkout with a commit.
func Check(ctx context.Context, dir string) error {
	_, err := inspect(ctx, dir)
	return err
}

// Check returns an error if w did not come from Plan, or its repository is no longer where it was.
func (w Worktree) Check(ctx context.Context) error {
	_, err := w.repo(ctx)
	return err
}

// inspect fills in what the checkout at dir decides. Branch gets only its prefix.
func inspect(ctx context.Context, dir string) (w Worktree, err error) {
	g, gitDir, err := discover(ctx, dir)
	if err != nil {
		return w, err
	}
	w = Worktree{Repo: g.dir, GitDir: gitDir, Branch: branchPrefix}
	if taken, err := g.object(ctx, "refs/heads/bridge"); err != nil {
		return w, err
	} else if taken != "" {
		w.Branch = sparePrefix
	}
	if w.Base, err = g.object(ctx, "HEAD^{commit}"); err != nil {
		return w, err
	} else if w.Base == "" {
		return w, fault.New(CodeNoCommit, "%s has no commit yet: make a first one", dir)
	}
	ref, _, err := g.ask(ctx, "symbolic-ref", "--quiet", "HEAD")
	w.From = strings.TrimPrefix(ref, "refs/heads/")
	return w, err
}

// discover returns a git for the checkout whose top is dir, and the shared git folder.
func discover(ctx context.Context, dir string) (*git, string, error) {
	none := fault.New(CodeNoRepository, "%s is not a git checkout: run git init there and commit", dir)
	if !files.IsDir(dir) {
		return nil, "", none
	}
	abs, _ := filepath.Abs(dir) // it has just been found
	g, err := newGit(ctx, files.RealPath(abs))
	if err != nil {
		return nil, "", err
	}
	top, err := g.run(ctx, "rev-parse", "--show-toplevel")
	if exit, ok := errors.AsType[*exitError](err); ok &&
		(strings.Contains(exit.stderr, "not a git repository") || strings.Contains(exit.stderr, "in a work tree")) {
		return nil, "", none
	} else if err != nil {
		return nil, "", err
	}
	if !files.Same(top, dir) {
		return nil, "", fault.New(CodeSubfolder, "%s is only a part of the repository at %s: build there", dir, top)
	}
	gitDir, err := g.commonDir(ctx)
	return g, gitDir, err
}

func (g *git) commonDir(ctx context.Context) (string, error) {
	dir, err := g.run(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	return filepath.Clean(dir), err
}

// Plan chooses the branch point, a new branch named after title, and a folder under parent. It creates nothing.
func Plan(ctx context.Context, repo, parent, title string) (Worktree, error) {
	w, err := inspect(ctx, repo)
	if err != nil {
		return Worktree{}, err
	}
	if parent, err = filepath.Abs(parent); err != nil {
		return Worktree{}, err
	}
	name := slug(title) + strings.ToLower(rand.Text()[:6])
	w.Branch, w.Dir = w.Branch+name, filepath.Join(files.RealPath(parent), name)
	for dir := w.Dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if files.Same(dir, w.Repo) {
			return Worktree{}, fault.New(CodeBadFolder, "%s is inside the checkout %s: keep worktrees elsewhere", parent, w.Repo)
		}
	}
	return w, nil
}

// slug returns the first words of title, each followed by a hyphen.
func slug(title string) (s string) {
	notWord := func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit) }
	for word := range strings.FieldsFuncSeq(strings.ToLower(title), notWord) {
		if len(s)+len(word) > maxSlug {
			break
		}
		s += word + "-"
	}
	return s
}

// Create makes the branch at the branch point and checks it out. If it fails, Finish clears what it left.
func (w Worktree) Create(ctx context.Context) error {
	return w.locked(ctx, func(repo *git, tip string) error {
		if tip != "" {
			return fault.New(CodeBranchExists, "the branch %s already exists: reopen it", w.Branch)
		}
		if err := w.checkName(ctx, repo); err != nil {
			return err
		}
		return w.checkOut(ctx, repo, "-b", w.Branch, w.Dir, w.Base)
	})
}

// checkName returns an error if a branch that was made since Plan leaves no room for this one's name.
func (w Worktree) checkName(ctx context.Context, repo *git) error {
	out, err := repo.run(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/bridge", w.ref())
	for other := range strings.FieldsSeq(out) {
		if strings.HasPrefix(w.Branch, other+"/") || strings.HasPrefix(other, w.Branch+"/") {
			return fault.New(CodeBranchBlocked, "git allows no branch %s beside %s: rename that one, or start a new build", w.Branch, other)
		}
	}
	return err
}

// Reopen checks the existing branch out again in the same folder, so that the paths an agent remembers still hold.
// A worktree that is still there is used as it is. The caller sees to it that one build uses it at a time.
func (w Worktree) Reopen(ctx context.Context) error {
	return w.locked(ctx, func(repo *git, tip string) error {
		if tip == "" {
			return w.noBranch()
		}
		if w.holdsWork() && files.IsDir(w.admin()) {
			return w.restoreIgnored()
		}
		if err := repo.checkFree(ctx, w.Branch, filepath.Base(w.Dir)); err != nil {
			return err
		}
		return w.checkOut(ctx, repo, w.Dir, w.Branch)
	})
}

func (w Worktree) checkOut(ctx context.Context, repo *git, args ...string) error {
	if w.holdsWork() {
		return fault.New(CodeBadFolder, "%s already exists: finish that worktree first", w.Dir)
	}
	if err := w.clear(); err != nil {
		return err
	}
	// The files come in a second step, since the worktree can bring configuration of its own (includeIf).
	if _, err := repo.run(ctx, append([]string{"worktree", "add", "--quiet", "--no-checkout"}, args...)...); err != nil {
		return err
	}
	g, err := w.workGit(ctx, w.admin())
	if err != nil {
		return err
	}
	if _, err := g.run(ctx, "read-tree", "--reset", "-u", "HEAD"); err != nil {
		return err
	}
	if g.config["filter.lfs.clean"] != "" && files.IsDir(filepath.Join(w.GitDir, "lfs", "objects")) {
		// This uses only what is on disk. A file that it cannot fill stays a pointer, which commits correctly.
		_, _ = g.feed(ctx, "", "git-lfs", "checkout")
	}
	if err := g.fillSubmodules(ctx, w.Repo); err != nil {
		return err
	}
	if err := w.unmark(); err != nil {
		return err
	}
	return w.restoreIgnored() // not before: a marked folder is deleted unread
}

// repo returns a git for the shared git folder, once w is known to be a value from Plan.
func (w Worktree) repo(ctx context.Context) (*git, error) {
	name := filepath.Base(w.Dir)
	if !filepath.IsAbs(w.Dir) || !filepath.IsAbs(w.GitDir) || w.Dir != filepath.Clean(w.Dir) ||
		w.Branch != branchPrefix+name && w.Branch != sparePrefix+name ||
		len(w.Base) < 40 || strings.Trim(w.Base, "0123456789abcdef") != "" {
		return nil, fault.New(CodeNotOurs, "%q in %q is not a planned worktree: pass the value unchanged", w.Branch, w.Dir)
	}
	if !files.IsDir(w.GitDir) {
		return nil, fault.New(CodeNoRepository, "the repository %s is gone: put it back and try again", w.GitDir)
	}
	return newGit(ctx, w.GitDir, "GIT_DIR="+w.GitDir)
}

// locked calls do with the branch's tip, or "" if there is no branch. Builds on one repository take turns here,
// across processes, because git fails when it lists a worktree that is half made or half removed.
func (w Worktree) locked(ctx context.Context, do func(repo *git, tip string) error) error {
	repo, err := w.repo(ctx)
	if err != nil {
		return err
	}
	unlock, err := files.Lock(ctx, filepath.Join(w.GitDir, "bridge.flock"))
	if err != nil {
		return err
	}
	defer unlock()
	tip, err := repo.object(ctx, w.ref())
	if err != nil {
		return err
	}
	return do(repo, tip)
}

// workGit returns a git for the worktree's files. It never reads the folder's .git file, which a build can rewrite.
func (w Worktree) workGit(ctx context.Context, gitDir string, vars ...string) (*git, error) {
	return newGit(ctx, w.Dir, append(vars, "GIT_DIR="+gitDir, "GIT_WORK_TREE="+w.Dir)...)
}

// checkFree returns an error if branch is checked out anywhere but in the folder of that name.
func (g *git) checkFree(ctx context.Context, branch, exceptFolder string) error {
	out, err := g.run(ctx, "worktree", "list", "--porcelain")
	var dir string
	for _, line := range strings.Split(out, "\n") {
		if path, ok := strings.CutPrefix(line, "worktree "); ok {
			dir = path
		} else if line == "branch refs/heads/"+branch && filepath.Base(dir) != exceptFolder {
			return fault.New(CodeBranchInUse, "%s is checked out in %s: switch away from it there", branch, dir)
		}
	}
	return err
}

func (w Worktree) ref() string { return "refs/heads/" + w.Branch }

// admin is where git keeps the worktree's HEAD and index.
func (w Worktree) admin() string { return filepath.Join(w.GitDir, "worktrees", filepath.Base(w.Dir)) }

func (w Worktree) noBranch() error {
	return fault.New(CodeNoBranch, "the branch %s no longer exists: start a new build", w.Branch)
}

func absent(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}
