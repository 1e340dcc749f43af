local target = require("features.sessions.target")

bridge.command({
  name = "sessions",
  share = "sessions",
  aliases = { "s", "sesiones" },
  run = function(msg)
    local live = assert(bridge.sessions.list())
    if #live == 0 then
      return msg:reply(bridge.word("sessions_none"))
    end
    target.ask(msg, live)
  end,
})
