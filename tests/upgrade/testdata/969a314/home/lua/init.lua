bridge.action { name = "cheer", run = function(_, data) bridge.send("Hooray for " .. data.who) end }
bridge.command { name = "count", run = function(msg)
  local tally = bridge.store.update("tally", function(old) return { n = (old and old.n or 0) + 1, of = old and old.of or msg.args } end)
  msg:reply { text = tally.n .. " " .. tally.of, buttons = { { { text = "Cheer", action = "cheer", data = { who = tally.of } } } } }
end }
