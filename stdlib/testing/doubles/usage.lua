--- Fields to lay over what each function of bridge.usage returns.
---@class bridge.testing.Usage
---@field report table
---@field spent table
---@field weekly? table Without it there is no reading.
---@field messages table<integer, table> By the message's id.

---@class bridge.testing.Bot
---@field usage bridge.testing.Usage
---@field dashboard bridge.DashboardState What bridge.dashboard.open returns while the dashboard is on.
---@field dashboard_errors string[] What bridge.dashboard.error was given.

---@type bridge.testing.Double
return function(fake, bot, world)
  local off = false
  bot.usage = { report = {}, spent = {}, messages = {} }
  bot.dashboard = { loopback = "http://127.0.0.1:7483/?key=KEY" }
  bot.dashboard_errors = {}

  function fake.usage.report()
    return world.merge({ now = world.now }, bot.usage.report)
  end

  function fake.usage.spent()
    return bot.usage.spent
  end

  function fake.usage.weekly()
    return bot.usage.weekly
  end

  function fake.usage.message(id)
    return bot.usage.messages[id] or {}
  end

  function fake.dashboard.error(text)
    table.insert(bot.dashboard_errors, text)
  end

  function fake.dashboard.open(change)
    if change and change.on ~= nil then
      off = not change.on
    end
    return off and { off = "switched" } or bot.dashboard
  end
end
