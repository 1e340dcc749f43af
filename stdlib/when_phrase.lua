-- The grammar of English time phrases. It finds what a phrase says; stdlib.when_calendar turns that into moments.
-- A phrase has each part at most once, so reading one takes a bounded number of steps.

local phrase = {}

---@class bridge.when.Day
---@field days? integer From today.
---@field months? integer From today.
---@field named? boolean It was called "tomorrow" or the like, which is unclear just after midnight.
---@field weekday? integer From 1 for Monday.
---@field week? "next"|"following" "next friday", or "friday next week".
---@field dates? { year: integer?, month: integer?, day: integer }[] Each way to read a date.
---@field keeps_clock? boolean Without a time of day, it means this one.

---@class bridge.when.Clock
---@field minutes number[] Each way to read it, from midnight.
---@field midnight? boolean

---@class bridge.when.Phrase
---@field first integer Its first token.
---@field last integer Its last token.
---@field seconds? number[] Each way to read a length of time from now.
---@field day? bridge.when.Day
---@field clock? bridge.when.Clock
---@field part? string morning, noon, afternoon, evening or night.
---@field zone? string[] Each zone that it can mean.
---@field counted? boolean It starts with a bare number, which may belong to the word before, as in "PR 9 tonight".
---@field weak? boolean Inside a sentence it may well be something else, as in "look at 5 files".

--- Makes a table from each word to the value of its group.
---@param groups table<any, string>
---@return table<string, any>
local function index(groups)
  local values = {}
  for value, words in pairs(groups) do
    for word in words:gmatch("%S+") do
      values[word] = value
    end
  end
  return values
end

---@param words string
---@return table<string, true>
function phrase.set(words)
  return index({ [true] = words })
end
local set = phrase.set

local DAY = 86400
local NUMBERS = index({
  "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve", "thirteen",
  "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen", "twenty",
  [30] = "thirty", [40] = "forty", [50] = "fifty", [60] = "sixty", [90] = "ninety",
})
local SECONDS = { second = 1, minute = 60, hour = 3600, day = DAY, week = 7 * DAY, fortnight = 14 * DAY }
local UNITS = index({
  second = "s sec secs second seconds", minute = "m min mins minute minutes", hour = "h hr hrs hour hours",
  day = "d day days", week = "w wk wks week weeks", fortnight = "fortnight",
})
local MONTH_UNITS = index({ [1] = "mo month months", [12] = "y yr yrs year years" })
local WEEKDAYS = index({
  "mon monday", "tue tues tuesday", "wed weds wednesday", "thu thur thurs thursday", "fri friday",
  "sat saturday weekend", "sun sunday",
})
local MONTHS = index({
  "jan january", "feb february", "mar march", "apr april", "may", "jun june", "jul july", "aug august",
  "sep sept september", "oct october", "nov november", "dec december",
})
local PARTS = index({
  morning = "morning", noon = "lunch lunchtime", afternoon = "afternoon", evening = "evening eve eod", night = "night",
})
local ZONES = index({
  UTC = "utc gmt z", ["Europe/London"] = "bst", ["Europe/Paris"] = "cet cest",
  ["America/New_York"] = "et est edt eastern", ["America/Chicago"] = "ct cdt",
  ["America/Denver"] = "mst mdt", ["America/Los_Angeles"] = "pt pst pdt pacific",
  ["Asia/Tokyo"] = "jst", ["Australia/Sydney"] = "aest aedt", ["Pacific/Auckland"] = "nzst nzdt",
})
--- "EST" in summer is either New York's time or the offset that it names. The sign of these zones is reversed.
local OFFSETS = index({
  ["Etc/GMT+8"] = "pst", ["Etc/GMT+7"] = "pdt mst", ["Etc/GMT+6"] = "mdt", ["Etc/GMT+5"] = "est cdt",
  ["Etc/GMT+4"] = "edt", ["Etc/GMT-1"] = "bst cet", ["Etc/GMT-2"] = "cest", ["Etc/GMT-10"] = "aest",
  ["Etc/GMT-11"] = "aedt", ["Etc/GMT-12"] = "nzst", ["Etc/GMT-13"] = "nzdt",
})
local MERIDIEMS = index({ [0] = "am a.m a.m.", [12] = "pm p.m p.m." })
local TOMORROW = set("tomorrow tomorow tommorow tommorrow tmrw tmr tmw tomoz")
local AT, ROUGHLY = set("at @ by around"), set("about around like roughly ~")
local ORDINAL, OCLOCK = set("st nd rd th"), set("o'clock o’clock oclock h hrs sharp")

