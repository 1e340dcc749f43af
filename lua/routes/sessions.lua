-- Agents and scripts that use `bridge notify`, `ask` and `listen`.

local latest = require("features.projects.latest")
local messages = require("features.sessions.messages")
local router = require("stdlib.router")
local sessions = require("features.sessions.sessions")
local target = require("features.sessions.target")

bridge.on("session_notice", messages.notify)
bridge.on("session_question", messages.ask)
bridge.on("session_question_ended", messages.ended)

---@param session bridge.Session
bridge.on("session_joined", function(session)
  if not bridge.store.get("sessions:explained") then
    bridge.store.set("sessions:explained", true)
    local tag = messages.tag(session.name)
    bridge.send({ text = bridge.word("sessions_second", { tag = tag }), silent = true })
  end
end)

---@param msg bridge.Message
---@param origin { name: string }
local function stop(msg, origin)
  msg:reply(bridge.access.may("sessions") and sessions.stop(origin.name) or bridge.word("not_shared"))
end

bridge.origin({
  name = "session",
  stop = stop,
  reply = function(msg, origin)
    sessions.send(msg, origin.name)
  end,
})

bridge.origin({
  name = "session_question",
  stop = stop,
  reply = sessions.reply_to_question,
  open = function(origin)
    return bridge.sessions.question(origin.question) ~= nil
  end,
})

bridge.action({ name = "session_answer", run = sessions.press })
bridge.action({ name = "session_pick", run = sessions.picked })
bridge.action({ name = "session_withdraw", run = sessions.withdraw })
bridge.action({ name = "session_stop", run = stop })

bridge.route({
  name = "session_edit",
  match = function(msg)
    return msg.edited and not msg.again and bridge.sessions.original(), "because_session_edit"
  end,
  run = sessions.replace,
})

bridge.route({
  name = "session_forward",
  forwards = true,
  match = function(msg)
    local lead = not msg.again and msg.lead
    return lead and lead.session and bridge.sessions.find(lead.session), "because_session_forward"
  end,
  run = sessions.deliver,
})

for name, away in pairs({ session_name = false, session_name_away = true }) do
  bridge.route({
    name = name,
    match = function(msg)
      local found = msg.typed:find(":", 1, true) and target.addressed(msg)
      return found and (found.session.state == "away") == away and found, "because_session_name"
    end,
    run = function(msg, found)
      sessions.send(msg, found.session.name, found.words)
    end,
  })
end

bridge.route({
  name = "session",
  match = function(msg)
    local live = msg.kind ~= "other" and bridge.sessions.list() or {}
    local candidates = #live > 0 and not latest.detour(msg) and target.default(msg, live) or {}
    return #candidates > 0 and candidates, #candidates > 1 and "because_sessions" or "because_session"
  end,
  run = sessions.take,
})

bridge.filter({
  name = "sessions_give_way",
  on = "run",
  run = function(options)
    if router.about(options.msg and options.msg.swiped).kind == "conversation" and #bridge.sessions.list() > 0 then
      target.choose(options.msg)
    end
  end,
})

bridge.filter({ name = "sessions_stop", on = "stop", run = sessions.stop_default })
bridge.filter({ name = "sessions_stop_all", on = "stop_all", run = sessions.stop_all })
bridge.filter({ name = "sessions_loops", on = "loops", run = sessions.loops })
