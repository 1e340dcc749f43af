-- Adds the shipped helpers to the API. Each loads its module on first use, since most events need neither.

--- Runs the agent as a conversation does: with the settings and prompts, typing, progress and approval buttons.
---@param options bridge.RunOptions
---@return bridge.Run? run Nil unless it succeeded.
---@return string? message What went wrong, worded for the chat.
---@return string? code What went wrong, as in bridge.Run.
---@return bridge.Run? failed What there is of a run that failed.
function bridge.agent.run(options)
  return require("agent").run(options)
end

--- Asks a question and waits for a button or for typed text. Other messages are handled meanwhile.
---@param options string|bridge.AskOptions
---@return any answer The choice's value, or the text. Nil without an answer.
---@return string? message
---@return string? code "timeout" or "withdrawn".
function bridge.ask(options)
  return require("ask").ask(options)
end

-- With a full disk no handler can run, so the host gets this notice ahead of need. It is plain text.
require("stdlib.registry").describers.not_stored = function()
  return bridge.word("not_stored")
end
