---@class bridge.testing.Bot
---@field store table<string, any> What bridge.store holds.

---@param fake table
---@param bot bridge.testing.Bot
return function(fake, bot)
  bot.store = {}

  function fake.store.get(key)
    return bot.store[key]
  end

  function fake.store.set(key, value)
    bot.store[key] = value
  end

  function fake.store.update(key, change)
    -- Through the host, which refuses what the real store could not keep.
    bridge.store.set(key, (change(bot.store[key])))
    return bot.store[key]
  end

  function fake.store.keys(prefix)
    local keys = {}
    for key in pairs(bot.store) do
      if key:sub(1, #(prefix or "")) == (prefix or "") then
        keys[#keys + 1] = key
      end
    end
    table.sort(keys)
    return keys
  end
end
