local receipt = require("features.status.receipt")

bridge.command({
  name = "why",
  run = function(msg)
    receipt.tell(msg)
  end,
})
