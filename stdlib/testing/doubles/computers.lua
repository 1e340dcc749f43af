---@class bridge.testing.Bot
---@field computers bridge.Computer[] The owner's other computers. There are none at first.

---@type bridge.testing.Double
return function(fake, bot)
  bot.computers = {}

  function fake.computers.list()
    return bot.computers
  end

  function fake.computers.connect() end
end
