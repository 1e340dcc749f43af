---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---The owner's other computers. A folder on one is spelled `laptop:/code/shop`. Runs, builds, and the functions of project, worktree, diff, land and work take such a folder as any other. They may then fail with the code offline, no_computer, or unanswered if a merge, a push, an undo or a discard may have happened all the same.
---@class bridge.computers
bridge.computers = {}

---One of the owner's other computers.
---@class bridge.Computer
---@field name string # Its name, with which its projects, sessions and folders start.
---@field target string # What ssh is given to reach it.
---@field program? string # How its shell finds bridge, if not by that name.
---@field online boolean # It is connected.
---@field since number # When it came or went, or else when the hub started.
---@field problem? string # Why the latest attempt to connect failed.
---@field version string # The version of its bridge.
---@field projects integer # How many projects it has.
---@field engines? string[] # The names of those of agent.engines that are installed there.
---@field missing? string[] # What it lacks, with what to do about each.

---Lists them, without any network call.
---@return bridge.Computer[]? result Them by name. For another user the list is empty.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.computers.list() end

---Tries at once to reach a computer that is offline, and waits for that attempt.
---@param name string # The computer's name.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.computers.connect(name) end

---Asks a computer whether it is there, which takes up to two seconds if it has just gone to sleep.
---@param name string # The computer's name.
---@return boolean? result Whether it is.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.computers.probe(name) end

---Lets an event wait for a folder's computer, as agent.queue does for a turn.
---@param dir string # The folder.
---@param data any # Plain data for the turn event, whose handler calls this again.
---@param lane? string # The lane in which system.status lists the wait. It must have no other run.
---@return string? result Offline if the handler should end, nil once the computer can be reached, or the code with which the wait was ended.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.computers.await(dir, data, lane) end

---Ends an event's wait for a computer, or its turn there, with the code taken.
---@param event integer # The event's id.
---@return boolean? result False if it is too late.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.computers.cancel(event) end
