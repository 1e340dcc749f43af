-- The owner's standing orders: recording them, and telling agents when there are some to read.

local agent = require("features.agent.agent")
local directives = require("features.capture.directives")

bridge.route({
  name = "directive",
  match = function(msg)
    local word, rest = msg.typed:sub(1, 40):match("^%s*(%a+):()")
    return word and word:lower() == "directive" and msg.typed:sub(rest), "because_directive"
  end,
  run = function(msg, text)
    directives.record(msg, text or msg.typed)
  end,
})

bridge.route({
  name = "plain_directive",
  match = function(msg)
    return bridge.settings.plain_directives and msg.owner and msg.typed ~= "", "because_plain"
  end,
  run = function(msg)
    directives.record(msg, msg.typed)
  end,
})

--- Chooses what to tell a run, if anything, so that it spends no request on an empty list.
---@param options bridge.RunOptions
---@param count bridge.DirectiveCount
---@return string?
local function reminder(options, count)
  if count.unacked > 0 then
    return "directives_unacked"
  elseif assert(bridge.system.status()).paused then
    return "directives_after_pause"
  elseif count.all == 0 then
    return nil
  end
  -- A conversation that goes on has read them already.
  local resumes = options.conversation and bridge.agent.conversation(options.conversation, agent.limits())
  return not resumes and "directives_standing" or nil
end

bridge.filter({
  name = "directives",
  on = "run",
  run = function(options)
    if options.command or options.profile == "capture" or not bridge.access.may("directives") then
      return
    end
    -- When the file cannot be read, the agent finds out why and can say so.
    local count = bridge.directives.count()
    local prompt = not count and "directives_standing" or reminder(options, count --[[@as bridge.DirectiveCount]])
    if prompt then
      options.prompt = options.prompt .. "\n" .. bridge.prompt(prompt, count)
    end
  end,
})
