package worktree

import "bridge/host/sys/fault"

// The stable codes of this package's errors.
const (
	CodeNoRepository  = "no_repository"   // the folder is missing, bare or not under git
	CodeSubfolder     = "subfolder"       // the folder lies inside a repository but is not its top
	CodeNoCommit      = "no_commit"       // there is nothing to branch from
	CodeNoStart       = "no_start"        // the branch to start from is not known
	CodeBadFolder     = "bad_folder"      // the worktree's place is taken, or lies inside the checkout
	CodeNotOurs       = "not_ours"        // the value did not come from Plan, or the branch is not a build's
	CodeNoBranch      = "no_branch"       // the branch is gone
	CodeMoved         = "moved"           // the branch is no longer at the commit that the caller named
	CodeBranchExists  = "branch_exists"   // Create was given a branch that is already there
	CodeBranchBlocked = "branch_blocked"  // another branch's name is in the way, as "a" is of "a/b"
	CodeBranchInUse   = "branch_in_use"   // the branch is checked out
	CodeFilter        = "filter_required" // a changed file needs one of the repository's filters, such as git-crypt
	CodeSubmodule     = "submodule_work"  // a submodule holds work that the branch cannot
	CodeGitFailed     = "git_failed"      // anything else
)

// Code returns the stable code of an error from this package, or "" for nil.
func Code(err error) string { return fault.Code(fault.Or(CodeGitFailed, err)) }
