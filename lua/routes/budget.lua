-- Past a budget the first run gets a warning, and each later one a question.

local budget = require("features.agent.budget")

bridge.filter({
  name = "budget",
  on = "start",
  run = function(options)
    local settings = bridge.settings
    if settings.budget_percent or settings.budget_tokens or settings.budget_usd then
      return budget.check(options.msg)
    end
  end,
})
