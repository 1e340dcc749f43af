---@class bridge.testing.Bot
---@field directives bridge.Directive[] The directives, oldest first. A test may add entries, or give one `acks`.

---@type bridge.testing.Double
return function(fake, bot, world)
  bot.directives = {}

  function fake.directives.add(text)
    local job = world.job
    if job.name ~= "message" or not job.owner or job.forward then
      return nil, "only a message of the owner's own can give a directive", "owner_only"
    end
    local id = string.format("%06x", #bot.directives + 1)
    table.insert(bot.directives, { id = id, at = world.now, text = text, received = true })
    return id
  end

  function fake.directives.list(unacked)
    local list = {}
    for _, entry in ipairs(bot.directives) do
      list[#list + 1] = not (unacked and entry.acks) and entry or nil
    end
    return list
  end

  function fake.directives.count()
    return { all = #bot.directives, unacked = #fake.directives.list(true) }
  end
end
