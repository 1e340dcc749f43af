-- A swipe-reply goes to what sent the swiped message. Unswiped text answers a question only while that is the bot's
-- latest message.

local ask = require("features.agent.ask")
local router = require("stdlib.router")

---@param msg bridge.Message
---@param sent bridge.Sent
local function reply_to(msg, sent)
  local origin = router.origin(sent)
  if origin then
    origin.reply(msg, sent.origin, sent)
  end
end

bridge.route({
  name = "swipe",
  match = function(msg)
    return router.origin(msg.swiped) and msg.swiped, "because_swipe"
  end,
  run = reply_to,
})

bridge.route({
  name = "answer",
  match = function(msg)
    local sent = msg.previous
    local answers = sent and not msg.quote and not msg.again and (msg.kind == "text" or msg.kind == "sticker")
      and router.is_open(sent) and (msg.owner or not sent.origin.owner)
      and ask.is_meant(msg, sent.origin)
    return answers and sent, "because_answer"
  end,
  run = reply_to,
})
