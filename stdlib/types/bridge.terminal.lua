---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---People and agents at this computer's keyboard.
---@class bridge.terminal
bridge.terminal = {}

---Decides the prompt of a terminal_prompt event.
---
---Without a decision the terminal shows its usual prompt. The function is not called if the terminal has stopped waiting, and its questions are withdrawn when it does.
---@param id string # The event's id.
---@param decide fun(request: bridge.AgentRequest): bridge.AgentDecision? # Gets what is asked.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.terminal.decide(id, decide) end

---Counts the messages that `bridge poll` took and that wait for a reply.
---@return integer? result The number.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.terminal.unanswered() end
