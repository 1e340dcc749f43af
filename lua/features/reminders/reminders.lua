-- Reminders are timers that ring with buttons. A reminder keeps one id through every move and snooze, so any of its
-- messages can be swiped with a new time.

local every = require("features.reminders.every")
local format = require("format")
local repeats = require("features.reminders.repeats")
local show = require("features.reminders.show")

local button, short, title, zoned = show.button, show.short, show.title, show.zoned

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
---@field repeats? string When it repeats, as that was asked for.
---@field days? string Set if it must repeat: see bridge.when.Options.
---@field prompt? string For /every, what is run in place of ringing,
---@field project? bridge.Project in which project,
---@field build? boolean and whether as a build.

local PAGE, SHELL_PAGE, QUOTE, LINE = 8, 250, 300, 60
--- A proposal is shown whole, so it must fit a message.
local PROPOSAL = 3000
--- Telegram keeps a message for a day, so an older date on one is a wrong clock.
local OLDEST = 25 * 3600

--- The options for stdlib.when. A message that waited for the bridge counts from when it was sent.
---@param msg? bridge.Message
---@param about? { day: number?, reminder: bridge.Reminder } The origin of the message that it answers.
---@return bridge.when.Options
function reminders.options(msg, about)
  local now = bridge.time.now()
  local waited = msg and not msg.again and now - msg.time or 0
  now = waited > 5 and waited < OLDEST and now - waited or now
  local day, days = about and about.day, about and about.reminder.days
  return { now = now, hours = bridge.settings.reminder_hours, day = day, days = days }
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
  if reading.problem == "repeats" or reminder.days then
    return repeats.take(msg, reading.repeats, reminder)
  elseif #times == 1 then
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

