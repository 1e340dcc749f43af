-- Finds which of the owner's or the project's own commands a message is.

local engines = require("features.agent.engines")

local invocation = {}

--- Takes "/name arguments" apart, if the conversation's agent has that command.
---@param msg bridge.Message
---@param thread bridge.Thread
---@param words? string What the sender asked, if not all that they typed.
---@return bridge.AgentInvocation?
function invocation.of(msg, thread, words)
  local name, arguments = (words or msg.typed):match("^/([^%s/]+)(.*)$")
  if not name or arguments:find("^/") then
    return nil
  end
  name = bridge.text.lower((name:gsub("@.*", ""))) -- in a group, the menu adds the bot's name
  local engine = engines.choice(engines.of(thread.key, thread.project))
  for _, command in ipairs(bridge.agent.commands(thread.dir, engine) or {}) do
    if name == command.word or name == bridge.text.lower(command.name) then
      -- In strict mode the arguments would reach the model outside `bridge poll`.
      return { name = command.name, arguments = not bridge.settings.strict and bridge.text.trim(arguments) or nil }
    end
  end
end

return invocation
