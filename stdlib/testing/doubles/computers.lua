---@class bridge.testing.Bot
---@field computers bridge.Computer[] The owner's other computers. There are none at first.

---@type bridge.testing.Double
return function(fake, bot)
  bot.computers = {}

  function fake.computers.list()
    return bot.computers
  end

  function fake.computers.connect() end

  function fake.computers.probe(name)
    for _, computer in ipairs(bot.computers) do
      if computer.name == name then
        return computer.online
      end
    end
    return false
  end
end
