-- A swipe-reply goes to what sent the swiped message. Unswiped text answers a question only while that is the bot's
-- latest message.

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
  order = 40,
  match = function(msg)
    local origin = router.origin(msg.swiped)
    return origin and msg.swiped, origin and "it swipes a message of the kind " .. origin.name
  end,
  run = reply_to,
})

bridge.route({
  name = "answer",
  order = 60,
  match = function(msg)
    local sent = msg.previous
    local answers = sent and not msg.quote and not msg.again and (msg.kind == "text" or msg.kind == "sticker")
      and router.is_open(sent) and sent.origin.typed ~= false and (msg.owner or not sent.origin.owner)
    return answers and sent, "the bot's latest message is an open question"
  end,
  run = reply_to,
})
