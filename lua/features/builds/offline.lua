-- Keeps a build waiting while its computer is offline, and has one confirmed that waited long.

local computers = require("features.computers.computers")
local format = require("format")
local message = require("stdlib.message")
local projects = require("features.projects.projects")

local offline = {}

--- What is stored while it waits.
---@class bridge.OfflineBuild
---@field msg bridge.Message
---@field use bridge.ProjectUse
---@field since number

---@param waiting bridge.OfflineBuild
---@return string? state As from bridge.computers.await.
local function await(waiting)
  return computers.await(waiting.msg, waiting.use.project.path, { build = waiting })
end

--- Has a build wait if its computer is offline. One of a schedule has waited already.
---@param msg bridge.Message
---@param use bridge.ProjectUse
---@return boolean held
function offline.hold(msg, use)
  return not use.repeats and computers.is_offline(computers.of(use.project.path))
    and await({ msg = msg, use = use, since = bridge.time.now() }) ~= nil
end

---@param turn bridge.TurnEvent
bridge.on("turn", function(turn)
  local waiting = type(turn.data) == "table" and turn.data.build --[[@as bridge.OfflineBuild?]]
  if not waiting or message.wrap(waiting.msg) and await(waiting) then
    return
  end
  local msg, use, age = waiting.msg, waiting.use, bridge.time.now() - waiting.since
  if age <= bridge.time.seconds(bridge.settings.build_confirm_after) then
    return projects.uses.build(msg, use)
  end
  local values = { project = use.project.name, task = bridge.text.truncate(use.words, 1000) }
  values.age = format.duration(age)
  local label = bridge.word("button_build", values)
  -- One that a button asked for has no message to handle again.
  local button = msg.from and projects.button(msg, label, use)
    or { text = label, action = "build_pressed", data = use, owner = true }
  msg:reply({ text = bridge.word("build_confirm_old", values), buttons = { { button } } })
end)

return offline
