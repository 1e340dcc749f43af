local format = require("format")

--- Makes the button that switches a helper.
---@param name string
---@param on boolean
---@return bridge.Button
local function switch_button(name, on)
  local label = bridge.word(on and "helper_button_on" or "helper_button_off", { name = name })
  return { text = label, action = "helper", data = { name = name, on = on }, owner = true }
end

--- Words the state of every helper.
---@return { text: string, buttons: bridge.Button[][]? }
local function shown()
  local duration, now, lines, rows = format.duration, bridge.time.now(), {}, {}
  for i, helper in ipairs(assert(bridge.helpers.list())) do
    lines[i] = bridge.word("helper_" .. helper.state, {
      name = helper.name,
      time = duration(now - helper.since),
      retry = helper.retry_at and duration(helper.retry_at - now),
      error = helper.error and bridge.text.truncate(helper.error, 200),
    })
    rows[i] = { switch_button(helper.name, helper.state == "off" or helper.state == "waiting") }
    rows[i][2] = helper.state == "waiting" and switch_button(helper.name, false) or nil
  end
  return lines[1] and { text = table.concat(lines, "\n"), buttons = rows } or { text = bridge.word("helpers_none") }
end

---@param name string
---@param on boolean
---@return { text: string, buttons: bridge.Button[][]? }
local function switch(name, on)
  local ok, problem, code = bridge.helpers.switch(name, on)
  local word = code == "not_found" and "helpers_unknown" or "helpers_switch_failed"
  return ok and shown() or { text = bridge.word(word, { name = name, error = problem }) }
end

bridge.command({
  name = "helpers",
  owner = true,
  run = function(msg)
    local word, name = msg.args:lower():match("^(%a+) +(%S+)$")
    if word == "on" or word == "off" then
      return msg:reply(switch(name, word == "on"))
    end
    msg:reply(msg.args == "" and shown() or bridge.word("helpers_how"))
  end,
})

bridge.action({
  name = "helper",
  run = function(press, data)
    local now = switch(data.name, data.on)
    bridge.chat.edit({ id = press.message.id, text = now.text, buttons = now.buttons })
  end,
})

bridge.on("helper_failing", function(helper)
  bridge.send({
    text = bridge.word("helper_failing", helper),
    buttons = { { switch_button(helper.name, true), switch_button(helper.name, false) } },
    origin = { unprompted = true },
  })
end)

bridge.filter({
  name = "helpers_in_status",
  on = "status",
  run = function(status)
    for _, helper in ipairs(assert(bridge.helpers.list())) do
      if helper.state == "waiting" and status.msg.owner then
        table.insert(status.lines, bridge.word("status_helper_failing", helper))
      end
    end
  end,
})
