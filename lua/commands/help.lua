bridge.command({
  name = "start",
  run = function(msg)
    msg:reply(bridge.word("welcome"))
  end,
})

bridge.command({
  name = "help",
  run = function(msg)
    local lines = {}
    for i, command in ipairs(bridge.commands()) do
      lines[i] = bridge.word("help_line", command)
    end
    msg:reply(bridge.word("help", { commands = table.concat(lines, "\n") }))
  end,
})
