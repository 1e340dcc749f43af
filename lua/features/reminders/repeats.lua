-- Sets, confirms and pauses what repeats: a reminder, or a prompt of /every. Either is one timer with a rule.

local format = require("format")
local show = require("features.reminders.show")
local tables = require("stdlib.tables")

local repeats = {}

local QUOTE = 300
--- A prompt that repeats more often than this, in seconds, would soon spend the quota, so it needs a button.
local OFTEN = 300

--- One meaning of a request, which a button can set.
---@alias bridge.RepeatChoice { reminder: bridge.Reminder, every: bridge.Repeat }

---@param found bridge.when.Repeats
---@return boolean
function repeats.is_sure(found)
  return #found.choices == 1 or found.plain
end

---@param found bridge.when.Repeats
---@param n integer
---@param reminder bridge.Reminder
---@return bridge.RepeatChoice
function repeats.choose(found, n, reminder)
  local choice = found.choices[n]
  local said = found.choices[2] and found.said .. " (" .. choice.hours .. ")" or found.said
  local copy = tables.merge(tables.merge({}, reminder), { repeats = said, days = found.days })
  return { reminder = copy, every = choice.every }
end

---@param choice bridge.RepeatChoice
---@return string? id
---@return string? problem
---@return string? code
function repeats.start(choice)
  local reminder = choice.reminder
  return bridge.schedule.timer({
    handler = reminder.prompt and "every" or "reminder",
    id = reminder.id, every = choice.every, data = reminder, always = not reminder.prompt,
  })
end

--- Makes the buttons that pause or resume it, and cancel it.
---@param reminder bridge.Reminder
---@param paused? boolean
---@return bridge.Button[]
function repeats.buttons(reminder, paused)
  local label = bridge.word(paused and "reminder_button_resume" or "reminder_button_pause")
  return {
    show.button(label, "pause", { reminder = reminder, paused = not paused }),
    show.button(bridge.word("reminder_button_cancel"), "cancel", reminder),
  }
end

--- Words something about a repeat, with its next three times.
---@param word string
---@param choice bridge.RepeatChoice
---@return string
local function describe(word, choice)
  local times = assert(bridge.schedule.times(choice.every))
  return bridge.word(word, {
    text = bridge.text.truncate(show.title(choice.reminder), QUOTE), repeats = choice.reminder.repeats,
    first = show.short(times[1]), second = show.short(times[2]), third = show.zoned(times[3]),
  })
end

---@param choice bridge.RepeatChoice
---@param paused? boolean
---@return bridge.chat.SendOptions
local function confirmation(choice, paused)
  local word = paused and "repeats_paused" or choice.reminder.prompt and "every_set" or "repeats_set"
  return { text = describe(word, choice), buttons = { repeats.buttons(choice.reminder, paused) } }
end

--- Sets a repeat, and gives what to say about that.
---@param choice bridge.RepeatChoice
---@return bridge.chat.SendOptions
local function set(choice)
  local id, problem, code = repeats.start(choice)
  local word = code == "owner_only" and code or "reminder_failed"
  return id and confirmation(choice) or { text = bridge.word(word, { error = problem }) }
end

--- Makes a button for each meaning.
---@param found bridge.when.Repeats
---@param reminder bridge.Reminder
---@return bridge.Button[]
local function choice_buttons(found, reminder)
  local buttons = {}
  for n, choice in ipairs(found.choices) do
    buttons[n] = show.button(choice.hours, "repeat", repeats.choose(found, n, reminder))
  end
  return buttons
end

--- Words how much a prompt would run, if that is very often.
---@param choice bridge.RepeatChoice
---@return string?
local function too_often(choice)
  local times = choice.reminder.prompt and assert(bridge.schedule.times(choice.every))
  local gap = times and math.min(times[2] - times[1], times[3] - times[2])
  return gap and gap < OFTEN and bridge.word("every_often", { n = math.floor(3600 / gap) }) or nil
end

--- Sets the repeat that a message asks for, or asks what it means.
---@param msg bridge.Message
---@param found bridge.when.Repeats? Nil if the time cannot be read.
---@param reminder bridge.Reminder
function repeats.take(msg, found, reminder)
  if reminder.prompt and not msg.owner then
    return msg:reply(bridge.word("owner_only"))
  elseif found and too_often(repeats.choose(found, 1, reminder)) then
    return repeats.propose(found, reminder)
  end
  local said, sure = { text = bridge.word("reminder_repeats"), buttons = {} }, found and repeats.is_sure(found)
  if found then
    local first, buttons = repeats.choose(found, 1, reminder), choice_buttons(found, reminder)
    local asked = bridge.word("reminder_which", { text = bridge.text.truncate(reminder.text, QUOTE) })
    reminder, said = first.reminder, sure and set(first) or { text = asked, buttons = format.rows(buttons) }
    if found.plain and said.buttons then
      buttons[2].text = bridge.word("reminder_button_instead", { hours = buttons[2].text })
      table.insert(said.buttons, { buttons[2] })
    end
  end
  if not (sure or msg.command) then
    table.insert(said.buttons, { format.chat_button(msg) })
  end
  said.origin = { kind = "reminder", reminder = reminder, needs_time = not sure, from = msg.from.id }
  msg:reply(said)
end

--- Shows all of an agent's wording, hidden characters too, above the button that sets it.
---@param found bridge.when.Repeats
---@param reminder bridge.Reminder
function repeats.propose(found, reminder)
  local buttons, text = choice_buttons(found, reminder), bridge.text.visible(reminder.text)
  local word = reminder.prompt and "every_proposed" or "repeats_proposed"
  local said = bridge.word(word, { text = text, repeats = found.said })
  if repeats.is_sure(found) then
    buttons = { tables.merge(buttons[1], { text = bridge.word("reminder_button_confirm") }) }
    said = said .. "\n" .. describe("repeats_next", repeats.choose(found, 1, reminder))
  end
  local often = too_often(repeats.choose(found, 1, reminder))
  said = often and said .. "\n" .. often or said
  bridge.send({ text = said, buttons = format.rows(buttons), silent = true })
end

--- Handles the choice of a meaning, and the confirmation of a proposal.
---@param press bridge.Press
---@param choice bridge.RepeatChoice
function repeats.pick(press, choice)
  local said = set(choice)
  bridge.chat.edit({ id = press.message.id, text = said.text, buttons = said.buttons })
end

--- Pauses or resumes a timer, or says why not.
---@param press bridge.Press
---@param id string
---@param paused boolean
---@return boolean? done
function repeats.set_paused(press, id, paused)
  local found, problem, code = bridge.schedule.pause(id, paused)
  if not found then
    press:reply(bridge.word(code == "owner_only" and code or code and error(problem, 0) or "reminder_gone"))
  end
  return found
end

--- Handles Pause and Resume.
---@param press bridge.Press
---@param data { reminder: bridge.Reminder, paused: boolean }
function repeats.pause(press, data)
  local id = data.reminder.id
  local timer = repeats.set_paused(press, id, data.paused) and assert(bridge.schedule.timers({ id = id })).timers[1]
  if timer then
    local said = confirmation({ reminder = timer.data, every = assert(timer.every) }, data.paused)
    bridge.chat.edit({ id = press.message.id, text = said.text, buttons = said.buttons })
  end
end

return repeats
