-- Reminders are timers that ring with buttons. A reminder keeps one id through every move and snooze, so any of its
-- messages can be swiped with a new time.

local format = require("format")

local reminders = {}

--- Returns stdlib.when. Required at the top, its tables of words would be two fifths of every event's load.
function reminders.grammar()
  return require("stdlib.when")
end

---@class bridge.Reminder
---@field id string The id of its timer.
---@field text string What it is about. It may be empty.
---@field message_id? integer The message that it quotes when it rings.
---@field owner? boolean The owner asked for it, so nobody else can use up its buttons.

local PAGE, SHELL_PAGE, QUOTE, LINE = 8, 250, 300, 60
--- Telegram keeps a message for a day, so an older date on one is a wrong clock.
local OLDEST = 25 * 3600

---@param time number
---@return string
local function short(time)
  local this_year = bridge.time.parts(time).year == bridge.time.parts().year
  return bridge.time.format(bridge.word(this_year and "reminder_time" or "reminder_time_other_year"), time)
end

--- Words a time with the owner's zone.
---@param time number
---@return string
local function zoned(time)
  local zone, abbreviation = bridge.settings.timezone, bridge.time.format("%Z", time)
  local word = zone and zone ~= abbreviation and "reminder_zoned_named" or "reminder_zoned"
  return bridge.word(word, { time = short(time), abbreviation = abbreviation, zone = zone })
end

---@param reminder bridge.Reminder
---@return string
local function title(reminder)
  return reminder.text ~= "" and reminder.text or bridge.word("reminder_untitled")
end

---@param label string
---@param action string
---@param data table
---@return bridge.Button
local function button(label, action, data)
  return { text = label, action = "reminder_" .. action, data = data, owner = (data.reminder or data).owner }
end

--- The options for stdlib.when. A message that waited for the bridge counts from when it was sent.
---@param msg? bridge.Message
---@param day? number
---@return bridge.when.Options
function reminders.options(msg, day)
  local now = bridge.time.now()
  local waited = msg and not msg.again and now - msg.time or 0
  now = waited > 5 and waited < OLDEST and now - waited or now
  return { now = now, hours = bridge.settings.reminder_hours, day = day }
end

---@param reminder bridge.Reminder
---@param time number
---@return string? id
---@return string? problem
---@return string? code
local function start(reminder, time)
  return bridge.schedule.timer({ handler = "reminder", id = reminder.id, at = time, data = reminder, always = true })
end

--- Words that a reminder is set.
---@param reminder bridge.Reminder
---@param time number
---@param from? integer The user who asked for it.
---@return bridge.chat.SendOptions
local function confirmation(reminder, time, from)
  local word = reminder.text ~= "" and "reminder_set" or "reminder_set_untitled"
  return {
    text = bridge.word(word, { time = zoned(time), at = time, text = bridge.text.truncate(reminder.text, QUOTE) }),
    buttons = { { button(bridge.word("reminder_button_cancel"), "cancel", reminder) } },
    origin = { kind = "reminder", reminder = reminder, day = time, from = from },
  }
end

--- Sets a reminder, and gives what to say about that.
---@param reminder bridge.Reminder
---@param time number
---@param from? integer
---@return bridge.chat.SendOptions
local function set(reminder, time, from)
  local id, problem, code = start(reminder, time)
  local word = code == "owner_only" and code or "reminder_failed"
  return id and confirmation(reminder, time, from) or { text = bridge.word(word, { error = problem }) }
end

--- Asks which time a reading means, or says why it has none.
---@param reminder bridge.Reminder
---@param reading bridge.when.Reading
---@param from integer
---@return bridge.chat.SendOptions
local function question(reminder, reading, from)
  local rows = {}
  for i, time in ipairs(reading.times) do
    -- In the hour that the clocks repeat, only the zone tells two times apart.
    local twice = short(time) == short(time + 3600) or short(time) == short(time - 3600)
    rows[i] = { button(twice and zoned(time) or short(time), "pick", { reminder = reminder, time = time }) }
  end
  local word = "reminder_" .. (reading.problem or "which")
  return {
    text = bridge.word(word, { text = bridge.text.truncate(reminder.text, QUOTE) }),
    buttons = rows,
    origin = { kind = "reminder", reminder = reminder, day = reading.times[1], needs_time = true, from = from },
  }
end

--- Sets the reminder that a message asks for, or asks which time it means, or says why there is none.
---@param msg bridge.Message
---@param reading bridge.when.Reading
---@param reminder? bridge.Reminder The one that it moves.
function reminders.take(msg, reading, reminder)
  local quote, times = msg.quote, reading.times
  reminder = reminder or {
    id = "r" .. msg.id,
    text = reading.what == "" and quote and bridge.text.truncate(quote.text, QUOTE) or reading.what,
    message_id = quote and quote.message_id or msg.message_id,
    owner = msg.owner or nil,
  }
  if #times == 1 then
    return msg:reply(set(reminder, times[1], msg.from.id))
  end
  local asked = question(reminder, reading, msg.from.id)
  table.insert(asked.buttons, { format.chat_button(msg) })
  msg:reply(asked)
