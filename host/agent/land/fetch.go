package land

import (
	"context"
	"strings"
	"time"

	"bridge/host/agent/worktree"
	"bridge/host/sys/proc"
)

const fetchPatience = 2 * time.Minute

// Fetch brings up to date the remote's branch that a planned worktree is to start at, and changes no other ref. It does
// nothing for a local branch, or where there is no remote.
func (l Lander) Fetch(ctx context.Context, w worktree.Worktree, name string) error {
	at, err := l.open(ctx, Branch{Worktree: w, Commit: w.Base})
	if err != nil {
		return err
	}
	_, valid, _ := at.git.Ask(ctx, "check-ref-format", "refs/heads/"+name)
	_, local, _ := at.git.Ask(ctx, "show-ref", "--quiet", "--verify", "refs/heads/"+name)
	if known, err := w.StartingAt(ctx, name); err == nil {
		name = known.Start
	}
	remote, branch, _ := strings.Cut(name, "/")
	if branch == "" || at.git.Config()["remote."+remote+".url"] == "" {
		remote, branch = at.pushRemote(), name
	}
	if !valid || local || remote == "" {
		return nil
	} else if err := at.checkPrograms(ctx, `^(core\.(sshcommand|gitproxy|alternaterefscommand)|credential\..*helper|remote\..*\.(uploadpack|vcs))$`); err != nil {
		return err
	}
	return failure(l.online(at.git).Exec(ctx, proc.Spec{Timeout: fetchPatience, Args: []string{
		"git", "fetch", "--quiet", "--no-tags", "--no-prune", "--no-recurse-submodules", "--no-auto-gc", "--no-write-fetch-head", "--refmap=",
		"--", remote, "+refs/heads/" + branch + ":refs/remotes/" + remote + "/" + branch,
	}}))
}
