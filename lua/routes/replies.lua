-- A swipe-reply goes to what sent the swiped message. Unswiped text answers a question only while that is the bot's
-- latest message.

local ask = require("features.agent.ask")
local conversation = require("conversation")
local projects = require("features.projects.projects")
local registry = require("stdlib.registry")
local router = require("stdlib.router")

---@param msg bridge.Message
---@param sent bridge.Sent
local function reply_to(msg, sent)
  local origin = router.origin(sent)
  if origin then
    origin.reply(msg, sent.origin, sent)
  end
end

--- Tells whether a message is `build PROJECT:`, which beats a swipe. "Build failed: why?" is a reply like any other.
---@param msg bridge.Message
---@return boolean
local function starts_a_build(msg)
  local route = registry.route("build")
  local request = route and route.match(msg)
  if type(request) ~= "table" or not request.name then
    return false
  end
  local match, _, code = bridge.project.resolve(bridge.text.trim(request.name))
  return projects.is_meant(match, code)
end

bridge.route({
  name = "swipe",
  match = function(msg)
    return router.origin(msg.swiped) and not starts_a_build(msg) and msg.swiped, "because_swipe"
  end,
  run = reply_to,
})

--- Tells whether a message is a bare "yes" or "no" to an agent's offer, and would otherwise reach another agent.
---@param msg bridge.Message
---@param origin table
---@return boolean
local function takes_up_an_offer(msg, origin)
  return origin.asked and msg.owner and ask.is_yes_or_no(msg)
    and (origin.kind == "build"
      or origin.kind == "conversation" and origin.thread and origin.thread.key ~= conversation.at(msg).key)
end

bridge.route({
  name = "answer",
  match = function(msg)
    local sent = msg.previous
    if not sent or msg.quote or msg.again or msg.kind ~= "text" and msg.kind ~= "sticker" then
      return
    end
    local answers = router.is_open(sent) and (msg.owner or not sent.origin.owner) and ask.is_meant(msg, sent.origin)
      or takes_up_an_offer(msg, router.about(sent))
    return answers and sent, "because_answer"
  end,
  run = reply_to,
})
