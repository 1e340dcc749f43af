---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---People and agents at this computer's keyboard.
---@class bridge.terminal
bridge.terminal = {}

---Counts the messages that `bridge poll` took and that wait for a reply.
---@return integer? result The number.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.terminal.unanswered() end
