package land

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"bridge/host/agent/worktree"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
	"bridge/host/sys/proc"
)

// MergePlan is what a merge would do.
type MergePlan struct {
	Branch
	Cargo
	Onto        string   `json:"onto" doc:"The commit that the branch to merge into is at."`
	Checkout    string   `json:"checkout,omitempty" at:"folder" doc:"The folder in which that branch is checked out, whose files change too."`
	Creates     bool     `json:"creates" doc:"Only a remote has that branch, so a local one is made that tracks it."`
	FastForward bool     `json:"fast_forward" doc:"No merge commit is made."`
	Signed      bool     `json:"signed" doc:"The merge commit is signed."`
	CannotSign  bool     `json:"cannot_sign" doc:"Git is set to sign the merge commit, but that would prompt or fail."`
	Behind      bool     `json:"behind" doc:"It must be brought up to date first: it has conflicts, or git is set to merge only by fast-forward."`
	Conflicts   []string `json:"conflicts,omitempty" doc:"The first 50 files that conflict."`
	InTheWay    []string `json:"in_the_way,omitempty" doc:"The first 50 files in the checkout whose uncommitted content it would touch."`
}

// Merged is a merge that has been made.
type Merged struct {
	Branch
	Before string `json:"before" doc:"Where the branch that it went into was."`
	After  string `json:"after" doc:"Where the merge left that branch."`
}

// merging is a plan with what it takes to carry it out.
type merging struct {
	MergePlan
	git   worktree.Git // in the checkout, if there is one
	tree  string
	hooks hooks
}

// PlanMerge says what merging the commit into the branch that the build began from would do.
func (l Lander) PlanMerge(ctx context.Context, b Branch) (MergePlan, error) {
	return locked(ctx, l, b, func(at *landing) (MergePlan, error) {
		m, err := at.planMerge(ctx)
		return m.MergePlan, err
	})
}

func (l *landing) onto(ctx context.Context) (string, error) {
	onto, err := l.git.Object(ctx, l.source)
	if err == nil && onto == "" {
		err = fault.New(CodeNoBase, "the build began from no branch, or from one that is gone: merge %s by hand", l.Worktree.Branch)
	}
	return onto, err
}

func (l *landing) planMerge(ctx context.Context) (m merging, err error) {
	m.Branch, m.tree, m.Creates = l.Branch, l.Commit, l.source != l.base
	if err := l.ready(ctx); err != nil {
		return m, err
	} else if m.Onto, err = l.onto(ctx); err != nil {
		return m, err
	} else if l.contains(ctx, m.Onto, l.Commit) {
		return m, fault.New(CodeMerged, "%s already has %.7s", l.Worktree.From, l.Commit)
	} else if m.Checkout, m.git, err = l.checkoutOf(ctx, l.base); err != nil {
		return m, err
	}
	config := m.git.Config()
	options, ahead := strings.Fields(config["branch."+l.Worktree.From+".mergeoptions"]), l.contains(ctx, l.Commit, m.Onto)
	m.FastForward = ahead && !slices.Contains(options, "--no-ff") && (config["merge.ff"] == "" || m.git.Enabled("merge.ff"))
	var names []string
	if !m.FastForward {
		joined, err := join(ctx, m.git, m.Onto, l.Commit)
		m.tree, m.Conflicts = joined.tree, named(joined.conflicts)
		m.Behind = !joined.clean || !ahead && (config["merge.ff"] == "only" || slices.Contains(options, "--ff-only"))
		if err != nil || m.Behind {
			return m, err
		}
		if names = []string{"pre-merge-commit", "prepare-commit-msg", "commit-msg"}; m.git.Enabled("commit.gpgsign") {
			_, failed := l.commit(ctx, m.tree, "\n", true) // a trial, which nothing refers to
			m.Signed, m.CannotSign = failed == nil, failed != nil
		}
	}
	if m.hooks, err = l.findHooks(ctx, m.git, append(names, "post-merge")...); err != nil {
		return m, err
	} else if m.Cargo, err = l.cargo(ctx, m.Onto, m.hooks); err != nil || m.Checkout == "" {
		return m, err
	}
	m.InTheWay, err = inTheWay(ctx, m.git, m.Onto, m.tree)
	return m, err
}

// Merge carries out a plan. message is for the merge commit, if there is one.
func (l Lander) Merge(ctx context.Context, plan MergePlan, message string) (Merged, error) {
	return locked(ctx, l, plan.Branch, func(at *landing) (done Merged, err error) {
		done = Merged{Branch: plan.Branch, Before: plan.Onto}
		if done.After, err = at.alreadyMerged(ctx, plan); err != nil || done.After != "" {
			return done, err
		}
		m, err := at.planMerge(ctx)
		if err != nil {
			return done, err
		} else if !reflect.DeepEqual(m.MergePlan, plan) {
			return done, changed()
		} else if m.Behind || m.InTheWay != nil {
			return done, fault.New(CodeBlocked, "it is behind, or files are in the way: see the plan")
		}
		armed, disarm, err := m.hooks.arm(m.git)
		defer disarm()
		if done.After = plan.Commit; err == nil && !m.FastForward {
			done.After, err = at.mergeCommit(ctx, m, armed, message)
		}
		step := move{Ref: at.base, From: m.Onto, To: done.After, Checkout: m.Checkout}
		if m.Creates {
			step.From = ""
		}
		if err == nil {
			err = at.move(ctx, armed, step, "merge "+at.Worktree.Branch)
		}
		if err == nil && m.Creates { // as git switch does, and the merge holds without it
			_, _ = at.git.Run(ctx, "branch", "--quiet", "--set-upstream-to="+at.source, "--", at.Worktree.From)
		}
		if err == nil {
			_ = m.hooks.run(ctx, armed, "post-merge", "0") // as in git, it cannot change the outcome
		}
		return done, err
	})
}

