package worktree

import (
	"context"
	"strings"

	"bridge/host/sys/fault"
)

// StartingAt returns w with a branch as its branch point: a local one, or else one that was last fetched from a
// remote, with or without the remote's name before it.
func (w Worktree) StartingAt(ctx context.Context, name string) (Worktree, error) {
	repo, err := w.repo(ctx)
	if err != nil {
		return w, err
	}
	// Names are only compared, so that none is read as an option or a revision.
	out, err := repo.run(ctx, "for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes")
	commits := map[string]string{}
	var remotes []string // those that have the branch
	for line := range strings.Lines(out) {
		ref, commit, _ := strings.Cut(strings.TrimSpace(line), " ")
		if commits[ref] = commit; strings.HasSuffix(ref, "/HEAD") {
			delete(commits, ref)
		} else if rest, ok := strings.CutPrefix(ref, "refs/remotes/"); ok && strings.HasSuffix(rest, "/"+name) && strings.Count(rest, "/") == strings.Count(name, "/")+1 {
			remotes = append(remotes, rest)
		}
	}
	switch {
	case err != nil:
		return w, err
	case commits["refs/heads/"+name] != "":
		w.Start, w.From, w.Base = name, name, commits["refs/heads/"+name]
		return w, nil
	case commits["refs/remotes/"+name] != "":
		w.Start = name
	case commits["refs/remotes/origin/"+name] != "":
		w.Start = "origin/" + name
	case len(remotes) == 1:
		w.Start = remotes[0]
	case len(remotes) > 1:
		return w, fault.New(CodeNoStart, "several remotes have that branch: name one of %s", strings.Join(remotes, ", "))
	default:
		return w, fault.New(CodeNoStart, "there is no branch %.100q", name)
	}
	_, w.From, _ = strings.Cut(w.Start, "/")
	w.Base = commits["refs/remotes/"+w.Start]
	return w, nil
}

// Source returns the ref of the branch that w began from: the local one, or the remote's while only that has it.
func (w Worktree) Source(ctx context.Context, g Git) string {
	local := "refs/heads/" + w.From
	if w.Remote() != "" {
		if commit, err := g.object(ctx, local); err == nil && commit == "" {
			return "refs/remotes/" + w.Start
		}
	}
	return local
}

// Remote names the remote whose branch w began from, if it did.
func (w Worktree) Remote() string {
	if remote, ok := strings.CutSuffix(w.Start, "/"+w.From); ok {
		return remote
	}
	return ""
}
