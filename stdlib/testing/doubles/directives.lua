---@class bridge.testing.Bot
---@field directives bridge.Directive[] The directives, oldest first. A test may add entries, or give one `acks`.

---@type bridge.testing.Double
return function(fake, bot, world)
  local retired = 0
  bot.directives = {}

  function fake.directives.add(text)
    local job = world.job
    if job.name ~= "message" and job.name ~= "press" or not job.owner or job.forward then
      return nil, "only a message or a press of the owner's own can give a directive", "owner_only"
    end
    local id = string.format("%06x", #bot.directives + retired + 1)
    table.insert(bot.directives, { id = id, at = world.now, text = text, received = true })
    return id
  end

  function fake.directives.retire(id)
    if not world.job.owner then
      return nil, "only the owner can retire a directive", "owner_only"
    end
    for i, entry in ipairs(bot.directives) do
      if entry.id == id then
        retired = retired + 1
        return table.remove(bot.directives, i)
      end
    end
    return nil, "no such directive", "gone"
  end

  function fake.directives.list(unacked)
    local list = {}
    for _, entry in ipairs(bot.directives) do
      list[#list + 1] = not (unacked and entry.acks) and entry or nil
    end
    return list
  end

  function fake.directives.count()
    local bytes = 0
    for _, entry in ipairs(bot.directives) do
      bytes = bytes + #entry.text
    end
    return { all = #bot.directives, unacked = #fake.directives.list(true), bytes = bytes }
  end
end