// alreadyMerged returns the commit that carrying out the plan has made, or "".
func (l *landing) alreadyMerged(ctx context.Context, plan MergePlan) (string, error) {
	if err := checkIDs(plan.Onto); err != nil || !l.contains(ctx, l.base, l.Commit) {
		return "", err
	} else if plan.FastForward {
		return l.Commit, nil
	}
	merges, err := l.merges(ctx, plan.Onto+".."+l.base)
	for _, merge := range merges {
		if merge[1] == plan.Onto && merge[2] == l.Commit {
			return merge[0], nil
		}
	}
	return "", err
}

// merges returns each merge commit in a range, followed by its parents.
func (l *landing) merges(ctx context.Context, commits string) (merges [][]string, err error) {
	out, err := l.git.Run(ctx, "rev-list", "--merges", "--parents", commits, "--")
	for line := range strings.Lines(out) {
		merges = append(merges, strings.Fields(line))
	}
	return merges, err
}

func (l *landing) mergeCommit(ctx context.Context, m merging, armed worktree.Git, message string) (string, error) {
	dir, err := os.MkdirTemp("", "bridge-merge")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	file := filepath.Join(dir, "MERGE_MSG")
	if err := files.Write(file, []byte(message+"\n")); err != nil {
		return "", err
	}
	for _, hook := range [][]string{{"pre-merge-commit"}, {"prepare-commit-msg", file, "merge"}, {"commit-msg", file}} {
		if err := m.hooks.run(ctx, armed, hook[0], hook[1:]...); err != nil {
			return "", err
		}
	}
	edited, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	return l.commit(ctx, m.tree, string(edited), m.Signed, m.Onto, l.Commit)
}

// joined is two commits merged in the object store alone.
type joined struct {
	tree      string // with conflict markers, which carry the two commits' ids
	clean     bool
	conflicts []string
	remarks   string // git's words on each conflict
}

func join(ctx context.Context, g worktree.Git, ours, theirs string) (j joined, err error) {
	// A merge driver is a program, often one of the project's. Its files are merged as text, as in a clone that lacks it.
	drivers := map[string]string{}
	for key, command := range g.Config() {
		if strings.HasPrefix(key, "merge.") && strings.HasSuffix(key, ".driver") && command != "true" {
			drivers[key] = fmt.Sprintf("git merge-file -L %s -L base -L %s %%A %%O %%B || exit 1", ours, theirs)
		}
	}
	result, err := g.With(drivers).Exec(ctx, proc.Spec{Args: []string{"git", "merge-tree", "--write-tree", "--name-only", ours, theirs}})
	if err != nil {
		return j, err
	}
	names, remarks, _ := strings.Cut(strings.TrimSpace(result.Stdout), "\n\n")
	lines := strings.Split(names, "\n")
	if result.Code > 1 || checkIDs(lines[0]) != nil {
		return j, fault.New(worktree.CodeGitFailed, "git merge-tree, which needs git 2.38 or later, failed: %.1000s", result.Stderr)
	}
	return joined{tree: lines[0], clean: result.Code == 0, conflicts: append([]string(nil), lines[1:]...), remarks: remarks}, nil
}

// Undo moves the branch back from a merge, unless something has been built on that. The work stays on the build's
// branch, which is made again if it has been discarded.
func (l Lander) Undo(ctx context.Context, m Merged) error {
	_, err := locked(ctx, l, m.Branch, func(at *landing) (_ struct{}, err error) { return struct{}{}, at.undo(ctx, m) })
	return err
}

func (l *landing) undo(ctx context.Context, m Merged) error {
	if err := checkIDs(m.Before, m.After); err != nil {
		return err
	}
	now, err := l.onto(ctx)
	if err != nil || now == m.Before {
		return err
	} else if now != m.After {
		return fault.New(CodeBuiltOn, "%s has moved since", l.Worktree.From)
	}
	refs, err := l.git.Run(ctx, "for-each-ref", "--contains="+m.After, "--format=%(refname)", "refs/heads", "refs/remotes", "refs/tags")
	if err != nil {
		return err
	}
	for ref := range strings.FieldsSeq(refs) {
		if ref != l.base && !strings.HasSuffix(ref, "/"+l.Worktree.Branch) {
			return fault.New(CodeBuiltOn, "%s has that merge too", strings.SplitN(ref, "/", 3)[2])
		}
	}
	checkout, g, err := l.checkoutOf(ctx, l.base)
	if err != nil {
		return err
	}
	if own := "refs/heads/" + l.Worktree.Branch; fault.Code(l.Worktree.CheckAt(ctx, g, l.Commit)) == worktree.CodeNoBranch {
		if _, err := g.Run(ctx, "update-ref", own, l.Commit, ""); err != nil {
			return err
		}
	}
	return l.move(ctx, g, move{Ref: l.base, From: m.After, To: m.Before, Checkout: checkout}, "undo the merge of "+l.Worktree.Branch)
}
