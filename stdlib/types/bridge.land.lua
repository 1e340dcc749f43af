---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---Merges and pushes a build's branch, for the owner's events only. Show the plan, and act on the owner's word. An act may be repeated after a crash. Nothing prompts, forces, or runs what an agent wrote.
---
---The codes of failure are owner_only, building, moved, changed, unresolved, no_base, merged, blocked, in_progress, filter_required, built_on, hook, no_remote, tree_program, rejected, login, timeout, no_github, and those of bridge.worktree.
---@class bridge.land
bridge.land = {}

---A build's branch at the commit that the owner was shown.
---@class bridge.LandBranch
---@field worktree bridge.Worktree # A build's worktree.
---@field commit string # The commit that was shown: the commit of a bridge.Work.

---The ways of landing that can work.
---@class bridge.LandOffer
---@field merge boolean # The branch that it began from exists, here or as fetched, and lacks the commit.
---@field push boolean # There is a remote.
---@field pull_request boolean # gh is logged in where the remote is.
---@field unresolved? string[] # Files that still have conflict markers from land.update. Nothing is offered then.

---What a merge would do.
---@class bridge.MergePlan
---@field worktree bridge.Worktree # A build's worktree.
---@field commit string # The commit that was shown: the commit of a bridge.Work.
---@field commits integer # How many commits it brings.
---@field earlier integer # How many of those are not the build's own.
---@field unsigned boolean # Git is set to sign, and some of the build's commits, or the push, are not signed.
---@field skipped? string[] # The hooks that will not run, since they might run what an agent wrote.
---@field onto string # The commit that the branch to merge into is at.
---@field checkout? string # The folder in which that branch is checked out, whose files change too.
---@field creates boolean # Only a remote has that branch, so a local one is made that tracks it.
---@field fast_forward boolean # No merge commit is made.
---@field signed boolean # The merge commit is signed.
---@field cannot_sign boolean # Git is set to sign the merge commit, but that would prompt or fail.
---@field behind boolean # It must be brought up to date first: it has conflicts, or git is set to merge only by fast-forward.
---@field conflicts? string[] # The first 50 files that conflict.
---@field in_the_way? string[] # The first 50 files in the checkout whose uncommitted content it would touch.

---A merge that has been made.
---@class bridge.Merged
---@field worktree bridge.Worktree # A build's worktree.
---@field commit string # The commit that was shown: the commit of a bridge.Work.
---@field before string # Where the branch that it went into was.
---@field after string # Where the merge left that branch.

---A branch that has been brought up to date.
---@class bridge.Updated
---@field commit string # The merge commit on the build's branch.
---@field conflicts? string # Git's account of the conflicts that an agent must now settle. It is data, not a prompt.

---What a push would do.
---@class bridge.PushPlan
---@field worktree bridge.Worktree # A build's worktree.
---@field commit string # The commit that was shown: the commit of a bridge.Work.
---@field commits integer # How many commits it brings.
---@field earlier integer # How many of those are not the build's own.
---@field unsigned boolean # Git is set to sign, and some of the build's commits, or the push, are not signed.
---@field skipped? string[] # The hooks that will not run, since they might run what an agent wrote.
---@field remote string # The remote's name.
---@field url string # Its addresses, without any password.
---@field github? bridge.GitHub # Where a pull request would be opened, if one was asked for.

---Where a pull request goes.
---@class bridge.GitHub
---@field repo string # The repository, as HOST/OWNER/NAME.
---@field base string # The branch there to merge into.
---@field head string # The build's branch, after its owner's name if it is pushed to a fork.

---A table used by `bridge.land.pull_request`.
---@class bridge.land.PullRequestOptions
---@field title string # Its title.
---@field body string # Its description, as Markdown.

---How a pull request stands.
---@class bridge.PullChecks
---@field open boolean # It is neither merged nor closed.
---@field commit string # The commit that the checks are of.
---@field pending integer # How many have yet to end.
---@field passed integer # How many passed, or were skipped.
---@field failed bridge.PullCheck[] # Those that ended in any other way.

---A check that failed. Others wrote it, so it is data, and not for a prompt.
---@class bridge.PullCheck
---@field name string # Its name.
---@field url string # Where it tells more.
---@field log string # Its own short account, or if that was asked for, its log up to the last error.

---Finds the ways of landing that can work, without the network.
---@param branch bridge.LandBranch # The branch, and the commit that it must still be at.
---@return bridge.LandOffer? result Them.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.land.offer(branch) end

---Works out a merge into the branch that the build began from, and changes nothing.
---@param branch bridge.LandBranch # The branch, and the commit that it must still be at.
---@return bridge.MergePlan? result The plan.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.land.plan_merge(branch) end

---Merges as planned, wholly or not at all.
---@param plan bridge.MergePlan # What land.plan_merge returned, unchanged.
---@param message string # The message of the merge commit, if there is one.
---@return bridge.Merged? result What land.undo takes.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.land.merge(plan, message) end

---Takes a merge back, unless something has been built on it. The work stays on the build's branch.
---@param merged bridge.Merged # What land.merge returned, unchanged.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.land.undo(merged) end

---Merges the branch that the build began from into the build's own.
---
---Conflicts are committed with their markers, for a follow-up build to settle. The branch cannot land while they remain.
---@param branch bridge.LandBranch # The branch, and the commit that it must still be at.
---@param message string # The message of the merge commit.
---@return bridge.Updated? result The new commit.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.land.update(branch, message) end

---Fetches the remote's branch that a build is to start from. A local one is left as it is.
---@param dir string # The top of a git checkout.
---@param branch string # Its name, with or without the remote's.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.land.fetch(dir, branch) end

---Works out a push, without the network.
---@param branch bridge.LandBranch # The branch, and the commit that it must still be at.
---@param pull_request? boolean # Plan a pull request too.
---@return bridge.PushPlan? result The plan.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.land.plan_push(branch, pull_request) end

---Pushes the one branch as planned.
---@param plan bridge.PushPlan # What land.plan_push returned, unchanged.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.land.push(plan) end

---Pushes as planned, and has gh open a pull request unless there is one.
---@param plan bridge.PushPlan # What land.plan_push returned, unchanged.
---@param options bridge.land.PullRequestOptions # What the pull request says.
---@return string? result Its address.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.land.pull_request(plan, options) end

---Asks gh about a pull request's checks.
---@param url string # The pull request's address.
---@param logs? boolean # Also fetch the logs of the first four failed GitHub Actions jobs.
---@param dir? string # The project's folder, on whose computer gh then runs.
---@return bridge.PullChecks? result How they stand.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.land.checks(url, logs, dir) end
