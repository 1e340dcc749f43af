bridge.command({
  name = "why",
  run = function(msg)
    require("receipt").tell(msg)
  end,
})
