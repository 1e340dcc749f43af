-- What was just filed, which the next turns can see: a bare screenshot is often followed by a question about it.

local format = require("format")
local tables = require("stdlib.tables")

local recent = {}

--- How many filed messages a turn gets at most.
local KEPT = 3

---@param msg bridge.Message
---@return string
local function key_of(msg)
  return "filed:" .. msg.chat
end

--- Notes that a message goes to the notes, and later where it went.
---@param msg bridge.Message
---@param path string?
function recent.note(msg, path)
  local ids = tables.pluck(msg.parts or { msg }, "id")
  bridge.store.update(key_of(msg), function(old)
    local list = { { id = msg.id, ids = ids, path = path, thread = msg.thread, time = bridge.time.now() } }
    for _, entry in ipairs(old or {}) do
      list[#list + 1] = entry.id ~= msg.id and entry or nil
    end
    -- Filing may end after later messages have come.
    table.sort(list, function(a, b) return a.id < b.id end)
    return { unpack(list, math.max(1, #list - KEPT + 1)) }
  end)
end

---@param msg bridge.Message
---@return boolean
function recent.has(msg)
  return format.among(tables.pluck(bridge.store.get(key_of(msg)) or {}, "id"), msg.id)
end

--- The `run` filter. The prompt only says that there is something: the agent gets it from `bridge poll`.
---@param options bridge.RunOptions
function recent.tell(options)
  local msg = options.msg
  if not (msg and msg.owner and options.conversation) or options.command then
    return
  end
  local filed, since = {}, bridge.time.now() - bridge.time.seconds(bridge.settings.capture_joins_within)
  local swiped, previous = msg.swiped or {}, msg.previous or {}
  for _, entry in ipairs(bridge.store.get(key_of(msg)) or {}) do
    -- However old, it is at hand while its receipt is the bot's latest message. A swipe brings the note by itself.
    local fresh = entry.time >= since or entry.id == previous.event or entry.id == swiped.event
    if fresh and entry.id ~= msg.id and (entry.thread == msg.thread or msg.opened) then
      filed[#filed + 1] = { ids = entry.ids, path = entry.id ~= swiped.event and entry.path or nil }
    end
  end
  if #filed > 0 then
    options.filed, options.prompt = filed, options.prompt .. "\n" .. bridge.prompt("just_filed")
  end
end

return recent
