-- Agents and scripts that use `bridge notify`, `ask` and `listen`. The work is in sessions.lua and its neighbours.

--- Makes a handler that loads a module only when it is called.
---@param module string
---@param name string
---@return function
local function lazy(module, name)
  return function(...)
    return require(module)[name](...)
  end
end

bridge.on("session_notice", lazy("sessions_messages", "notify"))
bridge.on("session_question", lazy("sessions_messages", "ask"))

---@param ended bridge.SessionQuestionEnded
bridge.on("session_question_ended", function(ended)
  require("sessions_messages").close(ended --[[@as bridge.SessionQuestion]], ended.why)
end)

---@param session bridge.Session
bridge.on("session_joined", function(session)
  if not bridge.store.get("sessions:explained") then
    bridge.store.set("sessions:explained", true)
    local tag = require("sessions_messages").tag(session.name)
    bridge.send({ text = bridge.word("sessions_second", { tag = tag }), silent = true })
  end
end)

---@param msg bridge.Message
---@param origin { name: string }
local function stop(msg, origin)
  msg:reply(bridge.access.may("sessions") and require("sessions").stop(origin.name) or bridge.word("not_shared"))
end

bridge.origin({
  name = "session",
  stop = stop,
  reply = function(msg, origin)
    require("sessions").send(msg, origin.name)
  end,
})

bridge.origin({
  name = "session_question",
  stop = stop,
  reply = lazy("sessions", "reply_to_question"),
  open = function(origin)
    return bridge.sessions.question(origin.question) ~= nil
  end,
})

bridge.action({ name = "session_answer", run = lazy("sessions", "press") })
bridge.action({ name = "session_pick", run = lazy("sessions", "picked") })
bridge.action({ name = "session_withdraw", run = lazy("sessions", "withdraw") })
bridge.action({ name = "session_stop", run = stop })

bridge.route({
  name = "session_edit",
  order = 9,
  match = function(msg)
    return msg.edited and not msg.again and bridge.sessions.original(), "because_session_edit"
  end,
  run = lazy("sessions", "replace"),
})

bridge.route({
  name = "session_forward",
  order = 15,
  forwards = true,
  match = function(msg)
    return msg.forward and not msg.again and bridge.sessions.continued(), "because_session_forward"
  end,
  run = lazy("sessions", "deliver"),
})

-- A live session's name beats every other prefix, and the name of one that has gone away beats none.
for name, order in pairs({ session_name = 50, session_name_away = 59.9 }) do
  bridge.route({
    name = name,
    order = order,
    match = function(msg)
      local found = msg.typed:find(":", 1, true) and require("sessions_target").addressed(msg)
      return found and (found.session.state == "away") == (order > 50) and found, "because_session_name"
    end,
    run = function(msg, found)
      require("sessions").send(msg, found.session.name, found.words)
    end,
  })
end

bridge.route({
  name = "session",
  order = 80,
  match = function(msg)
    local live = msg.kind ~= "other" and bridge.sessions.list() or {}
    local candidates = #live > 0 and require("sessions_target").default(msg, live) or {}
    return #candidates > 0 and candidates, #candidates > 1 and "because_sessions" or "because_session"
  end,
  run = lazy("sessions", "take"),
})

bridge.filter({
  name = "sessions_give_way",
  on = "run",
  run = function(options)
    local swiped = options.msg and options.msg.swiped
    local origin = swiped and swiped.origin
    if type(origin) == "table" and origin.kind == "conversation" and #bridge.sessions.list() > 0 then
      require("sessions_target").choose(options.msg)
    end
  end,
})

bridge.filter({ name = "sessions_stop", on = "stop", run = lazy("sessions", "stop_default") })

bridge.filter({
  name = "sessions_stop_all",
  on = "stop_all",
  run = function(report)
    require("sessions").stop_all(report.lines)
  end,
})

bridge.filter({
  name = "sessions_loops",
  on = "loops",
  run = function(report)
    require("sessions").loops(report.lines)
  end,
})
