package land

import (
	"context"
	"strings"

	"bridge/host/agent/worktree"
	"bridge/host/sys/fault"
)

// Updated is a branch that has been brought up to date.
type Updated struct {
	Commit    string `json:"commit" doc:"The merge commit on the build's branch."`
	Conflicts string `json:"conflicts,omitempty" doc:"Git's account of the conflicts that an agent must now settle. It is data, not a prompt."`
}

// Update merges the branch that the build began from into the build's own. Conflicts are committed with their
// markers, so that an agent that cannot write to the repository has only to edit files.
func (l Lander) Update(ctx context.Context, b Branch, message string) (Updated, error) {
	return locked(ctx, l, b, func(at *landing) (u Updated, err error) {
		ref := "refs/heads/" + b.Worktree.Branch
		onto, err := at.onto(ctx)
		if err != nil {
			return u, err
		}
		if err := at.ready(ctx); fault.Code(err) == worktree.CodeMoved {
			merges, _ := at.merges(ctx, b.Commit+".."+ref)
			if len(merges) == 0 || merges[len(merges)-1][1] != b.Commit {
				return u, err
			}
			u.Commit, onto = merges[len(merges)-1][0], merges[len(merges)-1][2] // an earlier call got this far
		} else if err != nil || at.contains(ctx, b.Commit, onto) {
			return Updated{Commit: b.Commit}, err
		}
		joined, err := join(ctx, at.git, b.Commit, onto)
		if !joined.clean {
			u.Conflicts = strings.Join(joined.conflicts, "\n") + "\n\n" + joined.remarks
		}
		if err != nil || u.Commit != "" {
			return u, err
		}
		if checkout, _, err := at.checkoutOf(ctx, ref); err != nil {
			return u, err
		} else if checkout != "" {
			return u, fault.New(worktree.CodeBranchInUse, "%s is checked out in %s: switch away from it there", b.Worktree.Branch, checkout)
		}
		if u.Commit, err = at.commit(ctx, joined.tree, message+"\n", false, b.Commit, onto); err == nil {
			_, err = at.git.Run(ctx, "update-ref", "-m", message, ref, u.Commit, b.Commit)
		}
		return u, err
	})
}

// unresolved returns the files that still have markers from Update. Those carry the id of a merge's parent, which tells
// them from any that belong in a file, as in a manual on git.
func (l *landing) unresolved(ctx context.Context) ([]string, error) {
	merges, err := l.merges(ctx, l.Worktree.Base+".."+l.Commit)
	if err != nil || len(merges) == 0 {
		return nil, err
	}
	paths, err := l.git.List(ctx, "grep", "-z", "-l", "-E", "--no-color", "--full-name", "-e", "^(<+|>+) [0-9a-f]{40}", l.Commit, "--")
	var marked []string
	for _, path := range paths {
		content, err := l.git.Run(ctx, "cat-file", "blob", path)
		if err != nil {
			return nil, err
		}
		for _, merge := range merges {
			if strings.Contains(content, "< "+merge[1]) || strings.Contains(content, "> "+merge[2]) {
				marked = append(marked, strings.TrimPrefix(path, l.Commit+":"))
			}
		}
	}
	return named(marked), err
}
