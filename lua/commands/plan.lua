-- Planning first.

local plan = require("features.agent.plan")

bridge.command({ name = "plan", run = plan.command })
bridge.filter({ name = "plan_first", on = "run", run = plan.mark })

-- A bare /plan asks for the task.
bridge.origin({
  name = "plan",
  reply = plan.route,
  open = function()
    return true
  end,
})
