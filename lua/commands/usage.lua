local usage = require("features.status.usage")

bridge.command({
  name = "usage",
  share = "projects",
  run = function(msg)
    bridge.chat.typing(true)
    msg:reply(msg.quote and usage.swiped(msg) or usage.week())
  end,
})
