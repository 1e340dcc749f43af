bridge.command({
  name = "usage",
  run = function(msg)
    local usage = require("usage")
    bridge.chat.typing(true)
    if not msg.quote then
      return msg:reply(usage.week(assert(bridge.usage.report("7d"))))
    end
    local story = msg.quote.message_id and bridge.receipt.story({ message_id = msg.quote.message_id })
    if not story then
      return msg:reply(bridge.word("usage_message_unknown"))
    end
    msg:reply(usage.message(assert(bridge.usage.message(story.id)), not story.done))
  end,
})
