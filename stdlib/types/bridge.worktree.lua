---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---Git worktrees on branches under `bridge/`. Nothing here changes the checkout, uses the network or runs a hook.
---
---The order is plan, store the value, create, work, finish. The codes of failure are no_repository, subfolder, no_commit, no_start, bad_folder, not_ours, no_branch, branch_exists, branch_blocked, branch_in_use and git_failed.
---
---For another user the code is not_shared, or a list is empty, unless the setting `share` has projects.
---@class bridge.worktree
bridge.worktree = {}

---Tells whether a folder is the top of a checkout with a commit.
---@param dir string # The top of a git checkout.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.worktree.check(dir) end

---Chooses a branch point, a branch and a folder, and creates nothing.
---@param dir string # The top of a git checkout.
---@param title string # The words to name the branch after.
---@param from? string # The local or fetched branch to start from. By default the checkout's HEAD.
---@return bridge.Worktree? result The value that the other functions take.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.worktree.plan(dir, title, from) end

---Makes the branch and checks it out.
---@param worktree bridge.Worktree # What worktree.plan returned, or a build's worktree.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.worktree.create(worktree) end

---Checks the branch out again in the same folder.
---@param worktree bridge.Worktree # What worktree.plan returned, or a build's worktree.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.worktree.reopen(worktree) end

---Commits what is left, and removes the folder, and the branch if it has no work.
---@param worktree bridge.Worktree # What worktree.plan returned, or a build's worktree.
---@param message string # The message for the commit of what is uncommitted.
---@return bridge.Work? result The work, also when the folder had to stay.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.worktree.finish(worktree, message) end

---Looks at the branch.
---@param worktree bridge.Worktree # What worktree.plan returned, or a build's worktree.
---@return bridge.Work? result Its commits and changes as they are now.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.worktree.work(worktree) end

---Writes the patch of the branch's work, in which secret files are only named.
---@param worktree bridge.Worktree # What worktree.plan returned, or a build's worktree.
---@return string? result The path of a new file, for the caller to remove.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.worktree.diff(worktree) end

---Deletes the branch and the ignored files that are kept with it, unless it is checked out.
---@param worktree bridge.Worktree # What worktree.plan returned, or a build's worktree.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.worktree.discard(worktree) end
