---@type bridge.testing.Double
return function(_, bot, world)
  ---@class bridge.testing.Bot
  local api = bot

  --- Moves the clock forward, and runs whatever falls due on the way.
  ---@param duration string|number
  function api.advance(duration)
    world.advance_to(world.now + bridge.time.seconds(duration))
  end

  --- Sets the clock at once, as when the computer wakes from sleep.
  ---@param time string|number Seconds since 1970, or such as "2030-01-08 07:30" in the owner's zone.
  function api.set_time(time)
    world.set_time(type(time) == "string" and assert(bridge.time.parse("%Y-%m-%d %H:%M", time)) or time)
    world.settle()
  end
end
