---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---People and agents at this computer's keyboard. For another user no terminal is listed, and the code is owner_only.
---@class bridge.terminal
bridge.terminal = {}

---Counts the messages that `bridge poll` took and that wait for a reply.
---@return integer? result The number.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.terminal.unanswered() end

---Lists the live terminals, which need no hook for that.
---@return bridge.Terminal[]? result Them, oldest first.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.terminal.list() end

---Reads the latest text of a terminal's agent, also after it has closed.
---@param id string # The terminal's id.
---@return string? result It, which may be empty.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.terminal.last_answer(id) end

---Leaves a note that the hooks add to the next prompt typed in a terminal.
---
---Of all its notes, the prompt gets the latest 10 KB.
---@param id string # The terminal's id.
---@param text string # What its agent is told.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.terminal.tell(id, text) end
