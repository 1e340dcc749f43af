package api

import (
	"cmp"

	"bridge/host/agent/builds"
	"bridge/host/agent/diff"
	"bridge/host/agent/worktree"
	"bridge/host/script"
	"bridge/host/sys/fault"
)

type worktreeArg struct {
	Worktree worktree.Worktree `json:"worktree" doc:"What worktree.plan returned, or a build's worktree."`
}

type checkoutArg struct {
	Dir string `json:"dir" at:"folder" doc:"The top of a git checkout."`
}

var worktreeModule = module("worktree",
	"Git worktrees on branches under `bridge/`. Nothing here changes the checkout, uses the network or runs a hook.\n\n"+
		"The order is plan, store the value, create, work, finish. The codes of failure are no_repository, subfolder, "+
		"no_commit, no_start, bad_folder, not_ours, no_branch, branch_exists, branch_blocked, branch_in_use and git_failed.",
	script.DeclareClass[worktree.Worktree]("Worktree", "A branch and its folder, as plain data."),
	script.DeclareClass[worktree.Result]("Work", "What is on a branch since its branch point."),
	script.DeclareClass[worktree.Supplied]("Supplied", "What a worktree has of the checkout's untracked files."),
	script.DeclareClass[worktree.Ignored]("Ignored", "A file that git ignores, or a folder with many."),
	script.DeclareClass[worktree.Change]("Change", "One line of a diffstat."),
	declare("check", script.Effect, "Tells whether a folder is the top of a checkout with a commit.", checkCheckout),
	declare("plan", script.Effect, "Chooses a branch point, a branch and a folder, and creates nothing.\n\n"+
		"Returns the value that the other functions take.", planWorktree),
	declare("create", script.Waits, "Makes the branch and checks it out.",
		func(c call, a worktreeArg) (none, error) {
			return none{}, worktreeFailure(a.Worktree.Create(c.Ctx))
		}),
	declare("reopen", script.Waits, "Checks the branch out again in the same folder.",
		func(c call, a worktreeArg) (none, error) {
			return none{}, worktreeFailure(a.Worktree.Reopen(c.Ctx))
		}),
	declare("finish", script.Waits, "Commits what is left, and removes the folder, and the branch if it has no work.\n\n"+
		"Returns the work, also when the folder had to stay.", finishWorktree),
	declare("work", script.Waits, "Looks at the branch.\n\nReturns its commits and changes as they are now.",
		func(c call, a worktreeArg) (worktree.Result, error) {
			work, err := a.Worktree.Work(c.Ctx)
			return worktree.Result{Summary: work}, worktreeFailure(err)
		}),
	declare("diff", script.Waits, "Writes the patch of the branch's work, in which secret files are only named.\n\n"+
		"Returns the path of a new file, for the caller to remove.", diffWorktree),
	declare("discard", script.Waits, "Deletes the branch and the ignored files that are kept with it, unless it is checked out.",
		func(c call, a worktreeArg) (none, error) {
			return none{}, worktreeFailure(c.noteFate(a.Worktree, builds.Discarded, a.Worktree.Discard(c.Ctx)))
		}),
)

func worktreeFailure(err error) error { return fault.Or(worktree.CodeGitFailed, err) }

func checkCheckout(c call, a checkoutArg) (none, error) {
	dir, err := c.openPath(a.Dir)
	if err != nil {
		return none{}, err
	}
	return none{}, worktreeFailure(worktree.Check(c.Ctx, dir))
}

func planWorktree(c call, a struct {
	checkoutArg
	Title string `json:"title" doc:"The words to name the branch after."`
	From  string `json:"from,omitempty" doc:"The local or fetched branch to start from. By default the checkout's HEAD."`
}) (worktree.Worktree, error) {
	dir, err := c.openPath(a.Dir)
	if err != nil {
		return worktree.Worktree{}, err
	}
	planned, err := c.Builds.Site.Plan(c.Ctx, dir, a.Title, a.From)
	return planned, worktreeFailure(err)
}

func finishWorktree(c call, a struct {
	worktreeArg
	Message string `json:"message" doc:"The message for the commit of what is uncommitted."`
}) (worktree.Result, error) {
	work, err := a.Worktree.Finish(c.Ctx, a.Message)
	return work, worktreeFailure(err)
}

func diffWorktree(c call, a worktreeArg) (string, error) {
	work, err := a.Worktree.Work(c.Ctx)
	if err != nil {
		return "", worktreeFailure(err)
	}
	base := a.Worktree.Base
	return c.writePatch(diff.Range{Dir: a.Worktree.GitDir, From: cmp.Or(work.Since, base), To: cmp.Or(work.Commit, base)})
}
