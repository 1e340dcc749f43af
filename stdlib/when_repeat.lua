-- The grammar of times that repeat: "every other friday at 4pm". stdlib.when_rule turns what it finds into rules.
-- A phrase is a series of clauses, in any order. Reading stops at one that would say the same thing a second time.

local phrase = require("stdlib.when_phrase")

local grammar = {}

---@class bridge.when.Series
---@field first integer Its first token.
---@field last integer Its last token.
---@field marked? boolean It says that it repeats, as "every" and "mondays" do.
---@field period? { seconds: number?, unit: string?, step: integer? }
---@field days? bridge.when.Days
---@field except? integer[] Weekdays to leave out.
---@field clocks? { clock: bridge.when.Clock, part: string? }[]
---@field parts? string[]
---@field window? bridge.when.Clock[] The first and the last time of day for a period of hours or minutes.
---@field zone? string
---@field timed table<integer, boolean> The tokens that give a time of day.

---@class bridge.when.Days
---@field weekdays? integer[]
---@field nth? integer[]
---@field month? integer
---@field once? boolean By itself it would name a single day, as "on friday" does.

local set, index, skip = phrase.set, phrase.index, phrase.skip
local DAY = 86400
local EVERY, JOINS = set("every each"), set("and , & / +")
local ADVERBS = index({
  hour = "hourly", day = "daily everyday nightly", week = "weekly", fortnight = "fortnightly", month = "monthly",
  year = "yearly annually",
})
local ORDINALS = index({ "first", "second", "third", "fourth", "fifth", [-1] = "last final" })
local EDGES = index({ "start beginning", [-1] = "end" })
local OTHER, WORK = set("other alternate"), set("work working business week")
local THROUGH = set("to - through thru until till til")
--- Only before one of these is a bare number an hour. Before another word it may count things: "20 pushups".
local AFTER_HOUR = set("and , & to about on every each daily : . ! for except")

--- Looks a word up, also as a plural.
---@param values table<string, any>
---@param word string?
---@return any value
---@return boolean plural
local function singular(values, word)
  local plural = word ~= nil and not values[word] and values[word:match("^(.*)s$")]
  return plural or values[word], plural and true or false
end

--- Reads "3rd", "third" or "last".
---@param w string[]
---@param i integer
---@return integer? next
---@return integer? n
local function ordinal(w, i)
  if phrase.ORDINAL[w[i + 1]] and w[i]:find("^[1-9]%d?$") then
    return i + 2, tonumber(w[i])
  end
  return ORDINALS[w[i]] and i + 1 or nil, ORDINALS[w[i]]
end

