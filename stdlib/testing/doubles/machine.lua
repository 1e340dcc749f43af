---@class bridge.testing.Bot
---@field machine { load: bridge.MachineLoad, disks: bridge.Disk[] } What bridge.machine measures.

local GB = 1024 ^ 3

---@type bridge.testing.Double
return function(fake, bot)
  bot.machine = {
    load = { cpu = 10, cores = 4, memory = { total = 16 * GB, free = 12 * GB, percent = 25 } },
    disks = { { path = "/", total = 500 * GB, free = 200 * GB, percent = 60 } },
  }

  function fake.machine.load()
    return bot.machine.load
  end

  function fake.machine.disks()
    return bot.machine.disks
  end
end
