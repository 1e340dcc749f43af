---@class bridge.testing.Bot
---@field status table Fields to lay over what bridge.system.status returns.

---@param fake table
---@param bot bridge.testing.Bot
---@param world bridge.testing.World
return function(fake, bot, world)
  local started = world.now
  bot.status = {}

  function fake.system.status()
    local status = { version = "test", pid = 1, started = started, paused = world.paused, generation = 1, runs = {} }
    for i, run in ipairs(bot.agent.active) do
      status.runs[i] = run.info
    end
    return world.merge(status, bot.status)
  end
end
