-- A /command, or a whole message that is one of the bare words. No agent runs, unless the command is the agent's.

local ask = require("features.agent.ask")
local conversation = require("conversation")
local format = require("format")
local invocation = require("features.agent.invocation")
local projects = require("features.projects.projects")
local router = require("stdlib.router")
local spelling = require("stdlib.spelling")
local tables = require("stdlib.tables")

--- Finds the conversation whose agent has the command that a message is.
---@param msg bridge.Message
---@return bridge.Thread?
local function thread_with(msg)
  local thread = msg.typed:find("^/") and not projects.not_a_conversation(msg)
    and (projects.swiped(msg) or conversation.at(msg))
  return thread and invocation.of(msg, thread) and thread or nil
end

---@param msg bridge.Message
---@return string? name
---@return string? why
local function command_in(msg)
  if msg.command then
    return msg.command, "because_command"
  elseif thread_with(msg) then -- such as /code-review, or a caption, which Telegram takes for no command
    return "", "because_command"
  end
  local settings = bridge.settings
  local word = format.bare(msg)
  if not word then
    return nil
  elseif format.among(settings.stop_words, word) then
    return "stop", "because_stop"
  elseif format.among(settings.stop_all_words, word) then
    return "stopall", "because_stop"
  end
  -- "Now" or "resume" may well be meant as an answer, but an emergency stop never is.
  if word == "pause" or format.among(settings.bare_commands, word) and router.command(word)
    and not (msg.quote and msg.quote.from_this_bot)
    and not (router.is_open(msg.previous) and ask.is_meant(msg, msg.previous.origin)) then
    return word, "because_word"
  end
end

--- What other programs call our commands.
local MEANT = { cancel = "stop", clear = "new", reset = "new" }
--- What is done without a slash, and the word that shows how.
local FORMS = {
  build = "build_usage", note = "note_empty", remind = "reminder_usage", directive = "directive_empty",
  merge = "land_by_button", push = "land_by_button",
}

--- Words that there is no such command, and what was probably meant.
---@param name string
---@return string
local function unknown(name)
  if FORMS[name] then
    return bridge.word(FORMS[name])
  end
  local names = tables.pluck(bridge.commands(), "name")
  local meant = MEANT[name] or names[spelling.near(name, names) or 0]
  return bridge.word(meant and "mistyped_command" or "unknown_command", { command = "/" .. name, meant = meant })
end

bridge.route({
  name = "command",
  match = command_in,
  run = function(msg, name)
    local command = router.command(name)
    local thread = not command and thread_with(msg)
    if thread then
      return conversation.talk(msg, { thread = thread })
    elseif not command then
      return msg:reply({ text = unknown(name), buttons = { { format.chat_button(msg) } } })
    elseif command.owner and not msg.owner then
      return msg:reply(bridge.word("owner_only"))
    elseif command.share and not bridge.access.may(command.share) then
      return msg:reply(bridge.word("not_shared"))
    end
    command.run(msg)
  end,
})
