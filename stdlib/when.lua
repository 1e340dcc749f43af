-- Reads times as people type them: "in 2h", "tomorrow 9am", "remind me to call at half past five".
-- It never guesses: a phrase with several meanings gives them all. The work is linear in the length of the text.

local phrase = require("stdlib.when_phrase")

local when = {}

---@class bridge.when.Options
---@field now? number When it was said. By default now.
---@field zone? string By default the owner's.
---@field hours? table<string, number> The hours of morning, noon, afternoon, evening and night. A day means morning.
---@field day? number A time on the day that a bare time of day is meant for. By default it is the next such time.

---@class bridge.when.Reading
---@field times number[] Each moment that it can mean, in order. More than one calls for a question.
---@field problem? "past"|"invalid"|"too_far"|"repeats" Why there is none.
---@field what string The rest of the text, as it was typed.

local DAY = 86400
local MAX_TEXT, MAX_CHOICES, MAX_AHEAD = 20000, 6, 20 * 366 * DAY
--- Before this hour, "tomorrow" may mean the day that has just begun.
local SMALL_HOURS = 4
local HOURS = { morning = 9, noon = 12, afternoon = 15, evening = 18, night = 21 }

local set = phrase.set
local POLITE = set("please pls plz hey hi ok okay also and can could would will you u just , !")
local CLOSING = set(". ! ? , please pls plz thanks thx")
local LINKS = set("to about that of , : - – —")
local POINTERS = set("this that it again")
local QUESTIONS = set("what what's what’s whats how why who where when which whether if")
local REPEATS = set("every each daily weekly monthly hourly everyday")
--- After these a time describes something else, as in "the table for 7pm".
local OWNED = set("the a an my our your his her their for of from since until till to last is was about before than")
--- These make a phrase mean what the grammar does not know, as in "at 5 Tokyo time" or "on friday after next".
local SHIFTS = set("ago before after yesterday last next time or cst ist + -")
local CONTINUES = set("to about that and if because so please pls for with , . ! ? : ; - – —")

-- A date is the time of its midnight in UTC, where every day has the same length.

---@param year integer
---@param month integer
---@param day integer
---@return number
local function date_of(year, month, day)
  return bridge.time.from_parts({ year = year, month = month, day = day }, "UTC")
end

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
  elseif part == "night" and early < 300 then -- "tonight at 1" is after midnight, which may have passed
    return { early + 1440, is_today and today.hour < SMALL_HOURS and early or nil }
  end
  return { (part == "morning" or part == "noon" and early >= 600) and early or late or early }
end

