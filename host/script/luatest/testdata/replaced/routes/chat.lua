bridge.route({
  name = "chat",
  order = 90,
  match = function() return true end,
  run = function(msg) require("conversation").talk(msg) end,
})
