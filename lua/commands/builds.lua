local build = require("features.builds.build")

bridge.command({
  name = "builds",
  share = "builds",
  run = function(msg)
    if msg.args == "" then
      return build.list(msg)
    end
    local verb, number = msg.args:lower():match("^(%a+)%s+#?(%d+)$")
    if verb ~= "cancel" and verb ~= "stop" then
      return msg:reply(bridge.word("builds_usage"))
    end
    msg:reply(build.stop({ id = tonumber(number) }) or bridge.word("build_not_running"))
  end,
})
