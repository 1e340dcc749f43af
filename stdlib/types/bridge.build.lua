---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---Agents that write code on a branch of their own, each in a process that outlives the daemon.
---
---For another user the code is not_shared, or a list is empty, unless the setting `share` has builds.
---@class bridge.build
bridge.build = {}

---A table used by `bridge.build.start`.
---@class bridge.build.StartOptions
---@field task string # What is to be done, for lists and reports.
---@field title? string # The words to name a new branch after.
---@field prompt string # The instruction. The agent gets the event's message from bridge poll. If it is empty, only the check runs.
---@field data? string # Others' text, such as a log, which the agent gets from bridge poll in place of the event's message.
---@field commit string # The message for the commit of what the agent leaves uncommitted, unless its answer has a code block of the kind commit. {files} stands for the changed files.
---@field project? string # The name to show for the repository.
---@field dir? string # The checkout to branch from.
---@field from? string # With dir, the local or fetched branch to start from. By default the checkout's HEAD.
---@field context? integer # An event that a conversation answered. bridge poll then also shows that conversation's latest exchanges.
---@field after? integer # Instead of dir, a build whose branch and session to go on with.
---@field replaces? integer # An open build to end with the code replaced. This one gets its message too.
---@field system? string # Text to add to the agent's system prompt.
---@field model? string # A model's name or alias. By default the agent's own.
---@field engine? bridge.EngineChoice # Which agent runs. A conversation that was another's begins afresh.
---@field effort? string # How hard the model thinks, as the engine names it. By default the agent's own.
---@field plan? boolean # Change nothing until the owner has approved a plan, also in the conversation's later turns.
---@field screen? boolean # What needs no asking becomes a request too, marked as unasked.
---@field calls? table<string, string> # The descriptions of the bridge's calls by name, which make tools of them, and the other texts of those tools that an engine adds.
---@field shown? string[] # Secret files that commands in the sandbox may read, by their paths in the working folder.
---@field cut_off? string # The prompt with which it goes on after an outage has cut it off.
---@field steers? boolean # The owner's prompt may join the run ahead in its lane, after that run's current tool. The code is then steered.
---@field copy? string[] # More to copy from the checkout than its ignored dependency folders and what its .worktreeinclude names, as lines of a .gitignore. !NAME leaves a dependency folder out.
---@field setup? string # A shell line that prepares the worktree. It runs as the agent's commands do.
---@field check? string # A shell line that checks the final tree, likewise.
---@field setup_failed? string # What is added to the prompt if setup fails. {log} stands for the file with its output.
---@field check_failed? string # The prompt with which a failed check goes back to the agent, twice at most, likewise.
---@field step_timeout? bridge.Duration # How long setup, and each check, may take.
---@field recheck? boolean # Run the check even if nothing has changed.
---@field denial? string # What the agent is told when its profile refuses a call, or a denial gives no reason.
---@field unanswered? string # What the agent is told when a request expires.
---@field timeout? bridge.Duration # How long the build may take.
---@field stall? bridge.Duration # How long the agent may be silent.
---@field ask_timeout? bridge.Duration # How long a request waits before it is denied.
---@field max_wait? bridge.Duration # How long it may wait for its turn before it ends as stale.

---Starts a build, or puts it in line, and does not wait for it.
---
---Its events come where this event came from. However it ends, its work is committed and build_finished follows.
---@param options bridge.build.StartOptions # What to build.
---@return bridge.Build? result The build. The code is owner_only, gone, too_many, or one of bridge.worktree's.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.build.start(options) end

---Lists the running and waiting builds.
---@param finished? integer # How many of the latest finished builds to add, up to 100.
---@return bridge.Build[]? result Them, oldest first.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.build.list(finished) end

---Asks a build to stop.
---
---The code is gone when it is not running or waiting.
---@param id integer # The build's number.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.build.stop(id) end
