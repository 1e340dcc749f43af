---@param fake table
return function(fake)
  local values = {}

  function fake.store.get(key)
    return values[key]
  end

  function fake.store.set(key, value)
    values[key] = value
  end

  function fake.store.update(key, change)
    -- Through the host, which refuses what the real store could not keep.
    bridge.store.set(key, (change(values[key])))
    return values[key]
  end

  function fake.store.keys(prefix)
    local keys = {}
    for key in pairs(values) do
      if key:sub(1, #(prefix or "")) == (prefix or "") then
        keys[#keys + 1] = key
      end
    end
    table.sort(keys)
    return keys
  end
end
