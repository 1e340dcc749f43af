-- Shows that a run is alive: typing, the tools and text so far, and a holding line when it takes long.

local computers = require("features.computers.computers")
local format = require("format")
local outage = require("features.agent.outage")
local router = require("stdlib.router")

local progress = {}

local TOOLS_SHOWN = 4
local TEXT_SHOWN = 1500
local TODO_SHOWN = 12
--- How often the time of a tool that is still running is shown, in seconds.
local TIME_EVERY = 5
--- For how many seconds the reason why messages wait is not said again.
local TOLD_FOR = 60
--- The word for each reason why a message waits, besides the messages before it.
local WAITS = {
  paused = "waiting_for_resume", busy = "waiting_for_agent", held = "outage_other_user",
  terminal_busy = "waiting_for_terminal_busy", terminal_waiting = "waiting_for_terminal_waiting",
}

---@param msg bridge.Message
---@return boolean
local function is_slow(msg)
  local slow = bridge.settings.slow
  for _, attachment in ipairs(msg.attachments) do
    if format.among(slow, attachment.kind) then
      return true
    end
  end
  return #msg.urls > 0 and format.among(slow, "link")
end

--- Shows that a message waits, and says what for unless that is only the messages before it, or has just been said.
---@param msg bridge.Message
---@param reason string
---@param dir string? The run's folder.
function progress.waiting(msg, reason, dir)
  local latest = router.about(msg.previous)
  bridge.chat.react(msg.message_id, bridge.word("react_queued"), true)
  if reason == "held" and msg.owner then
    return outage.remind()
  elseif reason == "offline" then
    return computers.tell_waiting(msg, dir)
  end
  local word = WAITS[reason]
    or not msg.again and latest.kind == "question" and latest.typed == false and router.is_open(msg.previous)
    and "waiting_for_button"
  local key, now = format.key("told_waiting", msg), bridge.time.now()
  local told = word and bridge.store.get(key)
  if word and not (told and told.word == word and told.id ~= msg.id and now - told.time < TOLD_FOR) then
    bridge.store.set(key, { word = word, id = msg.id, time = now })
    msg:reply({ text = bridge.word(word, { n = bridge.settings.agent_limit }), silent = true })
  end
end

--- Words a step that is no text.
---@param event bridge.AgentEvent
---@param dir string?
---@return string
local function step(event, dir)
  local detail = bridge.text.truncate(bridge.text.squeeze(format.relative(event.detail or "", dir)), 80)
  return bridge.word("progress_" .. event.kind, { tool = event.tool, detail = detail })
end

--- Words an agent's to-do list. Of a long one, the start is left out as it gets done.
---@param todo bridge.AgentTodo[]?
---@return string
function progress.todo(todo)
  local lines = {}
  for i, entry in ipairs(todo or {}) do
    if #lines < TODO_SHOWN and (entry.state ~= "done" or #(todo or {}) - i < TODO_SHOWN) then
      local text = bridge.text.truncate(bridge.text.squeeze(entry.text), 80)
      lines[#lines + 1] = bridge.word("progress_" .. entry.state, { text = text }) .. "\n"
    end
  end
  return #lines > 0 and table.concat(lines) .. "\n" or ""
end

--- Makes what shows one run.
---@param msg bridge.Message?
---@param told boolean? The message has been told already that it waits.
---@param dir string? The run's folder.
---@return { on_event: fun(event: bridge.AgentEvent), finish: fun(failed: boolean) }
function progress.new(msg, told, dir)
  local settings, shown, steps = bridge.settings, {}, {}
  -- Each second of work has a tick, and a wait for the owner has none.
  local ticks_left = bridge.time.seconds(msg and is_slow(msg) and settings.holding_after_slow or settings.holding_after)
  local holding
  -- `running` is how many seconds the latest tool has run, until it is done.
  local todo, text, running = "", "", nil

  local function show()
    local time = running and running >= TIME_EVERY and bridge.word("progress_time", { time = format.duration(running) })
    local latest = table.concat(steps, "\n", math.max(1, #steps - TOOLS_SHOWN + 1))
    bridge.chat.progress(todo .. latest .. (time and " " .. time or "") .. "\n\n" .. text)
  end

  function shown.on_event(event)
    local kind = event.kind
    if kind == "tick" then
      ticks_left = ticks_left - 1
      holding = holding or ticks_left <= 0 and bridge.send({ text = bridge.word("holding"), silent = true })
      running = running and running + 1
      if running and running % TIME_EVERY == 0 then
        show()
      end
    elseif kind == "tool_done" then
      running = nil
    elseif kind == "started" or kind == "answered" then
      bridge.chat.typing(true)
      if msg and told and bridge.store.get(format.key("told_waiting", msg)) then
        bridge.store.set(format.key("told_waiting", msg), nil) -- the next wait is news again
      end
      told = false
      computers.end_waiting(msg, dir)
    elseif kind == "asking" then -- the question must be the last thing in the chat, and the bot is not at work
      bridge.chat.typing(false)
      bridge.chat.progress()
    elseif kind == "queued" or kind == "offline" or WAITS[kind] then
      bridge.chat.typing(false) -- an outage may have cut the run off
      bridge.chat.progress()
      return msg and not told and progress.waiting(msg, kind, dir)
    elseif settings.progress and kind == "todo" then
      todo = progress.todo(event.todo)
      show()
    elseif settings.progress then
      local line = kind ~= "text" and step(event, dir)
      steps[#steps + 1] = line ~= steps[#steps] and line or nil
      text, running = line and "" or bridge.text.tail(event.text or "", TEXT_SHOWN), kind == "tool" and 0 or nil
      show()
    end
  end

  --- Ends what is showing. The holding line goes once the answer is out, and stays after a failure.
  function shown.finish(failed)
    computers.end_waiting(msg, dir)
    bridge.chat.typing(false)
    bridge.chat.progress()
    if holding and not failed then
      bridge.finally(function()
        bridge.chat.delete(holding)
      end)
    end
  end

  return shown
end

return progress
