-- "Remind me" with a time, and a swipe-reply that is only a time, set a reminder with no agent.

local conversation = require("conversation")
local format = require("format")
local reminders = require("features.reminders.reminders")
local repeats = require("features.reminders.repeats")
local router = require("stdlib.router")

--- Unswiped text is about a reminder for this long, while that is the bot's latest message.
local ANSWER_WITHIN = 15 * 60
--- "remind" must come this early in a request, which spares other messages the parser.
local OPENING = 100

---@param msg bridge.Message
---@param origin table?
---@return bridge.when.Reading?
local function requested(msg, origin)
  if msg.typed:sub(1, OPENING):lower():find("remind", 1, true) then
    return reminders.grammar().request(msg.typed, reminders.options(msg, origin))
  end
end

--- Reads "in 2h", or "remind me in 2h" with nothing more.
---@param msg bridge.Message
---@param origin table?
---@return bridge.when.Reading?
local function only_a_time(msg, origin)
  if msg.kind == "text" and not msg.parts and #msg.typed <= OPENING then
    local options = reminders.options(msg, origin)
    local reading = reminders.grammar().parse(msg.typed, options) or requested(msg, origin)
    return reading and reading.what == "" and reading or nil
  end
end

--- Pairs a new time with what it moves. Under a ring, only a time that repeats moves the later rings.
---@param reading bridge.when.Reading
---@param origin table
---@return table matched
local function change(reading, origin)
  return { reading = reading, reminder = reading.problem == "repeats" and origin.series or origin.reminder }
end

--- Reads what a message says about the reminder that it swipes, or that was confirmed just before it.
---@param msg bridge.Message
---@param origin table
---@return table? matched
local function amendment(msg, origin)
  local word = format.bare(msg)
  if not word then
    return nil
  end
  -- Unswiped, only the word for the message's own button counts: Done under a ring, and Cancel under the others.
  local done = word == format.plain(bridge.word("button_done")) and (msg.quote or origin.rung)
  if done or format.among(bridge.settings.cancel_words, word) and (msg.quote or not origin.rung) then
    return { reminder = not done and origin.series or origin.reminder, ends = true }
  end
  local reading = reminders.grammar().correction(msg.typed, reminders.options(msg, origin))
  return reading and change(reading, origin)
end

--- Tells whether a message is the first since the bot's latest, and from whom that answered. A run or a session takes
--- a message without a word, and a "never mind" after that one is about it.
---@param msg bridge.Message
---@return boolean
local function comes_next(msg)
  local before, from = bridge.receipt.story(), msg.previous.origin.from
  return (not before or before.id <= msg.previous.event) and (not from or from == msg.from.id)
end

bridge.route({
  name = "reminder_swipe",
  match = function(msg)
    local about = router.about(msg.quote and msg.swiped or not msg.quote and msg.previous or nil)
    local origin = about.kind == "reminder" and about or nil
    local follows = origin and not msg.quote and msg.time - msg.previous.time < ANSWER_WITHIN
    local amended = origin and (msg.quote or follows) and amendment(msg, origin)
    if amended and (msg.quote or comes_next(msg)) then
      return amended, "because_amends"
    end
    -- A time that swipes a question may be its answer.
    local swipes = msg.quote and (origin or not (router.asked(msg.swiped) or format.asks(msg.quote.text)))
    if swipes or follows and about.needs_time then
      local reading = only_a_time(msg, origin)
      return reading and change(reading, origin or {}), "because_time"
    end
  end,
  run = function(msg, matched)
    if matched.ends then
      return reminders.drop(msg, matched.reminder)
    end
    reminders.take(msg, matched.reading, matched.reminder)
  end,
})

bridge.route({
  name = "reminder",
  match = function(msg)
    return requested(msg), "because_remind"
  end,
  run = function(msg, reading)
    reminders.take(msg, reading)
  end,
})

bridge.origin({
  name = "reminder",
  reply = function(msg)
    local reading = requested(msg)
    if reading then
      return reminders.take(msg, reading)
    end
    conversation.talk(msg)
  end,
})

for _, name in ipairs({ "pick", "done", "snooze", "cancel", "list" }) do
  bridge.action({ name = "reminder_" .. name, run = reminders[name] })
end
bridge.action({ name = "reminder_repeat", run = repeats.pick })
bridge.action({ name = "reminder_pause", run = repeats.pause })

bridge.schedule.handler({ name = "reminder", run = reminders.ring })

bridge.on("remind", function(request, place)
  bridge.schedule.report(request.id, reminders.serve(request, place))
end)

bridge.filter({
  name = "edit_replaces_reminder",
  on = "replaced",
  run = function(replaced)
    bridge.schedule.cancel("r" .. replaced.id)
  end,
})
