-- The owner's other computers, and what is said while one of them is offline.

local format = require("format")

local computers = {}

--- Names the other computer that a folder is on.
---@param dir string?
---@return string?
function computers.of(dir)
  return dir and (dir:match("^(%l[%l%d-]+):[/\\]") or dir:match("^(%l[%l%d-]+):%a:[/\\]"))
end

---@param name string?
---@return boolean
function computers.is_offline(name)
  for _, computer in ipairs(name and assert(bridge.computers.list()) or {}) do
    if computer.name == name then
      return not computer.online
    end
  end
  return false
end

--- Says once that a message waits for a computer.
---@param msg bridge.Message
---@param dir string?
function computers.tell_waiting(msg, dir)
  local key, name = "offline:" .. msg.id, computers.of(dir)
  if not bridge.store.get(key) then
    local data = { id = msg.id, name = name }
    bridge.store.set(key, msg:reply({
      text = bridge.word("computer_waits", data),
      buttons = { { { text = bridge.word("button_cancel"), action = "computer_cancel", data = data, owner = true } } },
      reply_to = msg.message_id,
      silent = true,
    }))
  end
end

--- Takes that notice away, once the message waits no more.
---@param msg bridge.Message?
---@param dir string?
function computers.end_waiting(msg, dir)
  local key = msg and computers.of(dir) and "offline:" .. msg.id
  local notice = key and bridge.store.get(key)
  if key and notice then
    bridge.chat.delete(notice)
    bridge.store.set(key, nil)
  end
end

---@param press bridge.Press
---@param data { id: integer, name: string }
function computers.cancel(press, data)
  bridge.store.set("offline:" .. data.id, nil)
  local word = bridge.computers.cancel(data.id) and "computer_cancelled" or "computer_too_late"
  bridge.chat.edit({ id = press.message.id, text = bridge.word(word, data) })
end

--- Words a computer's state, and what is wrong there.
---@param computer bridge.Computer
---@return string
local function describe(computer)
  local lines = { bridge.word(computer.online and "computer_online" or "computer_offline", {
    name = computer.name, time = format.duration(bridge.time.now() - computer.since),
    n = computer.projects, version = computer.version,
  }) }
  for _, problem in ipairs(computer.problem and { computer.problem } or computer.missing or {}) do
    lines[#lines + 1] = bridge.word("computer_problem", { problem = bridge.text.truncate(problem, 400) })
  end
  return table.concat(lines, "\n")
end

--- Makes the message that lists them.
---@return bridge.chat.SendOptions
function computers.listing()
  local parts, buttons = {}, {}
  for i, computer in ipairs(assert(bridge.computers.list())) do
    parts[i] = describe(computer)
    local button = { action = "computer_connect", data = computer.name, owner = true, keep = true }
    button.text = bridge.word("button_connect", computer)
    buttons[#buttons + 1] = not computer.online and button or nil
  end
  local text = parts[1] and table.concat(parts, "\n\n") or bridge.word("computers_none")
  return { text = text, buttons = format.rows(buttons) }
end

return computers
