-- A press goes to the action that its button names.

local format = require("format")
local registry = require("stdlib.registry")

--- For how many seconds after a tap the phone counts as still in the hand.
local IN_HAND = 3

--- When this handler's tap came.
---@type number?
local tapped

bridge.filter({
  name = "quiet_after_tap",
  on = "send",
  run = function(message)
    if tapped and message.silent == nil and not message.chat and bridge.time.now() - tapped < IN_HAND then
      message.silent = true
    end
  end,
})

---@param press bridge.Press
bridge.on("press", function(press)
  tapped = bridge.time.now()
  local button = press.button
  local action = button and registry.action[button.action]
  bridge.inbox.note("button", button and button.action or press.refused)
  if press.refused == "owner_only" then
    return press:reply(bridge.word("owner_only"))
  end
  if press.message and button and not button.keep then
    bridge.chat.edit({ id = press.message.id })
  end
  if not button or not action then
    return format.expired(press)
  end
  action.run(press, button.data)
end)

bridge.action({
  name = "retry",
  run = function(press, data)
    if data.reset then
      bridge.agent.reset(data.reset)
    end
    format.retry(press, data.id, data.route)
  end,
})
