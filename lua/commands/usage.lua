bridge.command({
  name = "usage",
  share = "projects",
  run = function(msg)
    local usage = require("usage")
    bridge.chat.typing(true)
    msg:reply(msg.quote and usage.swiped(msg) or usage.week())
  end,
})
