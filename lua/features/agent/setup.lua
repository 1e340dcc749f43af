-- Adds the shipped helpers to the API.

local agent = require("features.agent.agent")
local ask = require("features.agent.ask")
local registry = require("stdlib.registry")

--- Runs the agent as a conversation does: with the settings and prompts, typing, progress and approval buttons.
---@param options bridge.RunOptions
---@return bridge.Run? run Nil unless it succeeded.
---@return string? message What went wrong, worded for the chat.
---@return string? code What went wrong, as in bridge.Run.
---@return bridge.Run? failed What there is of a run that failed.
function bridge.agent.run(options)
  return agent.run(options)
end

--- Asks a question and waits for a button or for typed text. Other messages are handled meanwhile.
---@param options string|bridge.AskOptions
---@return any answer The choice's value, or the text. Nil without an answer.
---@return string? message
---@return string? code "timeout" or "withdrawn".
function bridge.ask(options)
  return ask.ask(options)
end

-- With a full disk no handler can run, so the host gets this notice ahead of need. It is plain text.
registry.describers.not_stored = function()
  return bridge.word("not_stored")
end
