-- Keeps a command or a press waiting while the computer that it is for is offline.

local computers = require("features.computers.computers")
local format = require("format")
local message = require("stdlib.message")
local registry = require("stdlib.registry")
local router = require("stdlib.router")

local held = {}

--- The commands and actions that change nothing. Any other is confirmed, as the owner may have worked there since.
local HARMLESS = {
  "get", "diff", "work_diff", "build_diff", "diff_file", "diff_list", "diff_page", "diff_patch",
  "land_plan_merge", "land_plan_push", "land_plan_pull_request",
}

--- Has the command or press that is being handled wait, if a call has failed because a computer is offline.
---@param code string? The failure's.
---@param dir string? The folder that the call was about.
---@return boolean held If so, there is nothing more to say.
function held.hold(code, dir)
  local at = registry.event
  local asked = type(at) == "table" and (at.button or at.command and router.command(at.command))
  if code ~= "offline" or not dir or not asked then
    return false
  end
  return computers.await(at, dir, { held = at, dir = dir }) ~= nil
end

---@param at bridge.Message|bridge.Press
---@param dir string
local function confirm(at, dir)
  local again = at.button and { text = at.button.text, action = at.button.action, data = at.button.data, owner = true }
    or { text = "/" .. at.command, action = "retry", data = { id = at.id }, owner = true }
  at:reply({
    text = bridge.word("computer_back", { name = computers.of(dir), what = again.text }),
    buttons = { { again } },
    reply_to = at.message_id,
    origin = at.message and at.message.origin,
  })
end

---@param turn bridge.TurnEvent
bridge.on("turn", function(turn)
  local at = type(turn.data) == "table" and turn.data.held
  if not at or computers.await(message.wrap(at), turn.data.dir, turn.data) then
    return
  end
  registry.event = at
  if not format.among(HARMLESS, at.button and at.button.action or at.command) then
    confirm(at, turn.data.dir)
  elseif at.button then
    registry.action[at.button.action].run(at, at.button.data)
  else
    assert(router.command(at.command)).run(at)
  end
end)

return held
