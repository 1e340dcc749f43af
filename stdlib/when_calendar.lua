-- Turns time phrases into the moments that they can mean in a zone.

local tables = require("stdlib.tables")

local calendar = {}

local DAY = 86400
local MAX_CHOICES, MAX_AHEAD = 6, 20 * 366 * DAY
--- Other years are read as these, which are as surely past or too far, and well within what bridge.time takes.
local FIRST_YEAR, LAST_YEAR = 1600, 2400
--- Before this hour, "tomorrow" may mean the day that has just begun.
local SMALL_HOURS = 4
local HOURS = { morning = 9, noon = 12, afternoon = 15, evening = 18, night = 21 }

-- A date is the time of its midnight in UTC, where every day has the same length.

---@param year integer
---@param month integer
---@param day integer
---@return number
local function date_of(year, month, day)
  return bridge.time.from_parts({ year = year, month = month, day = day }, "UTC")
end

calendar.date = date_of

--- Finds the moments at which a zone's clocks show a time: two in a repeated hour. A skipped time moves on by the jump.
---@param wall number
---@param zone string?
---@return number[]
local function moments(wall, zone)
  local before, after = bridge.time.parts(wall - DAY, zone).offset, bridge.time.parts(wall + DAY, zone).offset
  if before == after or bridge.time.parts(wall - after, zone).offset ~= after then
    return { wall - before }
  end
  return { wall - after, bridge.time.parts(wall - before, zone).offset == before and wall - before or nil }
end

--- Finds the next date that fits a partial one.
---@param wanted { year: integer?, month: integer?, day: integer }
---@param today bridge.time.Parts
---@param from number The earliest date that will do.
---@return number?
local function next_date(wanted, today, from)
  for step = 0, wanted.year and 0 or 8 do -- 29 February can be eight years away
    local year = wanted.year or today.year + (wanted.month and step or 0)
    year = math.max(FIRST_YEAR, math.min(year, LAST_YEAR))
    local date = date_of(year, wanted.month or today.month + step, wanted.day)
    local parts = bridge.time.parts(date, "UTC")
    if parts.day == wanted.day and parts.month == (wanted.month or parts.month) and (wanted.year or date >= from) then
      return date
    end
  end
end

--- Lists the dates that a day can mean.
---@param day bridge.when.Day
---@param today bridge.time.Parts
---@return number[]
local function dates(day, today)
  local date, list = date_of(today.year, today.month, today.day), {}
  if day.dates then
    for _, wanted in ipairs(day.dates) do
      local found = next_date(wanted, today, day.months and date + DAY or date)
      local agrees = found and (not day.weekday or bridge.time.parts(found, "UTC").weekday == day.weekday)
      list[#list + 1] = agrees and found or nil
    end
    return list
  elseif day.weekday then
    local this_week = date + (day.weekday - today.weekday) * DAY
    if day.week == "following" or this_week < date or day.week and this_week == date then
      return { this_week + 7 * DAY }
    end
    return { this_week, (day.week or this_week == date) and this_week + 7 * DAY or nil }
  end
  -- A month after the 31st is the end of a shorter month.
  local month = today.month + (day.months or 0)
  date = math.min(date_of(today.year, month, today.day), date_of(today.year, month + 1, 0)) + day.days * DAY
  return { date, day.named and today.hour < SMALL_HOURS and date - DAY or nil }
end

--- Lists the times of day that a phrase can mean, in minutes from the start of its day.
---@param p bridge.when.Phrase
---@param today bridge.time.Parts
---@param hours table<string, number>
---@return number[]
local function minutes(p, today, hours)
  local clock, day, part = p.clock, p.day or {}, p.part
  local is_today = day.days == 0 and not day.keeps_clock
  if not clock then
    if part then
      return { hours[part] * 60 }
    elseif day.keeps_clock then
      return { today.hour * 60 + today.minute }
    elseif is_today then
      return { hours.morning * 60, hours.noon * 60, hours.afternoon * 60, hours.evening * 60, hours.night * 60 }
    end
    return { hours.morning * 60 }
  end
  local early, late = clock.minutes[1], clock.minutes[2]
  if clock.midnight and p.day then
    return { 1440, part ~= "night" and 0 or nil }
  elseif not part or not early then
    return clock.minutes
  elseif late and early < 60 and (part == "morning" or part == "evening") then -- "12 in the evening"
    return { part == "morning" and early or early + 1440, late }
  elseif part == "night" and early < (late and 300 or 720) then
    -- "tonight at 1" is after midnight, which may have passed.
    return { early + 1440, is_today and today.hour < SMALL_HOURS and early or nil }
  end
  return { (part == "morning" or part == "noon" and early >= 600) and early or late or early }
end

--- Lists the times of day that a phrase means on any day.
---@param p table A bridge.when.Phrase with no date.
---@param options bridge.when.Options
---@return number[]
function calendar.minutes(p, options)
  return minutes(p, bridge.time.parts(12 * 3600, "UTC"), tables.merge(tables.merge({}, HOURS), options.hours))
end

--- Adds every moment that a phrase can mean to a list, including those that have passed.
---@param p bridge.when.Phrase
---@param options bridge.when.Options
---@param now number
---@param list number[]
---@param zone string? Whose clocks it speaks of.
---@param home string? Whose "today" it starts from.
local function collect(p, options, now, list, zone, home)
  if p.seconds then
    for _, seconds in ipairs(p.seconds) do
      list[#list + 1] = now + seconds
    end
    return
  end
  local today = bridge.time.parts(not p.day and math.max(options.day or now, now) or now, home)
  local hours = tables.merge(tables.merge({}, HOURS), options.hours)
  for _, minute in ipairs(minutes(p, today, hours)) do
    for _, date in ipairs(dates(p.day or { days = 0 }, today)) do
      local found = moments(date + (p.day and minute or minute % 1440) * 60, zone)
      if not p.day and math.max(found[1], found[2] or 0) <= now then
        found = moments(date + DAY + minute % 1440 * 60, zone)
      end
      list[#list + 1] = found[1]
      list[#list + 1] = found[2]
    end
  end
end

--- Gives the future moments that any of the phrases can mean.
---@param phrases bridge.when.Phrase[]
---@param what string
---@param options bridge.when.Options?
---@return bridge.when.Reading
function calendar.resolve(phrases, what, options)
  options = options or {}
  local now, all, times = options.now or bridge.time.now(), {}, {}
  for _, p in ipairs(phrases) do
    if p.day and (p.day.days or 0) + (p.day.months or 0) * 30 > MAX_AHEAD / DAY then
      all[#all + 1] = math.huge
    else
      collect(p, options, now, all, p.zone and p.zone[1] or options.zone, p.zone and p.zone[1] or options.zone)
      for _, zone in ipairs(p.zone or {}) do -- "tomorrow" may be the speaker's, where it is another day
        collect(p, options, now, all, zone, not p.day and zone or options.zone)
      end
    end
  end
  table.sort(all)
  for _, time in ipairs(all) do
    if time > now and time <= now + MAX_AHEAD and time ~= times[#times] and #times < MAX_CHOICES then
      times[#times + 1] = time
    end
  end
  local problem = not all[1] and "invalid" or all[#all] <= now and "past" or "too_far"
  return { times = times, what = what, problem = not times[1] and problem or nil }
end

return calendar