--- Adds every moment that a phrase can mean to a list, including those that have passed.
---@param p bridge.when.Phrase
---@param options bridge.when.Options
---@param now number
---@param list number[]
local function collect(p, options, now, list)
  if p.seconds then
    for _, seconds in ipairs(p.seconds) do
      list[#list + 1] = now + seconds
    end
    return
  end
  local zone = p.zone or options.zone
  local today = bridge.time.parts(not p.day and math.max(options.day or now, now) or now, zone)
  local hours = setmetatable({}, {
    __index = function(_, part)
      return options.hours and options.hours[part] or HOURS[part]
    end,
  })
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

---@param phrases bridge.when.Phrase[]
---@param what string
---@param options bridge.when.Options?
---@return bridge.when.Reading
local function resolve(phrases, what, options)
  options = options or {}
  local now, all, times = options.now or bridge.time.now(), {}, {}
  for _, p in ipairs(phrases) do
    if p.day and (p.day.days or 0) + (p.day.months or 0) * 30 > MAX_AHEAD / DAY then
      all[#all + 1] = math.huge
    else
      collect(p, options, now, all)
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

---@class bridge.when.Text
---@field text string
---@field tokens bridge.when.Token[]
---@field w string[] The text of each token.
---@field last integer The last token that is more than courtesy or punctuation.

---@param text string
---@return bridge.when.Text
local function scan(text)
  local tokens, w = phrase.tokens(text), {}
  for i, token in ipairs(tokens) do
    w[i] = token.text
  end
  local last = #w
  while CLOSING[w[last]] do
    last = last - 1
  end
  return { text = text, tokens = tokens, w = w, last = last }
end

--- Reads a phrase at a token, unless it is part of a longer word, such as a link or a file's name.
---@param t bridge.when.Text
---@param i integer
---@param alone? boolean
---@return bridge.when.Phrase?
local function read(t, i, alone)
  local from = t.tokens[i] and t.tokens[i].from
  local p = from and (from == 1 or t.text:find("^[%s,]", from - 1)) and phrase.read(t.w, i, alone)
  if p and (t.text:sub(t.tokens[p.last].to + 1, t.tokens[p.last].to + 4) .. " "):find("^[.,!?:;]*%s") then
    return p
  end
end

--- Reads a text that is nothing but a time.
---@param text string
---@param options? bridge.when.Options
---@return bridge.when.Reading? reading Nil if it is something else.
function when.parse(text, options)
  if #text > 200 then
    return nil
  end
  local t = scan(text)
  local p = read(t, 1, true)
  return p and p.last >= t.last and resolve({ p }, "", options) or nil
end

--- Finds what follows "remind me", "please set a reminder" or the like, also after a leading time.
---@param t bridge.when.Text
---@return integer? body
---@return bridge.when.Phrase? leading
local function opening(t)
  local w, leading = t.w, read(t, 1)
  local i = leading and leading.last + 1 or 1
  while POLITE[w[i]] do
    i = i + 1
  end
  if w[i] == "remind" and w[i + 1] == "me" then
    i = i + 2
  elseif (w[i] == "set" or w[i] == "add") and w[w[i + 1] == "a" and i + 2 or i + 1] == "reminder" then
    i = w[i + 1] == "a" and i + 3 or i + 2
    i = w[i] == "for" and i + 1 or i
  else
    return nil
  end
  while w[i] == "please" or w[i] == "again" or w[i] == "," or w[i] == ":" do
    i = i + 1
  end
  return i, leading
end

--- Tells whether the words after a phrase change its meaning.
---@param t bridge.when.Text
---@param p bridge.when.Phrase
---@return boolean
local function is_shifted(t, p)
  local following, second = t.w[p.last + 1], t.w[p.last + 2]
  if following == "-" or following == "+" then
    return t.tokens[p.last + 1].to + 1 == (t.tokens[p.last + 2] or {}).from
  end
  return SHIFTS[following] or p.clock ~= nil and second == "time" and not LINKS[following]
end

--- Tells whether a phrase is a time in view of what follows it.
---@param t bridge.when.Text
---@param p bridge.when.Phrase
---@return boolean
local function stands(t, p)
  return not is_shifted(t, p) and (not p.weak or p.last >= t.last or CONTINUES[t.w[p.last + 1]] == true)
end

--- Finds the phrases in the rest of a request that may say when to remind.
---@param t bridge.when.Text
---@param i integer
---@return bridge.when.Phrase[]
local function candidates(t, i)
  local found = {}
  while i <= t.last do
    local p = read(t, i)
    if p and not OWNED[t.w[i - 1]] and stands(t, p) then
      found[#found + 1] = p
    end
    i = p and p.last + 1 or i + 1
  end
  return found
end

--- Joins a day in one place and a time of day in another, as in "tomorrow to call at 5".
---@param a bridge.when.Phrase
---@param b bridge.when.Phrase
---@return bridge.when.Phrase?
local function joined(a, b)
  if not (a.seconds or b.seconds or a.day and b.day or a.clock and b.clock or a.part and b.part) then
    return {
      first = a.first, last = b.last,
      day = a.day or b.day, clock = a.clock or b.clock, part = a.part or b.part, zone = a.zone or b.zone,
    }
  end
end

--- Gives the text from a token on, less one phrase and the words that only lead up to it.
---@param t bridge.when.Text
---@param first integer
---@param without bridge.when.Phrase?
---@return string
local function subject(t, first, without)
  local last = t.w[t.last + 1] == "thanks" and t.last + 1 or t.last -- as in "to say thanks"
  last = without and without.last >= t.last and without.first - 1 or last
  first = LINKS[t.w[first]] and first + 1 or first
  first = not (t.w[first - 1] or ""):find("%a") and t.w[first] == "to" and first + 1 or first
  while last >= first and (t.w[last] == "," or t.w[last] == "-") do
    last = last - 1
  end
  if first > last or first == last and POINTERS[t.w[first]] then
    return ""
  end
  local from, to = t.tokens[first].from, t.tokens[last].to
  if without and without.last < last then
    local before = t.text:sub(from, t.tokens[without.first - 1].to)
    return bridge.text.trim(before .. t.text:sub(t.tokens[without.last].to + 1, to))
  end
  return t.text:sub(from, to)
end

--- Tells whether a request says "every day" or the like.
---@param t bridge.when.Text
---@param first integer
---@return boolean
local function repeats(t, first)
  for i = first, t.last do
    local word = t.w[i]
    if word == "every" or word == "each" then
      if i == first or t.w[i + 1] == "day" or t.w[i + 1] == "weekday" or phrase.read(t.w, i + 1, true)
        or HOURS[t.w[i + 1]] then
        return true
      end
    elseif REPEATS[word] and not OWNED[t.w[i - 1]] and (i == first or i == t.last or phrase.read(t.w, i + 1)) then
      return true
    end
  end
  return false
end

--- Reads a request such as "remind me in 20 min to stir" or "remind me to call Ann at 5pm".
---@param text string
---@param options? bridge.when.Options
---@return bridge.when.Reading? reading Nil if it is no such request, or names no time.
function when.request(text, options)
  if #text > MAX_TEXT then
    return nil
  end
  local t = scan(text)
  local body, head = opening(t)
  if not body or not head and QUESTIONS[t.w[body]] then
    return nil
  end
  head = head or read(t, body, true)
  if head and head.first == body then
    body = head.last + 1
    head.weak = head.weak and t.w[head.last - 1] ~= "at" -- here "at 5" is a time, whatever follows
    if not stands(t, head) then
      return nil
    end
  end
  local found = candidates(t, body)
  if repeats(t, body) then
    return { times = {}, what = subject(t, body), problem = "repeats" }
  elseif head then
    local tail = found[#found]
    -- A time of day after "that" or "about" belongs to the subject, and a day after a time of day may.
    local both = tail and tail.last >= t.last and t.w[body] == "to" and joined(head, tail)
    if both and head.clock then
      return resolve({ head, both }, subject(t, body), options)
    end
    return resolve({ both or head }, subject(t, body, both and tail or nil), options)
  elseif #found == 1 then
    return resolve(found, subject(t, body, found[1]), options)
  elseif #found > 1 then
    local last = found[#found]
    return resolve({ found[1], last, joined(found[1], last) }, subject(t, body), options)
  end
end

return when
