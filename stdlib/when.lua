-- Reads times as people type them: "in 2h", "tomorrow 9am", "remind me to call at half past five".
-- It never guesses: a phrase with several meanings gives them all. Only the two ends of a long text are read.

local calendar = require("stdlib.when_calendar")
local leftover = require("stdlib.when_leftover")
local phrase = require("stdlib.when_phrase")
local rule = require("stdlib.when_rule")
local series = require("stdlib.when_repeat")
local tables = require("stdlib.tables")

local when = {}

---@class bridge.when.Options
---@field now? number When it was said. By default now.
---@field zone? string By default the owner's.
---@field hours? table<string, number> The hours of morning, noon, afternoon, evening and night. A day means morning.
---@field day? number A time on the day that a bare time of day is meant for. By default it is the next such time.
---@field days? string The time must repeat, and a bare time of day is on these days, such as "every weekday".

---@class bridge.when.Reading
---@field times number[] Each moment that it can mean, in order. More than one calls for a question.
---@field problem? "past"|"invalid"|"too_far"|"repeats" Why there is none.
---@field what string The rest of the text, as it was typed.
---@field repeats? bridge.when.Repeats With the problem "repeats", if that time can be read.

---@class bridge.when.Repeats
---@field choices bridge.when.Choice[] Each thing that it can mean. More than one calls for a question,
---@field plain boolean unless the first goes without saying.
---@field said string Its words.
---@field days string Those without the times of day.

local MAX_TEXT, ENDS = 20000, 200

local set = phrase.set
local POLITE = set("please pls plz hey hi ok okay also and can could would will you u just , !")
local CLOSING = set(". ! ? , please pls plz thanks thx")
local CORRECTS = set("actually no sorry wait oops make move change it that to i meant , .")
--- "Wait a minute" and "sorry, one sec" name no time.
local ONE, MOMENTS = set("a one 1"), set("sec second min minute")
local LINKS = set("to about abt that of , : - – —")
local POINTERS = set("this that it again")
local QUESTIONS = set("what what's what’s whats how why who where when which whether if")
local SPEAKERS = set("i we you")
local REPEATS = set("daily weekly monthly hourly everyday nightly fortnightly yearly annually")
local PLURALS = set("mondays tuesdays wednesdays thursdays fridays saturdays sundays weekdays weekends")
local BOUNDS = set("until till til through from starting beginning except")
local OWNED = leftover.OWNED
--- These weekdays are also words or names.
local NAMELIKE = set("mon wed sat sun")
local DESCRIBES = set("about abt of that")

---@class bridge.when.Token
---@field from integer Its first byte.
---@field to integer Its last byte.

---@class bridge.when.Text
---@field text string
---@field ends string The same, with the middle of a long one blanked into one word.
---@field tokens bridge.when.Token[]
---@field w string[] The text of each token, in lower case.
---@field last integer The last token that is more than courtesy or punctuation.

