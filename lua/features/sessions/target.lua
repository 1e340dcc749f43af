-- Which session a message is for.

local format = require("format")
local latest = require("features.projects.latest")
local messages = require("features.sessions.messages")

local target = {}

--- More buttons than this are no help on a phone.
local MAX_BUTTONS = 30
--- A session's name has at most 255 characters, of up to four bytes each.
local MAX_NAME = 1020
local ACTIVE = "sessions:active"

--- Tells whether a session takes messages that are not answers.
---@param session bridge.Session
---@return boolean
function target.listens(session)
  return session.state == "listening" or session.state == "busy"
end

--- Lists the live sessions that the chat can reach. The keyboard's only holds what was taken there.
---@return bridge.Session[]
function target.reachable()
  local list = {}
  for _, session in ipairs(assert(bridge.sessions.list())) do
    list[#list + 1] = session.state ~= "holding" and session or nil
  end
  return list
end

--- Makes a session the active one in a chat or topic. Without a name, the bot itself is, ahead of every session that
--- listens now.
---@param place bridge.Replies
---@param name string?
function target.choose(place, name)
  local key = format.key(ACTIVE, place)
  local old = bridge.store.get(key)
  if name then
    latest.forget(place)
  end
  if not name or not old or old.name ~= name then
    bridge.store.set(key, { name = name, bot = not name and bridge.time.now() or nil })
  end
end

--- Lists the sessions that may take unaddressed text. With more than one, the sender must choose.
---@param place bridge.Replies
---@param live bridge.Session[]
---@return bridge.Session[]
function target.default(place, live)
  local chosen = #live > 0 and bridge.store.get(format.key(ACTIVE, place)) or {}
  local all, listening = {}, {}
  for _, session in ipairs(live) do
    if target.listens(session) and (session.since or 0) > (chosen.bot or -1) then
      if session.name == chosen.name then
        return { session }
      end
      all[#all + 1] = session
      listening[#listening + 1] = session.state == "listening" and session or nil
    end
  end
  return #listening == 1 and listening or all
end

--- Finds the session that a message names before a colon.
---@param msg bridge.Message
---@return { session: bridge.Session, words: string }?
function target.addressed(msg)
  local line = msg.typed:sub(1, MAX_NAME + 1):match("^[^\n]*")
  for colon in line:gmatch("():") do
    -- A folder called "https" must not take every link.
    local session = line:sub(colon, colon + 2) ~= "://" and bridge.sessions.find(line:sub(1, colon - 1))
    if session and session.recent then
      return { session = session, words = bridge.text.trim(msg.typed:sub(colon + 1)) }
    end
  end
end

--- Makes a question with a button for each session, or for as many as fit.
---@param sessions bridge.Session[]
---@param action string
---@param options { text: string?, active: string?, id: integer? } Without text it lists the sessions' states.
---@return bridge.chat.SendOptions
function target.menu(sessions, action, options)
  local buttons, lines = {}, {}
  for i = 1, math.min(#sessions, MAX_BUTTONS) do
    local name = sessions[i].name
    local label = bridge.text.truncate(name, 60)
    lines[i] = bridge.word("sessions_line_" .. sessions[i].state, { tag = messages.tag(label) })
    label = name == options.active and bridge.word("button_chosen", { label = label }) or label
    local button = { text = label, action = action, data = { name = name, id = options.id } }
    buttons[#buttons + 1] = sessions[i].state ~= "holding" and button or nil
  end
  local text = options.text or bridge.word("sessions_menu", { lines = table.concat(lines, "\n") })
  if #sessions > MAX_BUTTONS then
    text = text .. "\n" .. bridge.word("sessions_more", { n = #sessions - MAX_BUTTONS })
  end
  return { text = text, buttons = format.rows(buttons) }
end

--- Asks who gets the chat's messages, or who gets this one.
---@param msg bridge.Message
---@param sessions bridge.Session[]
---@param keep? boolean The message itself goes to whoever is chosen.
function target.ask(msg, sessions, keep)
  local default, id = target.default(msg, sessions), keep and msg.id or nil
  local menu = target.menu(sessions, "session_pick", {
    text = keep and bridge.word("sessions_which") or nil, active = #default == 1 and default[1].name or nil, id = id,
  })
  local label = bridge.word("sessions_button_bot")
  label = #default == 0 and bridge.word("button_chosen", { label = label }) or label
  table.insert(menu.buttons, { { text = label, action = "session_pick", data = { id = id } } })
  menu.reply_to = keep and msg.message_id or nil
  msg:reply(menu)
end

return target
