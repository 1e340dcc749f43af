-- Programs at the computer: sessions that notify, ask and listen, and terminals that ask for permission.

local harness = require("stdlib.testing.harness")

--- A made-up session, as a test reads it.
---@class bridge.testing.Session
---@field name string
---@field printed string[] What its asks and listens have printed, with `__STOP__` for a stop.
---@field queue { id: integer, text: string }[] What waits for its next listen.

--- A permission prompt of a terminal session.
---@class bridge.testing.Prompt
---@field request table
---@field decision? bridge.AgentDecision What the terminal was told.
---@field withdrawn? boolean Set it to stand for an answer at the keyboard.

---@type bridge.testing.Double
return function(fake, bot, world)
  ---@type table<string, bridge.testing.Session>
  local all = {}

  ---@param name string
  ---@param id integer?
  local function unqueue(name, id)
    local queue = all[name:lower()].queue
    for i, kept in ipairs(queue) do
      if kept.id == id then
        table.remove(queue, i)
      end
    end
  end

  ---@param name string
  ---@param command table
  ---@return bridge.testing.Session
  local function run(name, command)
    local session = all[name:lower()] or { name = name, printed = {}, queue = {} }
    all[name:lower()], command.session = session, name
    harness.spawn(function()
      local reply = harness.command(command)
      if reply then
        table.insert(session.printed, reply.stopped and "__STOP__" or reply.text)
        unqueue(name, reply.message)
      end
    end, world.wait)
    world.settle()
    return session
  end

  function world.watch.sessions.deliver(name, text)
    local id = world.job.id
    return function()
      table.insert(all[name:lower()].queue, { id = id, text = text })
    end
  end

  world.watch.sessions.withdraw = unqueue

  function fake.sessions.download(file)
    return "/media/" .. (file.name or file.kind)
  end

  function fake.terminal.unanswered()
    return bot.terminal.unanswered
  end

  --- `unanswered` is how many messages were taken at the keyboard and wait for a reply.
  bot.sessions, bot.terminal = {}, { unanswered = 0 }

  --- Runs `bridge listen`.
  ---@param name string
  ---@return bridge.testing.Session
  function bot.sessions.listen(name)
    return run(name, {})
  end

  --- Runs `bridge notify`.
  ---@param name string
  ---@param notice string|table The text, or the fields of a bridge.SessionNotice.
  ---@return bridge.testing.Session
  function bot.sessions.notify(name, notice)
    return run(name, { notice = type(notice) == "table" and world.merge({ text = "" }, notice) or { text = notice } })
  end

  --- Runs `bridge ask`, which expires after six hours.
  ---@param name string
  ---@param what string|table The text, or the fields of a bridge.SessionQuestion.
  ---@return bridge.testing.Session
  function bot.sessions.ask(name, what)
    return run(name, { question = type(what) == "table" and what or { text = what } })
  end

  --- Has an agent in a terminal ask for permission.
  ---@param request table Fields of bridge.AgentRequest. By default it is for a shell command.
  ---@return bridge.testing.Prompt
  function bot.terminal.prompt(request)
    local prompt = { request = world.request(request) }
    harness.spawn(function()
      prompt.decision = harness.command({ prompt = prompt.request })
    end, function()
      world.wait(function()
        return prompt.withdrawn
      end)
    end)
    world.settle()
    return prompt
  end
end
