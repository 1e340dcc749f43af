--- A made-up session, as a test reads it.
---@class bridge.testing.Session: bridge.Session
---@field printed string[] What its asks and listens have printed, with `__STOP__` for a stop.
---@field queue { id: integer, message_id: integer, text: string }[] What waits for its next listen.

---@param fake table
---@param bot bridge.testing.Bot
---@param world bridge.testing.World
return function(fake, bot, world)
  ---@type table<string, bridge.testing.Session>
  local all = {}
  local latest

  ---@param name string
  ---@return bridge.testing.Session
  local function enter(name)
    local key = name:lower()
    all[key] = all[key] or { name = name, state = "away", printed = {}, queue = {}, questions = {} }
    return world.merge(all[key], { recent = true, seen = world.now })
  end

  ---@param session bridge.testing.Session?
  ---@return bridge.Session?
  local function view(session)
    return session and {
      name = session.name, state = session.state == "away" and session.questions[1] and "asking" or session.state,
      recent = session.recent, since = session.since, seen = session.seen, kept = #session.queue,
      notice = session.notice, questions = session.questions,
    }
  end

  ---@param name string
  ---@return bridge.testing.Session
  local function join(name)
    local session = enter(name)
    if assert(view(session)).state == "away" and #fake.sessions.list() == 1 then
      world.post("session_joined", view(session))
    end
    return session
  end

  ---@param session bridge.testing.Session
  local function hand_over(session)
    if session.state == "listening" and session.queue[1] then
      table.insert(session.printed, table.remove(session.queue, 1).text)
      session.state = "busy"
    end
  end

  ---@param id string
  ---@return table? question
  ---@return table session
  ---@return integer position
  local function open(id)
    for _, session in pairs(all) do
      for i, question in ipairs(session.questions) do
        if question.id == id then
          return question, session, i
        end
      end
    end
    return nil, {}, 0
  end

  bot.sessions = {}

  --- Runs `bridge listen`.
  ---@param name string
  ---@return bridge.testing.Session
  function bot.sessions.listen(name)
    local session = join(name)
    session.since = session.state == "away" and world.now or session.since
    session.state = "listening"
    hand_over(session)
    world.settle()
    return session
  end

  --- Runs `bridge notify`.
  ---@param name string
  ---@param notice string|table The text, or the fields of a bridge.SessionNotice.
  ---@return bridge.testing.Session
  function bot.sessions.notify(name, notice)
    local session, fields = enter(name), type(notice) == "table" and notice or { text = notice }
    session.notice = world.post("session_notice", world.merge({ session = name }, fields)).id
    world.settle()
    return session
  end

  --- Runs `bridge ask`, which expires after six hours.
  ---@param name string
  ---@param what string|table The text, or the fields of a bridge.SessionQuestion.
  ---@return bridge.testing.Session
  function bot.sessions.ask(name, what)
    local session, id, deadline = join(name), tostring(world.id()), world.now + 6 * 3600
    local question = { id = id, session = name, time = world.now, deadline = deadline }
    table.insert(session.questions, world.merge(question, type(what) == "table" and what or { text = what }))
    world.post("session_question", world.copy(question))
    world.at(deadline, function()
      local still, _, i = open(id)
      if still then
        world.post("session_question_ended", world.merge(table.remove(session.questions, i), { why = "expired" }))
      end
    end)
    world.settle()
    return session
  end

  function fake.sessions.list()
    local live = {}
    for _, session in pairs(all) do
      live[#live + 1] = assert(view(session)).state ~= "away" and view(session) or nil
    end
    table.sort(live, function(a, b)
      return a.name:lower() < b.name:lower()
    end)
    return live
  end

  function fake.sessions.find(name)
    return view(all[bridge.text.trim(name):lower()])
  end

  function fake.sessions.question(id)
    return (open(id))
  end

  function fake.sessions.posed(id, sent)
    local question = open(id)
    if not question then
      return nil, "the question is closed", "closed"
    end
    question.sent = sent
  end

  function fake.sessions.answer(id, text)
    local question, session, i = open(id)
    local job = world.job
    if not question then
      return nil, "the question is closed", "closed"
    elseif question.exact then
      local msg = job.data
      local typed = job.owner and msg.kind == "text" and not msg.edited and msg.typed
      if typed ~= question.exact and typed ~= session.name .. ": " .. question.exact then
        return nil, "it is not the exact phrase", "inexact"
      end
    end
    table.remove(session.questions, i)
    table.insert(session.printed, question.exact or text)
  end

  function fake.sessions.deliver(name, text)
    local session, msg = all[name:lower()], world.job.data
    if not session then
      return nil, "no session has that name", "unknown"
    end
    latest = not msg.forward and { session = session, time = world.now } or latest
    table.insert(session.queue, { id = world.job.id, message_id = msg.message_id, text = text })
    hand_over(session)
  end

  function fake.sessions.withdraw(name, id)
    local queue = all[name:lower()].queue
    for i, kept in ipairs(queue) do
      if kept.id == id then
        return table.remove(queue, i) ~= nil
      end
    end
    return false
  end

  function fake.sessions.original()
    for key, session in pairs(all) do
      for _, kept in ipairs(session.queue) do
        if kept.message_id == world.job.data.message_id then
          return { id = kept.id, session = key }
        end
      end
    end
  end

  function fake.sessions.hold() end

  function fake.sessions.download(file)
    return "/media/" .. (file.name or file.kind)
  end

  function fake.sessions.continued()
    return latest and world.now - latest.time <= 1 and view(latest.session) or nil
  end

  function fake.sessions.stop(name)
    local session = all[name:lower()]
    local questions = session.questions
    local waits = #questions + (session.state == "listening" and 1 or 0)
    for _ = 1, waits do
      table.insert(session.printed, "__STOP__")
    end
    world.merge(session, { state = "away", recent = false, questions = {} })
    return { waits = waits, questions = questions }
  end
end
