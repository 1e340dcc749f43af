local format = require("format")

--- Words where the owner is, with buttons for what else could be declared.
---@return { text: string, buttons: bridge.Button[][] }
local function shown()
  local now, time = assert(bridge.presence.get()), format.time
  local lines = {
    bridge.word(not now.away and "presence_keyboard" or now.idle_seconds and "presence_away" or "presence_unknown"),
  }
  if now.place then
    lines[#lines + 1] = bridge.word("presence_place_" .. now.place, { time = time(now.place_until) })
  end
  if now.mode then
    local spoken = now.away and bridge.settings.speaker and bridge.settings.speak_while_driving
    local word = spoken and "presence_driving_spoken" or "presence_driving"
    lines[#lines + 1] = bridge.word(word, { time = time(now.mode_until) })
  end
  local row = {}
  for i, state in ipairs({ "home", "out", now.mode and "parked" or "driving" }) do
    local label = bridge.word("presence_button_" .. state)
    row[i] = { text = label, action = "presence", data = state, owner = true, keep = true }
  end
  return { text = table.concat(lines, "\n"), buttons = { row } }
end

bridge.command({
  name = "presence",
  owner = true,
  run = function(msg)
    if msg.args ~= "" then
      local ok, problem, code = bridge.presence.set(msg.args)
      if code == "invalid" then
        return msg:reply(bridge.word("presence_how"))
      end
      assert(ok, problem)
    end
    msg:reply(shown())
  end,
})

bridge.action({
  name = "presence",
  run = function(press, state)
    assert(bridge.presence.set(state))
    local now = shown()
    bridge.chat.edit({ id = press.message.id, text = now.text, buttons = now.buttons })
  end,
})
