-- Keeps the waiting messages that a stop has ended behind one Retry button, however many they are.

local format = require("format")

local stopped = {}

--- Messages that are stopped within this many seconds of each other share a notice.
local TOGETHER = 5

---@param msg bridge.Message
---@param first integer The id of the first message that the button stands for.
---@return bridge.Button[][]
local function buttons(msg, first)
  -- It is kept, so that it still works on a phone that has yet to get the latest count.
  local retry = { text = bridge.word("button_retry"), action = "retry_stopped", data = first, keep = true }
  retry.owner = msg.owner
  return { { retry } }
end

--- Says that a message was stopped before it started, or adds it to the notice that has just said so of another.
---@param msg bridge.Message
---@param problem string
function stopped.tell(msg, problem)
  local key, now = format.key("stopping", msg) .. ":" .. msg.from.id, bridge.time.now()
  local notice = bridge.store.get(key)
  -- The first message comes again only after a crash, which may have taken its notice.
  local list = notice and now - notice.time < TOGETHER and notice.first ~= msg.id
    and bridge.store.get("stopped:" .. notice.first)
  if not list then
    local id = msg:reply({ text = problem, buttons = buttons(msg, msg.id), reply_to = msg.message_id, silent = true })
    notice, list = { first = msg.id, id = id }, {}
  end
  if #list == 0 or list[#list].id ~= msg.id then
    list[#list + 1] = { id = msg.id, route = msg.route }
  end
  if #list > 1 then
    local text = bridge.word("run_stopped_many", { n = #list })
    bridge.chat.edit({ id = notice.id, text = text, buttons = buttons(msg, notice.first), progress = true })
  end
  notice.time = now
  bridge.store.set("stopped:" .. notice.first, list)
  bridge.store.set(key, notice)
end

bridge.action({
  name = "retry_stopped",
  run = function(press, first)
    local list = bridge.store.get("stopped:" .. first)
    bridge.chat.edit({ id = press.message.id })
    if not list then
      return format.expired(press)
    end
    table.sort(list, function(a, b)
      return a.id < b.id
    end)
    format.retry(press, list[1].id, list[1].route)
    for i = 2, #list do
      bridge.inbox.retry(list[i].id, list[i].route)
    end
    bridge.store.set("stopped:" .. first, nil)
  end,
})

return stopped