end

--- Handles the choice of a time.
---@param press bridge.Press
---@param data { reminder: bridge.Reminder, time: number }
function reminders.pick(press, data)
  local said = set(data.reminder, data.time)
  bridge.chat.edit({ id = press.message.id, text = said.text, buttons = said.buttons })
end

--- Rings.
---@param due bridge.Due
function reminders.ring(due)
  local reminder, snoozes = due.data, {}
  for i, length in ipairs(bridge.settings.reminder_snoozes) do
    local label = bridge.word("reminder_button_snooze", { length = length })
    snoozes[i] = button(label, "snooze", { reminder = reminder, length = length })
  end
  local word = due.late and "reminder_ring_late" or "reminder_ring"
  bridge.send({
    text = bridge.word(word, { text = title(reminder), time = short(due.at) }),
    buttons = { { button(bridge.word("button_done"), "done", reminder) }, snoozes[1] and snoozes },
    reply_to = reminder.message_id,
    origin = { kind = "reminder", reminder = reminder, rung = true, unprompted = false },
  })
end

--- Replaces the text of the message whose button was pressed.
---@param press bridge.Press
---@param word string
---@param reminder bridge.Reminder
---@param time string?
local function close(press, word, reminder, time)
  local text = bridge.text.truncate(title(reminder), 1000)
  bridge.chat.edit({ id = press.message.id, text = bridge.word(word, { text = text, time = time }) })
end

--- Cancels a timer, or says that it is the owner's.
---@param at bridge.Message|bridge.Press
---@param id string
---@return boolean? found Nil if it was refused.
local function cancel(at, id)
  local found, problem, code = bridge.schedule.cancel(id)
  if found == nil then
    at:reply(code == "owner_only" and bridge.word(code) or error(problem, 0))
  end
  return found
end

---@param press bridge.Press
---@param reminder bridge.Reminder
function reminders.done(press, reminder)
  if cancel(press, reminder.id) ~= nil then -- it may have been swiped to a later time
    close(press, "reminder_done", reminder)
  end
end

---@param press bridge.Press
---@param data { reminder: bridge.Reminder, length: string }
function reminders.snooze(press, data)
  local reading = reminders.grammar().parse(data.length, reminders.options())
  if not reading then
    error("the setting reminder_snoozes holds no time: " .. data.length, 0)
  elseif #reading.times ~= 1 then
    return press:reply(question(data.reminder, reading, press.from.id))
  end
  local time = reading.times[1]
  assert(start(data.reminder, time))
  close(press, "reminder_snoozed", data.reminder, zoned(time))
end

---@param press bridge.Press
---@param reminder bridge.Reminder
function reminders.cancel(press, reminder)
  local found = cancel(press, reminder.id)
  if found then
    close(press, "reminder_cancelled", reminder)
  elseif found == false then
    press:reply({ text = bridge.word("reminder_gone"), reply_to = press.message_id })
  end
end

--- Ends a reminder for a typed "cancel" or "done". One that has rung or was never set needs only a reaction.
---@param msg bridge.Message
---@param reminder bridge.Reminder
function reminders.drop(msg, reminder)
  local found = cancel(msg, reminder.id)
  if not found then
    return found == false and msg:react(bridge.word("react_done"))
  end
  msg:reply(bridge.word("reminder_cancelled", { text = bridge.text.truncate(title(reminder), QUOTE) }))
end

--- Lists a chat's reminders, soonest first.
---@param chat integer?
---@param offset integer
---@param limit integer
---@return bridge.Timer[]
---@return integer total
local function pending(chat, offset, limit)
  local page = assert(bridge.schedule.timers({ handler = "reminder", chat = chat, offset = offset, limit = limit }))
  return page.timers, page.total
end