--- Reads "friday", "fridays", "mon-fri", "weekday" or "the weekend".
---@param w string[]
---@param i integer
---@return integer? next
---@return integer[] weekdays
---@return boolean? plural
local function day_group(w, i)
  local word = WORK[w[i]] and (w[i + 1] == "day" or w[i + 1] == "days") and "work" .. w[i + 1] or w[i] or ""
  if word:find("^weekdays?$") or word:find("^workdays?$") then
    return word == w[i] and i + 1 or i + 2, { 1, 2, 3, 4, 5 }, word:find("s$") ~= nil
  elseif (w[skip(w, i, "the")] or ""):find("^weekends?$") then
    return skip(w, i, "the") + 1, { 6, 7 }, w[skip(w, i, "the")] == "weekends"
  end
  local first, plural = singular(phrase.WEEKDAYS, word)
  local last = first and THROUGH[w[i + 1]] and singular(phrase.WEEKDAYS, w[i + 2])
  local list = { first }
  while last and list[#list] ~= last do
    list[#list + 1] = list[#list] % 7 + 1
  end
  return last and i + 3 or first and i + 1 or nil, list, plural
end

--- Reads "mon, wed and fri".
---@param w string[]
---@param i integer
---@return integer? next
---@return integer[] weekdays
---@return boolean? plural
local function day_list(w, i)
  local after, list, plural = day_group(w, i)
  while after and #list < 14 do
    local j = JOINS[w[after]] and skip(w, after + 1, "and") or after
    local further, more = day_group(w, skip(w, skip(w, j, "every"), "on"))
    if not further then
      break
    end
    after = further
    for _, day in ipairs(more) do
      list[#list + 1] = day
    end
  end
  return after, list, plural
end

-- Each clause below returns the position after what it read, or nil. `led` says that "every" comes just before it.

---@alias bridge.when.Clause fun(w: string[], i: integer, s: bridge.when.Series, led: boolean?): integer?

--- Reads "2 hours" or "week".
---@param w string[]
---@param i integer
---@param times integer What to multiply it by.
---@return integer? next
---@return table? period
local function length(w, i, times)
  local after, seconds, months, unit = phrase.length(w, i)
  if not after then
    after, seconds, months, unit = phrase.length({ "1", w[i] }, 1)
    after = after and i + 1
  end
  if not after or seconds > 0 and months > 0 then
    return nil
  elseif months > 0 then
    return after, { unit = "month", step = months * times }
  elseif (unit or 0) < DAY or seconds % DAY ~= 0 then
    return after, { seconds = seconds * times }
  end
  local weeks = unit > DAY and seconds % (7 * DAY) == 0
  return after, { unit = weeks and "week" or "day", step = seconds * times / DAY / (weeks and 7 or 1) }
end

--- Reads "daily", "every 2 hours", "every other week" or "of the month".
---@type bridge.when.Clause
local function period(w, i, s, led)
  local word = w[i]
  if s.period then
    return nil
  elseif ADVERBS[word] then
    s.period, s.marked = select(2, length({ ADVERBS[word] }, 1, 1)), true
    s.parts = word == "nightly" and { "night" } or s.parts
    return i + 1
  elseif word == "of" and s.days and s.days.nth then
    led = EVERY[w[i + 1]]
    i = led and i + 2 or skip(w, i + 1, "the")
  elseif not (led or OTHER[word]) then
    return nil
  end
  local j, step = ordinal(w, i)
  if OTHER[w[i]] then
    j, step = i + 1, 2
    local is_days, weekdays = day_group(w, j)
    if is_days and #weekdays < 3 or phrase.PARTS[w[j]] then
      s.period, s.marked = { unit = is_days and "week" or "day", step = 2 }, true
      return j
    end
  elseif j and (step < 2 or w[j] == "day" and w[j + 1] == "of") then
    return nil
  end
  local after, found = length(w, j or i, step or 1)
  if after then
    s.period, s.marked = found, s.marked or led
  end
  return after
end

--- Reads "march 5", "the 1st and 15th", "the last friday" or "the end".
---@type bridge.when.Clause
local function month_days(w, i, s)
  if s.days then
    return nil
  end
  local after, dates = phrase.date(w, i, false)
  if after and dates and #dates == 1 and not dates[1].year then
    s.days = { nth = { dates[1].day }, month = dates[1].month }
    return after
  end
  i = skip(w, skip(w, i, "at"), "the")
  if EDGES[w[i]] and w[i + 1] == "of" then
    s.days = { nth = { EDGES[w[i]] } }
    return i + 1
  end
  local nth, j, n = {}, ordinal(w, i)
  while j and #nth < 31 do
    after, nth[#nth + 1] = j, n
    j, n = ordinal(w, skip(w, JOINS[w[j]] and skip(w, j + 1, "and") or j, "the"))
  end
  if after and nth[1] then
    local further, weekdays = day_group(w, after)
    s.days = { nth = nth, weekdays = further and weekdays }
    return further or skip(w, after, "day")
  end
end

--- Reads "mondays", "from monday to friday" or "except sunday".
---@type bridge.when.Clause
local function week_days(w, i, s, led)
  local excepts = w[i] == "except" or w[i] == "but" or w[i] == "excluding"
  local j = excepts and skip(w, skip(w, skip(w, i + 1, "not"), "for"), "on") or i
  local after, list, plural = day_list(w, w[i] == "from" and THROUGH[w[i + 2]] and i + 1 or j)
  if after and excepts and not s.except then
    s.except = list
    return after
  elseif after and not excepts and not s.days then
    s.days, s.marked = { weekdays = list, once = not (led or plural or #list > 1) }, s.marked or plural
    return after
  end
end

--- Reads a time of day, which may be a bare number.
---@param w string[]
---@param i integer
---@return integer? next
---@return bridge.when.Phrase
local function clock(w, i)
  local p = { first = i, last = i, day = {} }
  return phrase.clock(w, i, p), p
end

--- Reads "from 9am to 5pm", "between 9 and 17", "9-17" or, after "on", "the hour".
---@type bridge.when.Clause
local function window(w, i, s)
  if s.window or not (s.period and s.period.seconds) then
    return nil
  elseif w[i] == "the" and w[i + 1] == "hour" then
    s.window = { { minutes = { 0 } }, { minutes = { 1439 } } }
    return i + 2
  end
  local between = w[i] == "between"
  i = (between or w[i] == "from") and i + 1 or i
  local from, to = (w[i] or ""):match("^([%d:]+)%-([%d:]+)$")
  local words, shift = w, 0
  if from then -- one token, which is read as three
    words, shift, i = { from, "-", to, w[i + 1] }, i - 3, 1
  end
  local j, first = clock(words, i)
  if j and (THROUGH[words[j]] or between and words[j] == "and") then
    local after, last = clock(words, j + 1)
    s.window = after and { first.clock, last.clock }
    return after and after + shift
  end
end

--- Reads "morning", "evenings", "in the afternoon" or "at night".
---@param w string[]
---@param i integer
---@return integer? next
---@return string? part
---@return boolean? plural
local function part_of_day(w, i)
  local j = w[i] == "in" and skip(w, i + 1, "the") or skip(w, i, "at")
  local part, plural = singular(phrase.PARTS, w[j])
  return part and j + 1 or nil, part, plural
end

--- Reads one time of day, such as "at 8", "6 in the evening", "9am UTC" or "morning".
---@type bridge.when.Clause
local function time_of_day(w, i, s)
  local after, p = clock(w, i)
  if not after then
    local part, plural
    after, part, plural = part_of_day(w, i)
    if after then
      s.parts, s.marked = s.parts or {}, s.marked or plural
      table.insert(s.parts, part)
    end
    return after
  end
  local further, part = part_of_day(w, after)
  local alone = not (s.period or s.days or s.parts or s.clocks)
  if p.weak and w[i] ~= "at" and not further and (alone or w[after] and not AFTER_HOUR[w[after]]) then
    return nil
  end
  after = further or after
  after = phrase.zone(w, after, p) or after
  if p.zone and s.zone and p.zone[1] ~= s.zone then
    return nil
  end
  s.clocks, s.zone = s.clocks or {}, p.zone and p.zone[1] or s.zone
  table.insert(s.clocks, { clock = p.clock, part = part })
  return after
end

local CLAUSES = { window, period, month_days, week_days, time_of_day }
local MAX_CLAUSES = 30

--- Reads the longest series of clauses that starts at a word.
---@param w string[] The text of each token.
---@param first integer
---@param led? boolean "every" is understood.
---@return bridge.when.Series?
function grammar.read(w, first, led)
  local s, i = { first = first, last = first - 1, marked = led, timed = {} }, first
  for _ = 1, MAX_CLAUSES do
    local j = i > first and JOINS[w[i]] and skip(w, i + 1, "and") or i
    j = skip(w, j, "on")
    led = led or EVERY[w[j]]
    j = EVERY[w[j]] and j + 1 or j
    local after, n = nil, 0
    while w[j] and not after and n < #CLAUSES do
      n = n + 1
      after = CLAUSES[n](w, j, s, led)
    end
    if not after then
      break
    end
    for token = i, CLAUSES[n] == time_of_day and after - 1 or 0 do
      s.timed[token] = true
    end
    s.last, s.marked, i, led = after - 1, s.marked or led, after, nil
  end
  return s.last >= first and s or nil
end

--- Joins the series before a subject with the one after it, unless both say the same thing.
---@param a bridge.when.Series
---@param b bridge.when.Series
---@return bridge.when.Series?
function grammar.join(a, b)
  local both = { first = a.first, last = b.last, marked = a.marked or b.marked, timed = {} }
  for name in ("period days except clocks parts window zone"):gmatch("%a+") do
    if a[name] and b[name] then
      return nil
    end
    both[name] = a[name] or b[name]
  end
  return both
end

return grammar
