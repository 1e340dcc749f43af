-- What the owner hears when something went wrong that the bridge cannot mend alone.

local format = require("format")

--- How long paid use is taken to last when the agent names no end.
local OVERAGE_SECONDS = 5 * 3600

---@param text string
---@return string
local function brief(text)
  return bridge.text.truncate(text, 1500)
end

---@param failed bridge.FailedEvent
bridge.on("failed", function(failed)
  local buttons = { format.retry_button(failed) }
  local problem = brief(failed.error or "")
  local outcome = failed.stopped and "handler_stopped" or failed.error and "handler_failed" or "handler_crashed"
  local text = bridge.word(outcome, { error = problem })
  if failed.name == "message" then
    buttons[2] = format.chat_button(failed)
  else -- there is no message to quote
    local word = bridge.words["failed_" .. failed.name] and "failed_" .. failed.name or "failed_event"
    local about = bridge.text.truncate(failed.about or "", 200)
    text = bridge.word(word, { name = failed.name, about = about }) .. "\n" .. text
  end
  bridge.send({ text = text, buttons = { buttons }, reply_to = failed.message_id, silent = failed.stopped })
end)

---@param event bridge.ScriptErrorEvent
bridge.on("script_error", function(event)
  bridge.send(bridge.word(event.loading and "script_broken" or "script_error", { error = brief(event.error) }))
end)

---@param event bridge.SettingsErrorEvent
bridge.on("settings_error", function(event)
  bridge.send(bridge.word("settings_broken", { error = brief(event.error) }))
end)

bridge.filter({
  name = "tell_route_error",
  on = "route_error",
  run = function(failure)
    local key, text = "route_error:" .. failure.route, brief(failure.error)
    if bridge.store.get(key) ~= text then
      bridge.store.set(key, text)
      local notice = bridge.word("route_skipped", { route = failure.route, error = text })
      bridge.send({ text = notice, chat = bridge.chat.home() })
    end
  end,
})

-- Paid use is announced once for each stretch of it.
---@param run bridge.RunFinishedEvent
bridge.on("run_finished", function(run)
  local result, now = run.result, bridge.time.now()
  local told_until = bridge.store.get("overage_until")
  if result.overage and (told_until or 0) <= now then
    local resets = result.resets_at and result.resets_at > now and result.resets_at
    bridge.store.set("overage_until", resets or now + OVERAGE_SECONDS)
    local time = resets and format.time(resets)
    local text = bridge.word(time and "overage_until" or "overage", { time = time, at = resets or nil })
    -- The answer to a message in the same chat has just rung.
    local story = run.chat == bridge.chat.home() and bridge.receipt.story({ id = run.event })
    bridge.send({ text = text, chat = bridge.chat.home(), silent = story and story.name == "message" })
  elseif told_until and not result.overage and not result.code then
    bridge.store.set("overage_until", nil)
  end
end)

---@param gap bridge.GapEvent
bridge.on("gap", function(gap)
  bridge.send(bridge.word("gap", { from = format.time(gap.from), before = format.time(gap.before) }))
end)

---@param health bridge.Health
bridge.on("polling_trouble", function(health)
  bridge.send(bridge.word("polling_" .. health.state))
end)

---@param refused bridge.RefusedEvent
bridge.on("refused", function(refused)
  bridge.send(bridge.word(refused.name and "file_refused" or "text_refused", refused))
end)

---@param moved bridge.ChatMovedEvent
bridge.on("chat_moved", function(moved)
  bridge.send(bridge.word(moved.home and "home_moved" or "chat_moved", moved))
end)

bridge.on("database_damaged", function()
  bridge.send(bridge.word("database_damaged"))
end)