phrase.MEALS = set("breakfast brunch lunch dinner supper")

--- Words of time that no reader below knows.
local UNREAD = index({
  day = "today tonight tonite yesterday overmorrow christmas xmas easter halloween thanksgiving hanukkah passover "
    .. "ramadan eid diwali valentine's valentines year's nye morrow moro thrs mañana",
  clock = "noon midday midnight sunrise sunset sundown dawn dusk daybreak nightfall bedtime dinnertime teatime cob "
    .. "overnight o'clock o’clock oclock",
  zone = "cst ist msk eet eest hkt sgt kst awst acst akst akdt hst brt sast",
})
--- These speak of time only after a word such as "in" or "next", since they are also names or other words.
local NAMELIKE = index({
  day = "mon wed sat sun jan mar march april may june august weekend spring summer autumn fall winter birthday holiday "
    .. "holidays weekday anniversary semester q",
  clock = "am arvo nite",
})
phrase.NAMELIKE = NAMELIKE
local NTH = set("fifth sixth seventh eighth ninth tenth eleventh twelfth twentieth thirtieth")

--- Tells which part of a time a word may speak of, whether or not a phrase can be read there.
---@param word string?
---@return "day"|"clock"|"zone"|"number"|nil part
---@return boolean? sure It has no other use.
function phrase.hint(word)
  if not word then
    return nil
  elseif NAMELIKE[word] then
    return NAMELIKE[word]
  elseif UNREAD[word] or MERIDIEMS[word] or word:find("^%d+:%d") or NUMBERS[word:match("^(%a+)ish$")]
    or word == "noonish" then
    return UNREAD[word] or "clock", true
  elseif word:find("^%d+[/-]%d%d?%f[%D]") or word:find("^%d%d%.%d%d") or word:find("^20%d%d%.")
    or word:find("^%d.*[/.-]20%d%d$") then
    return "day", word:find("^%d+%p%d%d?%p%d+$") ~= nil
  elseif NUMBERS[word] or word:find("^%d") then
    return "number"
  elseif WEEKDAYS[word] or MONTHS[word] or TOMORROW[word] or word:find("^%a%a%a+days?$") or word:find("^tom+o?r") then
    return "day", true -- also when misspelt
  elseif ZONES[word] and #word > 2 and word ~= "eastern" and word ~= "pacific" then
    return "zone", true
  elseif ORDINAL[word] or NTH[word] or word:find("teenth$") or MONTH_UNITS[word]
    or (SECONDS[UNITS[word]] or 0) >= DAY then
    return "day"
  end
  return (UNITS[word] or PARTS[word] or phrase.MEALS[word]) and "clock" or nil
end

-- Each reader below takes the words and a position, and returns the position after what it read, or nil.

---@param w string[]
---@param i integer
---@param word string
---@return integer
local function skip(w, i, word)
  return w[i] == word and i + 1 or i
end

---@param word string?
---@param pattern string
---@return string? ...
local function match(word, pattern)
  return (word or ""):match(pattern)
end

---@param w string[]
---@param i integer
---@return integer? next
---@return number value
local function number(w, i)
  local value = NUMBERS[w[i]]
  if not value then
    value = match(w[i], "^%d+%.?%d*$") and #w[i] <= 9 and tonumber(w[i])
    return value and i + 1 or nil, value or 0
  end
  local j = skip(w, i + 1, "-")
  if value >= 20 and (NUMBERS[w[j]] or 10) < 10 then
    return j + 1, value + NUMBERS[w[j]]
  end
  return i + 1, value
end

---@param w string[]
---@param i integer
---@return boolean
local function and_a_half(w, i)
  return w[i] == "and" and w[i + 1] == "a" and w[i + 2] == "half"
end

