bridge.command({
  name = "usage",
  run = function(msg)
    local usage = require("usage")
    bridge.chat.typing(true)
    if not msg.quote then
      return msg:reply(usage.week(assert(bridge.usage.report("7d"))))
    end
    local cost, problem, code = bridge.usage.message(msg.quote.message_id or 0)
    if code == "unknown" then
      return msg:reply(bridge.word("usage_message_unknown"))
    end
    msg:reply(usage.message(assert(cost, problem)))
  end,
})
