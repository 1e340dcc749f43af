-- The one notice behind which all work waits at a spent usage limit or an expired login.

local engines = require("features.agent.engines")
local format = require("format")

local outage = {}

--- A notice that is older than this has scrolled away, so it moves below the next message that has to wait.
local SEEN_FOR = 10 * 60
local FORGOTTEN_AFTER = 23 * 3600

--- Finds the outage of an engine, or else any.
---@param engine string?
---@return bridge.Outage?
function outage.find(engine)
  for _, found in ipairs(assert(bridge.agent.outages())) do
    if found.engine == (engine or found.engine) then
      return found
    end
  end
end

--- Words what is wrong.
---@param failed bridge.Outage|bridge.Run
---@return string
function outage.cause(failed)
  if failed.code == "usage_limit" and failed.resets_at then
    local values = { time = format.time(failed.resets_at), at = failed.resets_at }
    return engines.word("run_usage_limit_until", failed.engine, values)
  end
  return engines.word("run_" .. failed.code, failed.engine, { detail = bridge.text.tail(failed.detail or "", 1500) })
end

---@param held bridge.Outage
---@return bridge.Button[][]
local function buttons(held)
  local row = {}
  local rows = { row }
  ---@param word string
  ---@param at_once boolean?
  local function add(word, at_once)
    local data = { engine = held.engine, at_once = at_once }
    row[#row + 1] = { text = bridge.word(word), action = "outage_continue", data = data, owner = true }
  end
  if not held.continues then
    add("button_go_on")
  end
  if (held.resets_at or 0) > bridge.time.now() then
    add("button_try_now", true)
  end
  if held.code == "usage_limit" and (held.resets_at or math.huge) > bridge.time.now() then
    for _, engine in ipairs(not held.instead and engines.besides(held.engine) or {}) do
      local data, label = { from = held.engine, to = engine.name }, engines.word("button_go_on_with", engine.name)
      rows[#rows + 1] = { { text = label, action = "outage_divert", data = data, owner = true } }
    end
  end
  return rows
end

---@param held bridge.Outage
---@return string
local function text(held)
  local word = held.continues and "outage_continues" or not held.resets_at and "outage_waits"
    or held.resets_at > bridge.time.now() and "outage_waits_for_reset" or "outage_has_reset"
  return bridge.word(word, { cause = bridge.text.trim(outage.cause(held)) })
end

--- Sends the notice, in place of any earlier one.
---@param held bridge.Outage
---@param silent boolean?
local function show(held, silent)
  local key = "outage:" .. held.engine
  local earlier = bridge.store.get(key)
  local id = bridge.send({ text = text(held), buttons = buttons(held), silent = silent })
  if earlier and earlier.id ~= id then
    bridge.chat.delete(earlier.id)
  end
  bridge.store.set(key, { id = id, since = held.since, time = bridge.time.now() })
end

--- Lets the owner know why a message of theirs is held.
function outage.remind()
  local held = outage.find()
  local notice = held and bridge.store.get("outage:" .. held.engine)
  -- A new outage's own notice may still be on its way.
  if held and notice and notice.since == held.since and bridge.time.now() - notice.time > SEEN_FOR then
    show(held, true)
  end
end

--- Brings the notice back while work waits for nothing but Continue: once after the reset, and then once a day.
function outage.recall()
  for _, held in ipairs(assert(bridge.agent.outages())) do
    local notice, now, reset = bridge.store.get("outage:" .. held.engine), bridge.time.now(), held.resets_at or 0
    if notice and notice.since == held.since and not held.continues and reset <= now
      and notice.time < math.max(reset, now - FORGOTTEN_AFTER) then
      show(held, true)
    end
  end
end

bridge.filter({
  name = "outage_recall",
  on = "start",
  run = function(run)
    if run.msg and run.msg.owner then
      outage.recall()
    end
  end,
})

---@param held bridge.Outage
bridge.on("outage", function(held)
  if held.resets_at and bridge.settings.continue_after_limit then
    held.continues = true
    assert(bridge.agent.continue(held.engine))
  end
  show(held)
end)

bridge.action({
  name = "outage_continue",
  run = function(press, data)
    assert(bridge.agent.continue(data.engine, data.at_once))
    local held = outage.find(data.engine)
    local said = held and { text = text(held), buttons = buttons(held) } or { text = bridge.word("outage_over") }
    bridge.chat.edit({ id = press.message.id, text = said.text, buttons = said.buttons })
  end,
})

bridge.action({
  name = "outage_divert",
  run = function(press, data)
    local word = (outage.find(data.from) or {}).resets_at and "outage_diverted" or "outage_diverted_hour"
    local diverted = bridge.agent.divert(data.from, engines.choice(data.to))
    if not diverted then
      assert(bridge.agent.continue(data.from))
    end
    local said = engines.word(diverted and word or "outage_over", data.to)
    bridge.chat.edit({ id = press.message.id, text = said })
  end,
})

bridge.filter({
  name = "outages_in_status",
  on = "status",
  run = function(status)
    for _, held in ipairs(assert(bridge.agent.outages())) do
      table.insert(status.lines, 2, bridge.word(held.continues and "status_outage_continues" or "status_outage", {
        engine = held.engine, agent = engines.about(held.engine).title,
        time = held.resets_at and format.time(held.resets_at),
      }))
    end
  end,
})

return outage
