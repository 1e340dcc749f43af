-- Moves a conversation to a terminal, and a terminal's session to the chat.

local changes = require("features.projects.changes")
local conversation = require("conversation")
local engines = require("features.agent.engines")
local format = require("format")
local latest = require("features.projects.latest")
local projects = require("features.projects.projects")

local handoff = {}

local SESSIONS_SHOWN = 5
--- The bot's own sessions lie among the terminal's.
local SESSIONS_READ = 200
--- The most that a button can copy.
local COPYABLE = 256

---@param thread bridge.Thread
---@return number
local function last_turn(thread)
  local current = bridge.agent.conversation(thread.key)
  return current and current.last or 0
end

--- The conversation that a command means: the swiped one, or else the one that spoke last here.
---@param msg bridge.Message
---@return bridge.Thread
local function meant(msg)
  local own, project = conversation.at(msg), projects.latest(msg)
  local other = project and projects.thread(msg, project)
  return projects.swiped(msg) or other and last_turn(other) > last_turn(own) and other or own
end

--- Gives a conversation up, and says how to go on with it in a terminal.
---@param msg bridge.Message
---@param use? bridge.ProjectUse
function handoff.release(msg, use)
  local refusal = not use and projects.not_a_conversation(msg)
  if refusal then
    return msg:reply(refusal)
  end
  local thread = use and projects.thread(msg, use.project) or meant(msg)
  local going = bridge.agent.conversation(thread.key)
  local engine = going and bridge.agent.engine({}, going.session)
  if engine and engines.lacks(engine, "handoff") then
    return msg:reply(bridge.word("handoff_lacking", { agent = engine.title }))
  end
  local released, _, code = bridge.agent.release(thread.key)
  if not released then
    return msg:reply(bridge.word(code == "busy" and "handoff_busy" or "handoff_none"))
  end
  latest.forget(msg)
  bridge.store.set(format.key("handed_off", msg), { thread = thread, dir = released.dir, session = released.session })
  local copy = #released.command <= COPYABLE and { text = bridge.word("button_copy_command"), copy = released.command }
  msg:reply({ text = bridge.word("handoff", released), buttons = { { copy or nil } } })
end

--- Offers the recent terminal sessions of a project, or of the conversation that was last handed off here.
---@param msg bridge.Message
---@param use? bridge.ProjectUse
function handoff.offer(msg, use)
  local handed = bridge.store.get(format.key("handed_off", msg))
  local project = use and use.project or projects.swiped_project(msg) or projects.bound(msg)
    or not handed and projects.latest(msg)
  project = project and { name = project.name, path = project.path } -- its own conversation, not a terminal's copy
  local thread = project and projects.thread(msg, project) or handed and handed.thread
  if not thread then
    return msg:reply(bridge.word("continue_usage"))
  end
  local dir, buttons = thread.dir or handed.dir, {}
  for _, session in ipairs(assert(bridge.project.sessions(dir, SESSIONS_READ))) do
    if #buttons < SESSIONS_SHOWN and (not session.headless or handed and handed.session == session.id) then
      -- A conversation that began in the chat is named after its first prompt, with our notes to the agent.
      local title = bridge.text.trim((session.title:gsub("%[bridge:.*", "")))
      local age = format.duration(bridge.time.now() - session.last_activity)
      buttons[#buttons + 1] = { {
        text = bridge.word("button_continue", { title = bridge.text.truncate(title, 48), age = age }),
        action = "continue",
        data = { thread = thread, dir = dir, session = session.id, title = title },
        owner = true,
      } }
    end
  end
  local text = bridge.word(#buttons > 0 and "continue_choose" or "continue_none", { dir = dir })
  msg:reply({ text = text, buttons = buttons })
end

--- Goes on with a copy of a session, and makes it the conversation of this chat or topic.
---@param press bridge.Press
---@param data { thread: bridge.Thread, dir: string, session: string, title: string }
function handoff.adopt(press, data)
  local thread = data.thread
  -- Before the wait for the lane, so that the very next message already goes to the project.
  local was = projects.bound(press)
  projects.bind(press, thread.project and { name = thread.project, path = thread.dir } or nil)
  if not bridge.agent.adopt({ conversation = thread.key, session = data.session, dir = data.dir }) then
    projects.bind(press, was)
    return press:reply(bridge.word("handoff_busy"))
  end
  local newly_bound = thread.project and not (was and was.path == thread.dir and not was.work)
  press:reply({
    text = bridge.word(newly_bound and "continued_bound" or "continued", { title = data.title, name = thread.project }),
    origin = { kind = "conversation", thread = thread },
    buttons = thread.project and { { changes.offer(thread.project, thread.dir) } },
  })
end

projects.uses.handoff, projects.uses.continue = handoff.release, handoff.offer

return handoff
