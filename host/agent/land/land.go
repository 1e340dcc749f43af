// Package land takes a build's branch where the owner wants it: into the branch that it began from, to a remote, or
// into a pull request.
//
// Each act has a plan, which says what would happen and changes nothing. The act takes that plan, refuses if it no
// longer holds, and may be repeated after a crash. Nothing here waits for a person, or runs what an agent wrote.
package land

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"bridge/host/agent/worktree"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
)

// The stable codes of this package's errors, beside those of package worktree.
const (
	CodeChanged    = "changed"      // the plan no longer holds
	CodeUnresolved = "unresolved"   // conflict markers from Update are still there
	CodeNoBase     = "no_base"      // the build began from no branch, or that is gone
	CodeMerged     = "merged"       // there is nothing left to merge
	CodeBlocked    = "blocked"      // the plan has conflicts, or files in the way
	CodeInProgress = "in_progress"  // a rebase, merge or the like is under way on the branch
	CodeBuiltOn    = "built_on"     // the merge can no longer be undone
	CodeHook       = "hook"         // one of the owner's hooks said no
	CodeNoRemote   = "no_remote"    // there is nowhere to push to
	CodeRejected   = "rejected"     // only force would do
	CodeLogin      = "login"        // a password, passphrase or host key would be needed
	CodeTimeout    = "timeout"      // the other side did not answer
	CodeNoGitHub   = "no_github"    // gh is missing, or not logged in where the remote is
	CodeProgram    = "tree_program" // git is set to run a program from the project's files
)

// maxNamed is how many files a plan names.
const maxNamed = 50

// Branch is a build's branch at the commit that the owner was shown.
type Branch struct {
	Worktree worktree.Worktree `json:"worktree" doc:"A build's worktree."`
	Commit   string            `json:"commit" doc:"The commit that was shown: the commit of a bridge.Work."`
}

// Lander lands branches.
type Lander struct {
	Env []string // the owner's environment, without the bridge's secrets
}

// landing is one call's work on a branch.
type landing struct {
	Lander
	Branch
	git    worktree.Git // in the project's checkout
	base   string       // the local ref of the branch that the build began from
	source string       // the same, or the remote's while there is no local one
}

func (l Lander) open(ctx context.Context, b Branch) (*landing, error) {
	if err := b.Worktree.Check(ctx); err != nil {
		return nil, err
	} else if err := checkIDs(b.Commit); err != nil {
		return nil, err
	}
	dir := b.Worktree.Repo
	if !files.IsDir(dir) { // it was a worktree of the owner's, since removed
		dir = b.Worktree.GitDir
	}
	g, err := l.gitIn(ctx, dir)
	if err != nil {
		return nil, err
	}
	return &landing{Lander: l, Branch: b, git: g, base: "refs/heads/" + b.Worktree.From, source: b.Worktree.Source(ctx, g)}, nil
}

// locked opens a branch and calls do, with the repository to itself and nothing left half done by a crash.
func locked[T any](ctx context.Context, l Lander, b Branch, do func(*landing) (T, error)) (result T, err error) {
	at, err := l.open(ctx, b)
	if err != nil {
		return result, err
	}
	err = b.Worktree.Locked(ctx, func() (err error) {
		if err = at.mend(context.WithoutCancel(ctx)); err == nil {
			result, err = do(at)
		}
		return err
	})
	return result, err
}

// checkIDs keeps what a script passes for a commit from being read as an option or a name.
func checkIDs(ids ...string) error {
	for _, id := range ids {
		if len(id) < 40 || strings.Trim(id, "0123456789abcdef") != "" {
			return fault.New(worktree.CodeNotOurs, "%.80q is not a commit's whole id: pass the value unchanged", id)
		}
	}
	return nil
}

// Offer says which ways of landing can work.
type Offer struct {
	Merge       bool     `json:"merge" doc:"The branch that it began from exists, here or as fetched, and lacks the commit."`
	Push        bool     `json:"push" doc:"There is a remote."`
	PullRequest bool     `json:"pull_request" doc:"gh is logged in where the remote is."`
	Unresolved  []string `json:"unresolved,omitempty" doc:"Files that still have conflict markers from land.update. Nothing is offered then."`
}

// Offer uses no network.
func (l Lander) Offer(ctx context.Context, b Branch) (offer Offer, err error) {
	at, err := l.open(ctx, b)
	if err != nil {
		return offer, err
	}
	if offer.Unresolved, err = at.unresolved(ctx); err != nil || offer.Unresolved != nil {
		return offer, err
	}
	onto, err := at.git.Object(ctx, at.source)
	offer.Merge = onto != "" && !at.contains(ctx, onto, b.Commit)
	if remote := at.pushRemote(); remote != "" {
		_, missing := at.findGitHub(ctx, remote)
		offer.Push, offer.PullRequest = true, missing == nil
	}
	return offer, err
}

// ready returns an error unless the branch is as it was shown, and fit to land.
func (l *landing) ready(ctx context.Context) error {
	if err := l.Worktree.CheckAt(ctx, l.git, l.Commit); err != nil {
		return err
	}
	paths, err := l.unresolved(ctx)
	if paths != nil {
		return fault.New(CodeUnresolved, "conflict markers remain in %s", strings.Join(paths, ", "))
	}
	return err
}

func (l *landing) contains(ctx context.Context, commit, ancestor string) bool {
	_, yes, _ := l.git.Ask(ctx, "merge-base", "--is-ancestor", ancestor, commit)
	return yes
}

// Cargo is what an act would bring, and how it would differ from the owner's own git.
type Cargo struct {
	Commits  int      `json:"commits" doc:"How many commits it brings."`
	Earlier  int      `json:"earlier" doc:"How many of those are not the build's own."`
	Unsigned bool     `json:"unsigned" doc:"Git is set to sign, and some of the build's commits, or the push, are not signed."`
	Skipped  []string `json:"skipped,omitempty" doc:"The hooks that will not run, since they might run what an agent wrote."`
}

// cargo describes the commits that the other side lacks. known are rev-list's arguments for those that it has.
func (l *landing) cargo(ctx context.Context, known string, h hooks) (c Cargo, err error) {
	c.Skipped = h.skipped
	all, err := l.git.Run(ctx, "rev-list", "--count", l.Commit, "--not", known, "--")
	if err != nil {
		return c, err
	}
	others := l.source
	if _, err := l.git.Run(ctx, "merge-base", "--is-ancestor", l.Commit, l.source); err == nil {
		others = "--first-parent" // once it is merged, its source has the build's own commits too
	}
	own, err := l.git.Run(ctx, "rev-list", "--header", "--ignore-missing", l.Commit, "--not", known, l.Worktree.Base, others, "--")
	c.Commits, _ = strconv.Atoi(all)
	c.Earlier = c.Commits - strings.Count(own, "\x00")
	c.Unsigned = l.git.Enabled("commit.gpgsign") && strings.Count(own, "\ngpgsig") < c.Commits-c.Earlier
	return c, err
}

func changed() error {
	return fault.New(CodeChanged, "things have changed since that was planned: plan it again")
}

// named sorts paths, and keeps as many as a message can use.
func named(paths []string) []string {
	slices.Sort(paths)
	paths = slices.Compact(paths)
	return paths[:min(len(paths), maxNamed)]
}

func exists(parts ...string) bool {
	_, err := os.Lstat(filepath.Join(parts...))
	return !errors.Is(err, fs.ErrNotExist)
}
