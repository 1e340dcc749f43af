-- What the owner hears about the stored data.

bridge.on("database_damaged", function()
  bridge.send(bridge.word("database_damaged"))
end)
