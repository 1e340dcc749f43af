-- Finding things again, with no agent.

local find = require("features.search.find")
local get = require("features.search.get")

bridge.command({
  name = "find",
  run = function(msg)
    find.page(msg, { words = msg.args, skip = 0, user = msg.from.id })
  end,
})
bridge.action({ name = "find_more", run = find.page })
bridge.action({ name = "find_open", run = find.open })

bridge.command({ name = "get", owner = true, run = get.command })