--- Words one page of a chat's reminders, with a button to cancel each.
---@param chat integer
---@param offset integer
---@return { text: string, buttons: bridge.Button[][]? }
local function page(chat, offset)
  local timers, total = pending(chat, offset, PAGE)
  if #timers == 0 then
    return offset > 0 and page(chat, 0) or { text = bridge.word("reminders_none") }
  end
  local lines, rows = {}, {}
  for i, timer in ipairs(timers) do
    local text = bridge.text.truncate(bridge.text.squeeze(title(timer.data)), LINE)
    local values, row = { n = offset + i, time = short(timer.at), at = timer.at, text = text }, math.ceil(i / 4)
    lines[i] = bridge.word("reminders_line", values)
    rows[row] = rows[row] or {}
    local label = bridge.word("reminder_button_cancel_nth", values)
    table.insert(rows[row], button(label, "list", { cancel = timer.id, offset = offset }))
  end
  if total > offset + PAGE then
    lines[#lines + 1] = bridge.word("reminders_more", { n = total - offset - PAGE })
    rows[#rows + 1] = { button(bridge.word("reminder_button_later"), "list", { offset = offset + PAGE }) }
  end
  local zone = bridge.settings.timezone or bridge.time.format("%Z")
  return { text = bridge.word("reminders_list", { zone = zone, lines = table.concat(lines, "\n") }), buttons = rows }
end

--- Handles a button of the list.
---@param press bridge.Press
---@param data { cancel: string?, offset: integer }
function reminders.list(press, data)
  if data.cancel then
    cancel(press, data.cancel)
  end
  local shown = page(press.chat, data.offset)
  bridge.chat.edit({ id = press.message.id, text = shown.text, buttons = shown.buttons })
end

--- Handles /reminders.
---@param msg bridge.Message
function reminders.command(msg)
  if msg.args == "" then
    return msg:reply(page(msg.chat, 0))
  end
  local n = tonumber(msg.args:lower():match("^cancel +([1-9]%d?%d?%d?%d?)$") or "")
  local timer = n and pending(msg.chat, n - 1, 1)[1]
  if timer then
    return reminders.drop(msg, timer.data)
  end
  msg:reply(bridge.word("reminders_how"))
end

--- Adds the lines for /loops.
---@param open bridge.filter.loops
function reminders.add_open(open)
  local lines, timers, total = open.lines, pending(nil, 0, 1)
  local others = assert(bridge.schedule.timers({ limit = 1 })).total - total
  lines[#lines + 1] = timers[1] and bridge.word("reminders_open", { n = total, time = short(timers[1].at) })
  lines[#lines + 1] = others > 0 and bridge.word("timers_open", { n = others }) or nil
end

---@param id string
---@param time number
---@param text string
---@return table
local function entry(id, time, text)
  return { id = id, at = time, when = zoned(time), text = text }
end

--- Reads the arguments of `bridge remind`: a time and then a text, or what would follow "remind me".
---@param args string[]
---@return bridge.when.Reading?
local function read_arguments(args)
  local options = reminders.options()
  local all = table.concat(args, " ")
  local when = reminders.grammar()
  local reading = when.request(all, options) or when.request("remind me " .. all, options)
  -- In an unquoted `tomorrow 9am call Ann`, the first word alone is a time too.
  local quoted = #args == 2 or #args > 2 and args[1]:find(" ")
  if not quoted or when.parse(all, options) then
    return when.parse(all, options) or reading
  end
  local time = when.parse(args[1], options)
  if time then
    time.what = table.concat(args, " ", 2)
    return time
  end
  -- A quoted time is read whole or not at all, so the text must not stand in for it.
  local first = when.request(args[1], options) or when.request("remind me " .. args[1], options)
  return (when.parse(args[#args], options) or first and (first.problem or first.what == "")) and reading or nil
end

--- Does what `bridge remind` asks.
---@param request bridge.RemindRequest
---@param place bridge.Place
---@return bridge.RemindResult
function reminders.serve(request, place)
  local list = {}
  if #request.args == 0 then
    local found = assert(bridge.schedule.timers({
      handler = "reminder", chat = request.from_run and place.chat or nil,
      id = request.cancel, offset = request.offset, limit = SHELL_PAGE,
    }))
    for _, timer in ipairs(found.timers) do
      if not request.cancel or timer.id == request.cancel and bridge.schedule.cancel(timer.id) then
        list[#list + 1] = entry(timer.id, timer.at, timer.data.text)
      end
    end
    local total = not request.cancel and found.total or nil
    return { reminders = list, total = total, problem = request.cancel and not list[1] and "not_found" or nil }
  end
  local reading = read_arguments(request.args)
  if not reading then
    return { reminders = list, problem = "no_time" }
  end
  local reminder, time = { id = request.id, text = reading.what }, reading.times[1]
  for i, choice in ipairs(reading.times) do
    list[i] = entry(#reading.times == 1 and reminder.id or "", choice, reminder.text)
  end
  if #list ~= 1 then
    return { reminders = list, problem = reading.problem or "ambiguous" }
  elseif not start(reminder, time) then
    return { reminders = {}, problem = "full" }
  elseif request.from_run then -- the owner sees what an agent has set, whatever the agent says of it
    local said = confirmation(reminder, time)
    said.silent = true
    bridge.send(said)
  end
  return { reminders = list }
end

return reminders
