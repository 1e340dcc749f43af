local receipt = require("features.status.receipt")

bridge.command({ name = "why", run = receipt.tell })
