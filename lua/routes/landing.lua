-- The buttons that land a build's branch.

local merge = require("features.builds.merge")
local push = require("features.builds.push")

bridge.action({ name = "land_plan_merge", run = merge.plan })
bridge.action({ name = "land_merge", run = merge.run })
bridge.action({ name = "land_undo", run = merge.undo })
bridge.action({ name = "land_update", run = merge.update })
bridge.action({ name = "land_settle", run = merge.settle })

bridge.action({
  name = "land_plan_push",
  run = function(_, review)
    push.plan(review)
  end,
})

bridge.action({
  name = "land_plan_pull_request",
  run = function(_, review)
    push.plan(review, true)
  end,
})

bridge.action({ name = "land_push", run = push.run })
bridge.action({ name = "land_pull_request", run = push.run })
bridge.action({ name = "land_fix", run = push.fix })
bridge.schedule.handler({ name = "pull_checks", run = push.look })

bridge.action({
  name = "land_cancel",
  run = function(press)
    bridge.chat.edit({ id = press.message.id, text = bridge.word("land_cancelled") })
  end,
})