--- Reads "2", "an", "half an", "a couple of" or "two and a half".
---@param w string[]
---@param i integer
---@return integer? next
---@return number value
local function amount(w, i)
  local j = skip(w, skip(w, i, "a"), "an")
  local share = w[j] == "couple" and 2 or (w[j] == "half" or w[j] == "1/2") and 0.5 or w[j] == "quarter" and 0.25
  if share then
    return skip(w, skip(w, skip(w, j + 1, "of"), "an"), "a"), share
  elseif j > i then
    return j, 1
  end
  local after, value = number(w, i)
  if after and and_a_half(w, after) then
    return after + 3, value + 0.5
  end
  return after, value
end

--- Reads "90 min", "1h30" or "a day and two hours".
---@param w string[]
---@param i integer
---@return integer? next
---@return number seconds
---@return number months
---@return number? unit The seconds in its last unit.
local function length(w, i)
  local after, seconds, months, unit = nil, 0, 0, nil
  for _ = 1, 4 do
    local j, value = amount(w, i)
    if j and MONTH_UNITS[w[j]] and value * MONTH_UNITS[w[j]] % 1 == 0 then
      after, months = j + 1, months + value * MONTH_UNITS[w[j]]
    elseif j and UNITS[w[j]] then
      unit = SECONDS[UNITS[w[j]]]
      after = and_a_half(w, j + 1) and j + 4 or j + 1
      seconds = seconds + (after > j + 1 and value + 0.5 or value) * unit
    elseif j and unit == 3600 and i == after and match(w[i], "^[0-5]%d$") then
      return j, seconds + value * 60, months, 60
    else
      break
    end
    i = skip(w, skip(w, after, ","), "and")
  end
  return after, seconds, months, unit
end

---@alias bridge.when.Reader fun(w: string[], i: integer, p: bridge.when.Phrase, alone: boolean?): integer?

--- Reads "in 2h", "3 days from now" or "in 20", and a bare "2h" where the phrase stands alone.
---@type bridge.when.Reader
local function relative(w, i, p, alone)
  local led = w[i] == "in" or w[i] == "after" or w[i] == "+"
  local start = led and (ROUGHLY[w[i + 1]] and i + 2 or skip(w, i + 1, "another")) or i
  local j, seconds, months, unit = length(w, start)
  if not j and w[i] == "in" and i == p.first then
    local after, n = number(w, start)
    if after and n >= 1 and n <= 120 and not MONTHS[w[after]] then
      p.seconds, p.weak = { n * 60, n <= 12 and n * 3600 or nil }, true
      return after
    end
  end
  if not j or p.day then
    return nil
  end
  local after = w[j] == "from" and (w[j + 1] == "now" or w[j + 1] == "today") and j + 2 or skip(w, j, "later")
  if after == j and not led and not (alone and i == p.first) then
    return nil
  elseif seconds % DAY == 0 and seconds + months > 0 and (unit or DAY) >= DAY then
    p.day = { days = seconds / DAY, months = months, keeps_clock = true }
  elseif months == 0 and i == p.first then
    p.seconds = { seconds }
  else
    return nil
  end
  return skip(w, after, "time")
end

