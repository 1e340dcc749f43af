---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---What turns with the profile work have changed in a project's folder. The snapshots lie in the bridge's state, and hold no secret file.
---
---The codes of failure are owner_only, too_large, and none where there is no such turn.
---@class bridge.work
bridge.work = {}

---A table used by `bridge.work.changes`.
---@class bridge.work.ChangesTurn
---@field dir string # The project's folder.
---@field conversation string # The conversation that edits it.
---@field id? string # The id of a turn's changes. By default the conversation's latest that are not undone.

---A table used by `bridge.work.undo`.
---@class bridge.work.UndoOptions
---@field dir string # The project's folder.
---@field conversation string # The conversation that edits it.
---@field id? string # The id of a turn's changes. By default the conversation's latest that are not undone.
---@field redo? boolean # Make the changes of an undone turn again.
---@field note? string # What the agent is told with its next prompt. The turn's time and the numbers of files follow it, as JSON.

---What came of taking a turn back.
---@class bridge.Undone
---@field id string # What work.changes and work.undo take.
---@field began number # When the turn began.
---@field range bridge.DiffRange # Its two snapshots, for bridge.diff.
---@field listing bridge.DiffListing # The totals, and the first ten files.
---@field beyond bridge.Paths # What has changed too, and is in no snapshot: files that are ignored, secret or too large.
---@field commits? boolean # The repository's commit or branch has changed, which stays so.
---@field outside? boolean # The owner let it run a command outside the sandbox, or edit a file elsewhere.
---@field error? string # Why the changes are unknown, and cannot be undone.
---@field restored bridge.Paths # The files that are as they were.
---@field kept bridge.Paths # Those that have changed since, and were left alone.
---@field failed bridge.Paths # Those that could not be written, or of which there is no copy.

---Takes a first snapshot, which shows that turns there can be undone and makes the next one quick.
---@param dir string # The project's folder.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.work.prepare(dir) end

---Looks up what a turn has changed.
---@param turn bridge.work.ChangesTurn # Which turn.
---@return bridge.Changes? result That.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.work.changes(turn) end

---Puts back the files that a turn has changed, except those that have changed again since.
---
---An event that is handled again after a crash completes the same undo.
---@param options bridge.work.UndoOptions # Which turn.
---@return bridge.Undone? result What came of it. The code is busy while a run edits the folder, and done if the turn has been taken back already.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.work.undo(options) end
