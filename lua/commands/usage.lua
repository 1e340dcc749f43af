bridge.command({
  name = "usage",
  run = function(msg)
    local usage = require("usage")
    bridge.chat.typing(true)
    if not msg.quote then
      return msg:reply(usage.week(assert(bridge.usage.report("7d"))))
    end
    local id = msg.swiped and msg.swiped.event
    if not id then
      return msg:reply(bridge.word("usage_message_unknown"))
    end
    msg:reply(usage.message(assert(bridge.usage.message(id))))
  end,
})
