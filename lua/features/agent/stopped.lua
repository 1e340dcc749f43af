-- Keeps the waiting messages that a stop has ended behind one Retry button, however many they are.

local format = require("format")

local stopped = {}

--- Messages that are stopped within this many seconds of each other share a notice.
local TOGETHER = 5

--- Says that a message was stopped before it started, or adds it to the notice that says so of another. The handlers of
--- those messages run side by side, so each change to the store is one update.
---@param msg bridge.Message
---@param problem string
function stopped.tell(msg, problem)
  local key, now = format.key("stopping", msg) .. ":" .. msg.from.id, bridge.time.now()
  local own = { id = msg.id, route = msg.route }
  local notice = bridge.store.update(key, function(latest)
    -- The first message comes again only after a crash.
    local shared = latest and (now - latest.time < TOGETHER or latest.first == msg.id) and latest
      or { first = msg.id, others = "stopped:" .. msg.id .. ":" .. now }
    shared.time = now
    return shared
  end)
  if notice.first ~= msg.id then
    bridge.store.update(notice.others, function(list)
      list = list or {}
      list[#list + 1] = own
      return list
    end)
    return msg:react(bridge.word("react_stopped"))
  end
  local retry = format.retry_button(msg)
  retry.action, retry.data = "retry_stopped", { first = own, others = notice.others, key = key }
  local text = problem .. " " .. bridge.word("run_stopped_retry")
  msg:reply({ text = text, buttons = { { retry } }, reply_to = msg.message_id, silent = true })
end

bridge.action({
  name = "retry_stopped",
  run = function(press, data)
    local list = bridge.store.get(data.others) or {}
    list[#list + 1] = data.first
    table.sort(list, function(a, b)
      return a.id < b.id
    end)
    bridge.store.set(data.key, nil)
    format.retry(press, list[1].id, list[1].route)
    for i = 2, #list do
      if list[i].id ~= list[i - 1].id then -- a crash can list one twice
        bridge.inbox.retry(list[i].id, list[i].route)
      end
    end
  end,
})

return stopped
