local registry = require("stdlib.registry")

---@class bridge.testing.Bot
---@field presence { keyboard: boolean?, place: string?, mode: string? } Where the owner is. By default away.
---@field helpers table<string, table> By a helper's name, fields to lay over its status. By default it is running.

---@type bridge.testing.Double
return function(fake, bot, world)
  bot.presence, bot.helpers = {}, {}

  function fake.presence.declared()
    local place, mode = bot.presence.place, bot.presence.mode
    return {
      place = place, place_until = place and math.floor(world.now) + 6 * 3600,
      mode = mode, mode_until = mode and math.floor(world.now) + 45 * 60,
    }
  end

  function fake.presence.get()
    local now = bot.presence
    local summary = now.keyboard and "keyboard" or now.mode or now.place or "away"
    return world.merge(fake.presence.declared(), { summary = summary, away = not now.keyboard })
  end

  function fake.presence.set(state)
    state = state:lower()
    if state == "home" or state == "out" then
      bot.presence.place = state
    elseif state == "driving" or state == "parked" then
      bot.presence.mode = state == "driving" and state or nil
    else
      return nil, "presence must be home, out, driving or parked", "invalid"
    end
  end

  function fake.helpers.list()
    local list = {}
    for i, helper in ipairs(registry.describers.helpers() or {}) do
      local running = { name = helper.name, state = "running", since = math.floor(world.now) }
      list[i] = world.merge(running, bot.helpers[helper.name])
    end
    return list
  end

  function fake.helpers.switch(name, on)
    for _, helper in ipairs(fake.helpers.list()) do
      if helper.name == name then
        bot.helpers[name] = { state = on and "running" or "off" }
        return
      end
    end
    return nil, "no such helper", "not_found"
  end
end
