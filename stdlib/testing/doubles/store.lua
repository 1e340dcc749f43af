local tables = require("stdlib.tables")

---@class bridge.testing.Bot
---@field store table<string, any> What bridge.store holds.

---@type bridge.testing.Double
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
    for _, key in ipairs(tables.keys(bot.store)) do
      keys[#keys + 1] = key:sub(1, #(prefix or "")) == (prefix or "") and key or nil
    end
    return keys
  end
end
