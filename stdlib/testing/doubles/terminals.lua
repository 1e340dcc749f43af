-- Agents that are open in terminals.

--- A made-up terminal. A test may change its fields.
---@class bridge.testing.Terminal: bridge.Terminal
---@field answer string What its agent last said.
---@field told string[] The notes for its next prompt.
---@field closed? boolean

---@class bridge.testing.Bot
---@field open_terminal fun(name: string, fields: table?): bridge.testing.Terminal

---@type bridge.testing.Double
return function(fake, bot, world)
  ---@type bridge.testing.Terminal[]
  local all = {}

  ---@param id string
  ---@return { answer: string, told: string[] }
  local function find(id)
    for _, terminal in ipairs(all) do
      if terminal.id == id then
        return terminal
      end
    end
    return { answer = "", told = {} }
  end

  --- Opens an idle terminal in a folder of that name.
  function bot.open_terminal(name, fields)
    all[#all + 1] = world.merge({
      id = ("%08d"):format(#all + 1), name = name, dir = "/code/" .. name, state = "idle",
      since = world.now, started = world.now, answer = "", told = {},
    }, fields)
    return all[#all]
  end

  --- The host calls this for the engine.
  function fake.world.terminals()
    local live = {}
    for _, terminal in ipairs(all) do
      local listed = world.merge({}, terminal)
      listed.answer, listed.told, listed.closed = nil, nil, nil
      live[#live + 1] = not terminal.closed and listed or nil
    end
    return live
  end

  function fake.terminal.last_answer(id)
    return find(id).answer
  end

  function fake.terminal.tell(id, text)
    table.insert(find(id).told, text)
  end
end