--- Rings. Each ring of one that repeats is a reminder of its own, so Done and Snooze leave the others alone.
---@param due bridge.Due
function reminders.ring(due)
  local reminder, snoozes = due.data, {}
  local series = reminder.repeats and reminder
  if series then
    local id = due.id .. "@" .. due.at
    reminder = { id = id, text = series.text, message_id = series.message_id, owner = series.owner }
  end
  for i, length in ipairs(bridge.settings.reminder_snoozes) do
    local label = bridge.word("reminder_button_snooze", { length = length })
    snoozes[i] = button(label, "snooze", { reminder = reminder, length = length })
  end
  local word = due.late and "reminder_ring_late" or "reminder_ring"
  local rows = { { button(bridge.word("button_done"), "done", reminder) }, snoozes[1] and snoozes }
  rows[#rows + 1] = series and repeats.buttons(series)
  bridge.send({
    text = bridge.word(word, { text = title(reminder), time = short(due.at) }),
    buttons = rows,
    reply_to = reminder.message_id,
    origin = { kind = "reminder", reminder = reminder, series = series, rung = true, unprompted = false },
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

--- Words a timer's line in a list. One that repeats may be a script's.
---@param timer bridge.Timer
---@param n integer
---@return string
local function line(timer, n)
  local own = timer.handler == "reminder" or timer.handler == "every"
  local text = bridge.text.truncate(bridge.text.squeeze(own and title(timer.data) or timer.handler), LINE)
  local word = timer.paused and "repeats_line_paused" or timer.every and "repeats_line" or "reminders_line"
  return bridge.word(word, { n = n, time = short(timer.at), text = text, repeats = own and timer.data.repeats or nil })
end

--- Words one page of a chat's reminders, or of all that repeats there, with buttons to cancel and pause each.
---@param chat integer
---@param offset integer
---@param repeating? boolean
---@return { text: string, buttons: bridge.Button[][]? }
function reminders.page(chat, offset, repeating)
  local found = assert(bridge.schedule.timers({
    handler = not repeating and "reminder" or nil, repeats = repeating, chat = chat, offset = offset, limit = PAGE,
  }))
  if #found.timers == 0 then
    return offset > 0 and reminders.page(chat, 0, repeating)
      or { text = bridge.word(repeating and "every_none" or "reminders_none") }
  end
  local lines, rows = {}, {}
  ---@param word string
  ---@param n integer?
  ---@param data table
  local function add(word, n, data)
    data.offset, data.repeating = data.offset or offset, repeating
    table.insert(rows[#rows], button(bridge.word(word, { n = n }), "list", data))
  end
  for i, timer in ipairs(found.timers) do
    lines[i] = line(timer, offset + i)
    rows[#rows + 1] = (i == 1 or #rows[#rows] > (timer.every and 2 or 3)) and {} or nil
    if timer.every then
      local word = timer.paused and "reminder_button_resume_nth" or "reminder_button_pause_nth"
      add(word, offset + i, { pause = timer.id, paused = not timer.paused })
    end
    add("reminder_button_cancel_nth", offset + i, { cancel = timer.id })
  end
  if found.total > offset + PAGE then
    lines[#lines + 1], rows[#rows + 1] = bridge.word("reminders_more", { n = found.total - offset - PAGE }), {}
    add("reminder_button_later", nil, { offset = offset + PAGE })
  end
  local values = { zone = bridge.settings.timezone or bridge.time.format("%Z"), lines = table.concat(lines, "\n") }
  return { text = bridge.word(repeating and "every_list" or "reminders_list", values), buttons = rows }
end

--- Handles a button of the list.
---@param press bridge.Press
---@param data { cancel: string?, pause: string?, paused: boolean?, offset: integer, repeating: boolean? }
function reminders.list(press, data)
  if data.cancel then
    cancel(press, data.cancel)
  elseif data.pause then
    repeats.set_paused(press, data.pause, data.paused)
  end
  local shown = reminders.page(press.chat, data.offset, data.repeating)
  bridge.chat.edit({ id = press.message.id, text = shown.text, buttons = shown.buttons })
end

--- Handles /reminders.
---@param msg bridge.Message
function reminders.command(msg)
  if msg.args == "" then
    return msg:reply(reminders.page(msg.chat, 0))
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
  local prompts = assert(bridge.schedule.timers({ handler = "every", limit = 1 })).total
  local others = assert(bridge.schedule.timers({ limit = 1 })).total - total - prompts
  lines[#lines + 1] = timers[1] and bridge.word("reminders_open", { n = total, time = short(timers[1].at) })
  lines[#lines + 1] = prompts > 0 and bridge.word("every_open", { n = prompts }) or nil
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

--- Sets a repeating reminder for a shell. What an agent asks for, and any prompt, is only proposed.
---@param request bridge.RemindRequest
---@param reading bridge.when.Reading
---@param place bridge.Place
---@return bridge.RemindResult
local function serve_repeating(request, reading, place)
  local found, list = reading.repeats, {}
  local reminder = { id = request.id, text = reading.what, owner = bridge.access.may() or nil }
  local proposed = request.from_run or request.run
  local problem = not found and "repeats" or proposed and bridge.text.len(reminder.text) > PROPOSAL and "too_long"
    or request.run and every.prepare(reminder, place)
  if problem or not found then
    return { reminders = list, problem = problem or nil }
  end
  local sure = repeats.is_sure(found)
  for i = 1, sure and 1 or #found.choices do
    local time = assert(bridge.schedule.times(found.choices[i].every))[1]
    list[i] = entry(sure and not proposed and reminder.id or "", time, reminder.text)
    list[i].repeats = found.said
  end
  if proposed then
    repeats.propose(found, reminder)
    return { reminders = list, proposed = true }
  elseif sure and not repeats.start(repeats.choose(found, 1, reminder)) then
    return { reminders = {}, problem = "full" }
  end
  return { reminders = list, problem = not sure and "ambiguous" or nil }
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
        list[#list].repeats, list[#list].paused = timer.data.repeats, timer.paused
      end
    end
    local total = not request.cancel and found.total or nil
    return { reminders = list, total = total, problem = request.cancel and not list[1] and "not_found" or nil }
  end
  local reading = read_arguments(request.args)
  if not reading then
    return { reminders = list, problem = "no_time" }
  elseif reading.problem == "repeats" or request.run then
    return serve_repeating(request, reading, place)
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
