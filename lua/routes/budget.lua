-- Past a budget the first run gets a warning, and each later one a question.

local budget = require("features.agent.budget")

bridge.filter({ name = "budget", on = "start", run = budget.check })