--- Splits a text into words, numbers and single signs.
---@param text string
---@return bridge.when.Text
local function scan(text)
  local middle = #text - 2 * ENDS
  local ends = middle > 0 and text:sub(1, ENDS) .. ("x"):rep(middle) .. text:sub(-ENDS) or text
  -- Phones put a no-break space in "5:00 PM". Every byte keeps its place.
  ends = ends:gsub("\194\160", "  "):gsub("\226\128\175", "   ")
  local lower, tokens, w = ends:lower(), {}, {}
  local from = lower:find("%S")
  while from do
    local digits = lower:match("^%d[%d:./-]*", from)
    local word = digits and digits:match("^.*%d") or lower:match("^[ap]%.m%.?", from)
      or lower:match("^[%a'\128-\255]+", from) or lower:sub(from, from)
    w[#w + 1], tokens[#tokens + 1] = word, { from = from, to = from + #word - 1 }
    from = lower:find("%S", from + #word)
  end
  local last = #w
  while CLOSING[w[last]] do
    last = last - 1
  end
  return { text = text, ends = ends, tokens = tokens, w = w, last = last }
end

--- Reads a phrase at a token, unless it is part of a longer word, such as a link or a file's name.
---@param t bridge.when.Text
---@param i integer
---@param alone? boolean
---@return bridge.when.Phrase?
local function read(t, i, alone)
  local from = t.tokens[i] and t.tokens[i].from
  local p = from and (from == 1 or t.ends:find("^[%s,]", from - 1)) and phrase.read(t.w, i, alone)
  if p and (t.ends:sub(t.tokens[p.last].to + 1, t.tokens[p.last].to + 4) .. " "):find("^[.,!?:;]*%s") then
    return p
  end
end

--- Makes the reading of a time that repeats.
---@param t bridge.when.Text
---@param s bridge.when.Series? Nil if it cannot be read.
---@param pieces bridge.when.Series[] Where it stands in the text.
---@param what string
---@param options bridge.when.Options?
---@return bridge.when.Reading
local function repeating(t, s, pieces, what, options)
  local choices, said, days = s and rule.choices(s, options) or {}, {}, {}
  for _, piece in ipairs(pieces) do
    said[#said + 1] = t.text:sub(t.tokens[piece.first].from, t.tokens[piece.last].to)
    for i = piece.first, piece.last do
      days[#days + 1] = not piece.timed[i] and t.text:sub(t.tokens[i].from, t.tokens[i].to) or nil
    end
  end
  local found = { choices = choices, plain = rule.is_plain(choices), said = table.concat(said, " ") }
  found.days = table.concat(days, " ")
  return { times = {}, what = what, problem = "repeats", repeats = choices[1] and found or nil }
end

--- Reads a text that is nothing but a time that repeats, as one that must.
---@param t bridge.when.Text
---@param options bridge.when.Options
---@return bridge.when.Reading?
local function must_repeat(t, options)
  local s = series.read(t.w, 1, true)
  if not s or s.last < t.last then
    return nil
  end
  local lead = (series.read(t.w, 1) or {}).marked and "" or "every "
  if not (s.period or s.days) then
    lead = options.days ~= "" and options.days .. " " or s.parts and lead or "every day "
  end
  t = scan(lead .. t.text)
  s = series.read(t.w, 1, true) --[[@as bridge.when.Series]]
  return repeating(t, s.last >= t.last and s or nil, { s }, "", options)
end

--- Reads a text that is nothing but a time, which may repeat.
---@param text string
---@param options? bridge.when.Options
---@return bridge.when.Reading? reading Nil if it is something else.
function when.parse(text, options)
  if #text > 200 then
    return nil
  end
  local t = scan(text)
  local p, s = read(t, 1, true), series.read(t.w, 1)
  local once = p and p.last >= t.last
  if options and options.days then
    return must_repeat(t, options) or once and repeating(t, nil, {}, "") or nil
  elseif once then
    return calendar.resolve({ p }, "", options)
  end
  return s and s.marked and s.last >= t.last and repeating(t, s, { s }, "", options) or nil
end

--- Reads a text that is nothing but a change of mind about a time, such as "no, make it 6pm".
---@param text string
---@param options? bridge.when.Options
---@return bridge.when.Reading? reading Nil if it is something else.
function when.correction(text, options)
  local t, i = scan(text), 1
  while CORRECTS[t.w[i]] do
    i = i + 1
  end
  local stalls = ONE[t.w[i]] and MOMENTS[t.w[i + 1]]
  return i > 1 and not stalls and t.tokens[i] and when.parse(text:sub(t.tokens[i].from), options) or nil
end

--- Finds what follows "remind me", "please set a reminder" or the like, also after a leading time.
---@param t bridge.when.Text
---@param leading { last: integer }?
---@return integer? body
local function opening(t, leading)
  local w, i = t.w, leading and leading.last + 1 or 1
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
  return i
end

--- Tells whether the weekday that starts a phrase stands where a name would: "to email Sun at 5", "with Sun at 5".
---@param t bridge.when.Text
---@param p bridge.when.Phrase
---@return boolean
local function may_be_whom(t, p)
  local w, i = t.w, p.first
  return NAMELIKE[w[i]] and w[i + 1] == "at" and (w[i - 2] == "to" or w[i - 1] == "with" or OWNED[w[i - 1]]) or false
end

--- Finds the phrases in the rest of a request that may say when to remind.
---@param t bridge.when.Text
---@param i integer
---@return bridge.when.Phrase[]
---@return table<string, boolean> unread The parts of a time that the other words could give.
local function candidates(t, i)
  local found, unread = {}, {}
  while i <= t.last do
    local p = read(t, i)
    if p and p.last == i and NAMELIKE[t.w[i]] then
      p, unread[leftover.part(t, i) or ""] = nil, true
    elseif p and may_be_whom(t, p) then
      found[#found + 1] = not leftover.follows(t, p, true) and not OWNED[t.w[i - 1]] and p or nil
      p = nil -- the time of day is then found by itself
    elseif p and (OWNED[t.w[i - 1]] or leftover.precedes(t, p) or leftover.follows(t, p, true)) then
      unread.all = unread.all or not (p.weak or OWNED[t.w[i - 1]])
      for j = i, p.last do
        unread[leftover.part(t, j) or ""] = true
      end
    elseif p then
      found[#found + 1] = p
    else
      unread[leftover.part(t, i) or ""] = true
    end
    i = p and p.last + 1 or i + 1
  end
  return found, unread
end

--- Tells whether the rest of a request could add to a phrase or change it.
---@param p bridge.when.Phrase
---@param unread table<string, boolean>
---@return boolean
local function is_partial(p, unread)
  return unread.all or not p.seconds
    and ((unread.day or unread.shift) and not p.day or (unread.clock or unread.shift) and not (p.clock or p.part))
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

--- Lists what the phrase ahead of a subject can mean, with those inside it.
---@param t bridge.when.Text
---@param head bridge.when.Phrase
---@param found bridge.when.Phrase[]
---@param described? boolean The subject is a thing, which may have a time of its own.
---@return bridge.when.Phrase[]
---@return bridge.when.Phrase? taken The one that is surely no part of the subject.
local function combine(t, head, found, described)
  local tail = found[#found]
  local both = tail and joined(head, tail)
  if found[may_be_whom(t, found[1] or head) and 3 or 2] then
    return {}
  elseif both and (described or head.clock or tail.last < t.last) then
    return { head, both }
  elseif both then
    return { both }, tail
  end
  -- "at 4pm about the meeting at 5pm" has one time, but "next week to call Ann on friday" has two.
  return { (not tail or described and t.w[tail.first - 1]:find("%w")) and head or nil }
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
    local word, following = t.w[i], t.w[i + 1] or ""
    if word == "every" or word == "each" then
      if i == first or following:find("^%a%a") and (phrase.hint(following) or "number") ~= "number"
        or phrase.read(t.w, i + 1, true) or series.read(t.w, i) then
        return true
      end
    elseif PLURALS[word] and (i == first or t.w[i - 1] == "on") or word == "twice" and following == "a" then
      return true
    elseif REPEATS[word] and not OWNED[t.w[i - 1]] and (i == first or i == t.last or phrase.read(t.w, i + 1)) then
      return true
    end
  end
  return false
end

--- Finds the series with which a request ends.
---@param t bridge.when.Text
---@param first integer
---@return bridge.when.Series?
local function closing_series(t, first)
  for i = first, t.last do
    local s = t.ends:find("^[%s,]", t.tokens[i].from - 1) and not OWNED[t.w[i - 1]] and series.read(t.w, i)
    if s and s.last >= t.last then
      return s
    end
  end
end

--- Tells whether the subject of a repeating request could hold more of its time, such as an end.
---@param t bridge.when.Text Its last token is the subject's.
---@param first integer
---@param s bridge.when.Series
---@return boolean
local function holds_more(t, first, s)
  for i = first, t.last do
    local _, seconds, months = phrase.length(t.w, phrase.skip(t.w, phrase.skip(t.w, i + 1, "the"), "next"))
    if t.w[i] == "for" and (seconds >= 86400 or months > 0) or BOUNDS[t.w[i]] and phrase.hint(t.w[i + 1]) then
      return true
    end
  end
  local found, unread = candidates(t, first)
  local p = { first = first, last = first, day = {}, clock = s.clocks or s.parts, seconds = (s.period or {}).seconds }
  return found[1] ~= nil or is_partial(p, unread) or false
end

--- Reads a request whose time repeats. That may stand before the subject, after it or around it.
---@param t bridge.when.Text
---@param body integer
---@param leading bridge.when.Series? What stands before "remind me".
---@param options bridge.when.Options?
---@return bridge.when.Reading
local function repeating_request(t, body, leading, options)
  local head = series.read(t.w, body)
  local first = head and head.last + 1 or body
  local tail, pieces = closing_series(t, first), { leading }
  pieces[#pieces + 1] = head
  pieces[#pieces + 1] = tail
  local s = pieces[1]
  for i = 2, #pieces do
    s = s and series.join(s, pieces[i])
  end
  ---@cast head table?
  ---@cast tail table?
  local rest = tables.merge(tables.merge({}, t), { last = tail and tail.first - 1 or t.last })
  local opens = first <= t.last and not LINKS[t.w[first]]
    and (not head and not leading or t.w[first] == "for" or t.w[first] == "and" or head and leftover.follows(t, head))
  if opens or not (s and s.marked) or tail and leftover.precedes(t, tail) or holds_more(rest, first, s) then
    s = nil
  end
  for i = opens and first or t.last + 1, rest.last do -- what could not be read is no part of the subject
    if t.w[i] == "to" or t.w[i] == "about" then
      return repeating(t, nil, {}, subject(t, i))
    end
  end
  return repeating(t, s, pieces, subject(t, first, s and tail), options)
end

--- Tells whether a request asks about the past, as in "remind me of the command we used on monday".
---@param t bridge.when.Text
---@param first integer
---@return boolean
local function recalls(t, first)
  for i = first + 1, (t.w[first] == "of" or t.w[first] == "about") and t.last or 0 do
    if QUESTIONS[t.w[i]] or SPEAKERS[t.w[i]] then
      return true
    end
  end
  return QUESTIONS[t.w[first]] == true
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
  local head, leading = read(t, 1), series.read(t.w, 1)
  local body = leading and leading.marked and opening(t, leading)
  if body then
    return repeating_request(t, body, leading, options)
  end
  body = opening(t, head)
  if not body or not head and recalls(t, body) then
    return nil
  elseif repeats(t, body) then -- a leading time is part of it, or else leaves it unclear
    leading = head and leading and leading.last == head.last and leading or nil
    local reading = repeating_request(t, body, leading, options)
    reading.repeats = (leading or not head) and reading.repeats or nil
    return reading
  end
  local second, unclear = read(t, body, not head), false
  if second then -- with a leading one too, as in "tomorrow remind me at 5pm"
    head, body = not head and second or head and joined(head, second), second.last + 1
    if not head then
      return nil
    end
    -- "at 5" is a time here whatever follows, but "tomorrow 20 pushups" has none.
    unclear = leftover.follows(t, second, second.weak and t.w[second.last - 1] ~= "at")
  end
  if unclear then
    return nil
  end
  local found, unread = candidates(t, body)
  ---@type bridge.when.Phrase[], bridge.when.Phrase?
  local meanings, taken = found, found[1]
  if head then
    meanings, taken = combine(t, head, found, DESCRIBES[t.w[body]])
  elseif found[1] and leftover.opens(t, body, found[1]) then
    return nil
  elseif #found > 1 then
    meanings, taken = { found[1], found[#found], joined(found[1], found[#found]) }, nil
  end
  if not meanings[1] or is_partial(meanings[#meanings], unread) then
    return nil
  end
  local reading = calendar.resolve(meanings, subject(t, body, taken), options)
  -- That one meaning has passed does not make another the right one: "at 9am to call Ann today", said at 10.
  for _, meaning in ipairs(#reading.times == 1 and meanings[2] and meanings or {}) do
    if calendar.resolve({ meaning }, "", options).problem then
      return nil
    end
  end
  return reading
end

return when