--- Reads "2027-03-05", or "5/3" with its two meanings.
---@param word string?
---@return table? dates
---@return boolean? sure It is no fraction or version.
local function numeric_date(word)
  local year, a, b = match(word, "^(%d%d%d%d)[/-](%d%d?)[/-](%d%d?)$")
  if year then
    return { { year = tonumber(year), month = tonumber(a), day = tonumber(b) } }, true
  end
  a, b, year = match(word, "^(%d%d?)[/.-](%d%d?)[/.-](%d%d%d%d)$")
  if not a then
    a, b, year = match(word, "^(%d%d?)/(%d%d?)%f[%D]/?(%d?%d?)$")
  end
  if a then
    local y = tonumber(year) and tonumber(year) + (#year < 4 and 2000 or 0)
    local first, second = tonumber(a), tonumber(b)
    return { { year = y, month = second, day = first }, { year = y, month = first, day = second } }, y ~= nil
  end
end

--- Reads "the 5th of march", "march 5, 2027", "on the 5th" or a date in digits.
---@param w string[]
---@param i integer
---@param led boolean It follows "on" or a weekday.
---@return integer? next
---@return table? dates
local function date(w, i, led)
  local dates, sure = numeric_date(w[i])
  if dates then
    return (sure or led or AT[w[i + 1]] or MERIDIEMS[w[i + 2]]) and skip(w, i + 1, "t") or nil, dates
  end
  local month = MONTHS[w[i]]
  i = skip(w, month and i + 1 or i, "the")
  local day = tonumber(match(w[i], "^%d%d?$") or "")
  if not day then
    return nil
  end
  local ordinal = ORDINAL[w[i + 1]]
  i = ordinal and i + 2 or i + 1
  if not month and MONTHS[w[skip(w, i, "of")]] then
    i = skip(w, i, "of") + 1
    month = MONTHS[w[i - 1]]
  end
  local year = month and tonumber(match(w[skip(w, i, ",")], "^20%d%d$") or "")
  if month or ordinal and led then
    return year and skip(w, i, ",") + 1 or i, { { year = year, month = month, day = day } }
  end
end

--- Reads "friday", "next friday", "friday next week" or "friday 5 march".
---@param w string[]
---@param i integer
---@return integer? next
---@return bridge.when.Day? day
local function weekday(w, i)
  local day = {}
  if w[i] == "next" and w[i + 1] == "week" then
    local j = skip(w, i + 2, "on")
    return WEEKDAYS[w[j]] and j + 1 or i + 2, { weekday = WEEKDAYS[w[j]] or 1, week = "following" }
  elseif w[i] == "next" then
    i, day.week = i + 1, "next"
  end
  i = skip(w, skip(w, i, "this"), "coming")
  day.weekday = WEEKDAYS[w[i]]
  if not day.weekday then
    return nil
  elseif w[i + 1] == "next" and w[i + 2] == "week" then
    day.week = "following"
    return i + 3, day
  end
  local after, dates = date(w, skip(w, i + 1, ","), true)
  day.dates = after and dates or nil
  return after or i + 1, day
end

---@type bridge.when.Reader
local function day(w, i, p)
  if p.day then
    return nil
  end
  local led = w[i] == "on" or w[i] == "by"
  i = led and i + 1 or i
  local j = skip(w, i, "the")
  if w[i] == "today" or w[i] == "tonight" or w[i] == "tonite" then
    p.day, p.part = { days = 0 }, w[i] ~= "today" and "night" or p.part
    return i + 1
  elseif TOMORROW[w[i]] then
    p.day = { days = 1, named = true }
    return i + 1
  elseif w[j] == "day" and w[j + 1] == "after" and TOMORROW[w[j + 2]] then
    p.day = { days = 2, named = true }
    return j + 3
  elseif w[i] == "next" and w[i + 1] == "month" then
    p.day = { dates = { { day = 1 } }, months = 1 }
    return i + 2
  end
  local after, found = weekday(w, led and w[j] == "weekend" and j or i)
  if not after then
    local dates
    after, dates = date(w, i, led)
    found = { dates = dates }
  end
  if after then
    -- "sat" and "sun" are words too, and "on the 5th" may go on with "floor".
    p.day, p.weak = found, i == p.first and after == i + 1 and #w[i] == 3 or ORDINAL[w[after - 1]] and j > i
  end
  return after
end

---@type bridge.when.Reader
local function part(w, i, p)
  local led = w[i] == "this" or w[i] == "after" or AT[w[i]]
  local j = w[i] == "in" and w[i + 1] == "the" and i + 2 or led and i + 1 or i
  if p.part or not PARTS[w[j]] or j == i and not (p.day or p.clock or w[j] == "eod") then
    return nil
  elseif w[i] == "after" and w[j] ~= "lunch" then
    return nil
  end
  p.part = w[i] == "after" and "afternoon" or PARTS[w[j]]
  p.day = p.day or w[i] == "this" and { days = 0 } or nil
  return j + 1
end

--- Reads "half past", "quarter to" or "ten past".
---@param w string[]
---@param i integer
---@return integer next
---@return number? minutes What to add to the hour that follows.
local function offset(w, i)
  local j, minutes = number(w, i)
  local word = skip(w, i, "a")
  if w[word] == "half" or w[word] == "quarter" then
    j, minutes = word + 1, w[word] == "half" and 30 or 15
  end
  -- "at 5 to 6" is a time only to some, but "at 5 to call" is one to all.
  local sign = j and (w[j] == "past" and 1 or w[j] == "to" and not tonumber(w[i]) and -1)
  if j and sign and minutes <= 30 and number(w, j + 1) then
    return j + 1, sign * minutes
  end
  return i
end

--- Reads "17:30", "5.30", "530", "17h30" or "five thirty".
---@param w string[]
---@param i integer
---@return integer? next
---@return number hour
---@return number minute
local function digits(w, i)
  local hour, minute, second = match(w[i], "^(%d%d?):(%d%d):([0-5]%d)$")
  if not hour then
    hour, minute = match(w[i], "^(%d%d?)[:.]?(%d%d)$")
  end
  if hour then
    return i + 1, tonumber(hour) or 0, tonumber(minute) + (tonumber(second or 0)) / 60
  end
  local j, value = number(w, i)
  if not j or value % 1 ~= 0 or value > 99 then
    return nil, 0, 0
  end
  local start = skip(w, j, "h")
  local after, minutes = number(w, start)
  if after and (NUMBERS[w[start]] and minutes >= 10 or match(w[start], "^[0-5]%d$")) and not MONTHS[w[after]] then
    return after, value, minutes
  end
  return j, value, 0
end

---@type bridge.when.Reader
local function clock(w, i, p)
  if p.clock then
    return nil
  end
  local led = AT[w[i]]
  i = led and (ROUGHLY[w[i + 1]] and i + 2 or i + 1) or i
  local word = w[skip(w, i, "12")]
  if word == "noon" or word == "midday" or word == "midnight" then
    p.clock = { minutes = { word == "midnight" and 0 or 720 }, midnight = word == "midnight" }
    return skip(w, i, "12") + 1
  end
  local start, shift = offset(w, i)
  local j, hour, minute = digits(w, start)
  if not j then
    return nil
  end
  local oclock = OCLOCK[w[j]] and (led or #w[j] > 3)
  j = oclock and j + 1 or j
  local meridiem = MERIDIEMS[w[j]]
  local sure = meridiem or oclock or shift or w[start]:find(":")
  local part_follows = w[j] == "tonight" or w[j] == "in" and PARTS[w[j + 2]] or w[j] == "at" and w[j + 1] == "night"
  -- A bare number after a date may be its year.
  if not (sure or led or p.day and not p.day.dates or p.part or part_follows) then
    return nil
  end
  local minutes, valid = hour * 60 + minute + (shift or 0), hour < 24 and minute < 60
  local after_iso_date = w[start - 1] == "t" or match(w[start - 1], "^%d+%-")
  if not valid or meridiem == 0 and hour > 12 then
    if not sure then
      return nil
    end
    p.clock = { minutes = {} }
  elseif meridiem then
    p.clock = { minutes = { minutes + (hour % 12 + meridiem - hour) * 60 } }
  elseif hour == 0 or hour > 12 or w[start]:find("^0") or after_iso_date then
    p.clock = { minutes = { minutes } }
  else
    p.clock = { minutes = { minutes % 720, minutes % 720 + 720 } }
  end
  p.weak, p.counted = not sure, not (sure or led) and start == p.first
  return meridiem and j + 1 or j
end

---@type bridge.when.Reader
local function zone(w, i, p)
  if (p.clock or p.part) and not p.zone and ZONES[w[i]] then
    p.zone = { ZONES[w[i]], OFFSETS[w[i]] }
    return i + 1
  end
end

-- What stdlib.when_repeat builds on.
phrase.index, phrase.skip, phrase.length, phrase.date, phrase.zone = index, skip, length, date, zone
phrase.clock, phrase.WEEKDAYS, phrase.PARTS, phrase.ORDINAL = clock, WEEKDAYS, PARTS, ORDINAL

--- Reads the longest phrase that starts at a word.
---@param w string[] The text of each token.
---@param first integer
---@param alone? boolean Nothing but a time is expected here, so "2h" is one.
---@return bridge.when.Phrase?
function phrase.read(w, first, alone)
  local p, i = { first = first, last = first - 1 }, first
  while not p.seconds do
    local after = day(w, i, p) or part(w, i, p) or relative(w, i, p, alone) or clock(w, i, p) or zone(w, i, p)
    if not after then
      break
    end
    p.last, i = after - 1, skip(w, after, ",")
  end
  return p.last >= first and p or nil
end

return phrase
