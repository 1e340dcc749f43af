-- Turns what stdlib.when_repeat has read into the rules of repeating timers: one for each thing that it can mean.

local calendar = require("stdlib.when_calendar")
local tables = require("stdlib.tables")

local rule = {}

---@class bridge.when.Choice
---@field every bridge.Repeat
---@field hours string Its times of day, such as "08:00, 17:00", which tell it from the other choices.

local DAY, MINUTES = 86400, 1440
local MAX_CLOCKS, MAX_CHOICES = 8, 6

--- Lists the ways to take one time from each list. People name times in order, so if some ways rise, only they count.
---@param lists number[][]
---@return number[][]
local function combinations(lists)
  local all = { { rises = true } }
  for _, list in ipairs(lists) do
    local longer = {}
    for _, way in ipairs(all) do
      for _, minute in ipairs(list) do
        local copy = { rises = way.rises and minute > (way[#way] or -1), unpack(way) }
        copy[#copy + 1] = math.floor(minute)
        longer[#longer + 1] = copy
      end
    end
    all = longer
  end
  local rising = {}
  for _, way in ipairs(all) do
    rising[#rising + 1], way.rises = way.rises and way or nil, nil
  end
  return rising[1] and rising or all
end

--- Lists what each time of day in a series can mean, in minutes. Nil if they contradict each other.
---@param s bridge.when.Series
---@param options bridge.when.Options
---@return number[][]?
local function times_of_day(s, options)
  local items, parts, lists = s.clocks or {}, s.parts or {}, {}
  if not items[1] then
    for i, part in ipairs(parts[1] and parts or { "morning" }) do
      items[i] = { part = part }
    end
  end
  if #items > MAX_CLOCKS or #parts > 1 and #parts ~= #items then
    return nil
  end
  for i, item in ipairs(items) do
    -- Only on some days does it matter which of them a midnight belongs to.
    local p = { clock = item.clock, part = item.part or parts[i] or parts[1], day = s.days and {} }
    local list = calendar.minutes(p, options)
    local first = p.clock and list[1]
    if first and (p.part == "morning" and first >= 780 or p.part == "evening" and first < 720) then
      return nil -- "every morning and at 6pm"
    end
    table.sort(list)
    lists[i] = list
  end
  return lists
end

--- Tells whether the days of a series make sense with its period.
---@param days bridge.when.Days
---@param period table
---@return boolean
local function agree(days, period)
  local nth, weekdays, unit = days.nth, days.weekdays, period.unit
  if not nth then
    return not weekdays or unit == "week" or not (days.once and (unit or period.seconds))
      and (not unit or unit == "day" and period.step == 1)
  elseif days.month then
    return (not unit or unit == "month" and period.step % 12 == 0) and not period.seconds
      and bridge.time.parts(calendar.date(2000, days.month, nth[1]), "UTC").day == nth[1]
  end
  for _, n in ipairs(nth) do
    -- "every second tuesday" may be every other one, and few months have a fifth.
    if n > (weekdays and 4 * #weekdays or 31) or weekdays and n > 1 and not unit and not nth[2] then
      return false
    end
  end
  return not period.seconds and (not unit or unit == "month" and period.step % 12 ~= 0)
end

--- Makes the part of a rule that picks days. A day that is not named is that of the start.
---@param s bridge.when.Series
---@param from number The date on which it starts.
---@return bridge.Repeat?
local function days_of(s, from)
  local days, period, start = s.days or {}, s.period or {}, bridge.time.parts(from, "UTC")
  if not agree(days, period) or s.except and days.nth then
    return nil
  end
  local every = { unit = period.unit or "day", step = period.step or 1, weekdays = days.weekdays, nth = days.nth }
  if days.month then
    local passed = calendar.date(start.year, days.month, days.nth[1]) < from
    every.unit, every.step = "month", period.step or 12
    from = calendar.date(start.year + (passed and 1 or 0), days.month, 1)
  elseif days.nth or every.unit == "month" then
    every.unit, every.nth = "month", days.nth or { start.day }
  elseif every.unit == "week" then
    every.weekdays = days.weekdays or { start.weekday }
  end
  if s.except then
    local left, out = {}, {}
    for _, day in ipairs(s.except) do
      out[day] = true
    end
    for _, day in ipairs(every.weekdays or { 1, 2, 3, 4, 5, 6, 7 }) do
      left[#left + 1] = not out[day] and day or nil
    end
    every.weekdays = left
  end
  every.from = bridge.time.format("%F", from, "UTC")
  return not (s.except and (every.nth or not every.weekdays[1])) and every or nil
end

--- Gives the times of day for one way to read a series, in order.
---@param s bridge.when.Series
---@param way number[]
---@return integer[]
local function minutes_of(s, way)
  local seconds, found = s.period and s.period.seconds, {}
  if seconds then
    for minute = way[1], way[2] > way[1] and way[2] or way[2] + MINUTES, seconds / 60 do
      found[minute] = minute < way[1] + MINUTES or nil
    end
  end
  for _, minute in ipairs(seconds and {} or way) do
    found[s.days and minute or minute % MINUTES] = true
  end
  return tables.keys(found)
end

--- Lists the choices for a series that goes by the calendar.
---@param s bridge.when.Series
---@param options bridge.when.Options
---@return bridge.when.Choice[]
local function by_calendar(s, options)
  local seconds, today = s.period and s.period.seconds, bridge.time.parts(options.now, s.zone or options.zone)
  local days, lists = days_of(s, calendar.date(today.year, today.month, today.day)), times_of_day(s, options)
  if seconds then
    local fits = seconds >= 60 and seconds % 60 == 0 and seconds < DAY
    lists = fits and (s.window and tables.pluck(s.window, "minutes") or { { 0 }, { MINUTES - 1 } }) or nil
  end
  local choices = {}
  for i, way in ipairs(days and lists and combinations(lists) or {}) do
    local hours = {}
    for j, minute in ipairs(way) do
      hours[j] = ("%02d:%02d"):format(minute == MINUTES and 24 or math.floor(minute / 60) % 24, minute % 60)
    end
    local every = tables.merge({ minutes = minutes_of(s, way), zone = s.zone }, days)
    choices[i] = { every = every, hours = table.concat(hours, seconds and "–" or ", ") }
  end
  return choices
end

--- Makes "every other friday" begin with the next one.
---@param every bridge.Repeat
---@param options bridge.when.Options
local function begin_soon(every, options)
  local zone = every.zone or options.zone
  local times = bridge.schedule.times(tables.merge(tables.merge({}, every), { step = 1 }), options.now, zone)
  if times then
    every.from = bridge.time.format("%F", times[1] - (every.minutes[1] >= MINUTES and DAY or 0), zone)
  end
end

--- Lists what a series can mean. The list is empty unless all of it makes sense.
---@param s bridge.when.Series
---@param options bridge.when.Options?
---@return bridge.when.Choice[]
function rule.choices(s, options)
  options = tables.merge({ now = bridge.time.now() }, options)
  local period, choices, kept = s.period or {}, {}, {}
  if period.seconds and not (s.window or s.days or s.except or s.clocks or s.parts) then
    local every = { seconds = period.seconds, start = math.floor(options.now) + period.seconds }
    choices[1] = period.seconds % 1 == 0 and period.seconds < 366 * DAY and { every = every, hours = "" } or nil
  elseif not (period.seconds and (s.clocks or s.parts) or (period.step or 1) > 1000 or period.step == 0) then
    choices = by_calendar(s, options)
  end
  for _, choice in ipairs(choices) do
    if s.days and not s.days.month and choice.every.step > 1 then
      begin_soon(choice.every, options)
    end
    kept[#kept + 1] = #kept < MAX_CHOICES and bridge.schedule.times(choice.every, options.now) and choice or nil
  end
  return kept
end

--- Tells whether the first of two choices goes without saying: on working days, "at 8" is in the morning.
---@param choices bridge.when.Choice[]
---@return boolean
function rule.is_plain(choices)
  local every = #choices == 2 and choices[1].every
  return every and table.concat(every.weekdays or {}) == "12345" and #every.minutes == 1
    and every.minutes[1] >= 7 * 60 and every.minutes[1] < 12 * 60
end

return rule
