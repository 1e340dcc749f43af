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
---@return bridge.Computer?
function computers.find(name)
  for _, computer in ipairs(name and assert(bridge.computers.list()) or {}) do
    if computer.name == name then
      return computer
    end
  end
end

--- Takes up to two seconds for one that has just gone to sleep.
---@param name string?
---@return boolean
function computers.is_offline(name)
  local computer = computers.find(name)
  return computer ~= nil and not bridge.computers.probe(computer.name)
end

--- Says once that a message waits for a computer.
---@param msg { id: integer, message_id: integer? }
---@param dir string?
---@param text string? By default the word computer_waits.
function computers.tell_waiting(msg, dir, text)
  local key, name = "offline:" .. msg.id, computers.of(dir)
  if not bridge.store.get(key) then
    local data = { id = msg.id, name = name }
    bridge.store.set(key, bridge.send({
      text = text or bridge.word("computer_waits", data),
      buttons = { { { text = bridge.word("button_cancel"), action = "computer_cancel", data = data, owner = true } } },
      reply_to = msg.message_id,
      silent = true,
    }))
  end
end

--- Takes that notice away, once the message waits no more.
---@param msg { id: integer }?
---@param dir string?
function computers.end_waiting(msg, dir)
  local key = msg and computers.of(dir) and "offline:" .. msg.id
  local notice = key and bridge.store.get(key)
  if key and notice then
    bridge.chat.delete(notice)
    bridge.store.set(key, nil)
  end
end

--- Has a message or a press wait for a folder's computer, with that notice. The event `turn` then brings the data.
---@param at bridge.Message|bridge.Press
---@param dir string
---@param data table
---@return string? state As from bridge.computers.await.
function computers.await(at, dir, data)
  local state = bridge.computers.await(dir, data)
  if state == "offline" then
    at.kept = true
    computers.tell_waiting(at, dir)
  else
    computers.end_waiting(at, dir)
  end
  return state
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
