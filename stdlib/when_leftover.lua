-- Judges the words that a time phrase leaves over. If they could be part of the time, it was read only in part, and
-- must set nothing. These lists need not say what a word means, only that it may speak of time, so err towards more.

local phrase = require("stdlib.when_phrase")

local leftover = {}

local set = phrase.set
--- These start a subject, or carry one on.
local LINKS = set("to about abt re that of and if because so please pls for with")
--- A time may follow these: "on the 15th", "end of March".
local LEADS = set("at @ in on by around between next last this coming following previous past same other end start "
  .. "beginning middle mid early late half quarter first second third fourth every each or not "
  .. "over nxt within")
--- These tie a time to another, or to an event.
local SHIFTS = set("before after during ago hence later earlier early prior ahead")
--- Right after a time, these also go on with it.
local EXTENDS = set("from until till til through thru when whenever once as sometime ish plus minus give but "
  .. "except unless maybe local time o less no out circa approx roughly")
--- A time after these takes back another.
local CORRECTS = set("actually no sorry rather meant")
local FILLERS = set("the a an of my our few couple")
local PLACES, DETERMINERS = set("home work school"), set("the a an my our your his her their")
--- These also end a subject, as in "log in tomorrow".
local ENDS_A_SUBJECT = set("this in on over start out")
--- These verbs take "to", which then starts no subject.
local TAKE_TO = set("go talk speak reply write listen")
--- "On" after these starts no date.
local TAKE_ON = set("check work turn switch put up comment focus")
--- After these a time describes something else, as in "the table for 7pm".
local OWNED = set("the a an my our your his her their for of from since until till to last is was about than")
leftover.OWNED = OWNED

---@param word string?
---@return boolean
local function is_sign(word)
  return word ~= nil and (word:find("^[^%w@\128-\255]$") ~= nil or word == "–" or word == "—")
end

--- Tells whether the text from a token on, as it was typed, fits a pattern.
---@param t bridge.when.Text
---@param i integer
---@param pattern string
---@return boolean
local function typed(t, i, pattern)
  return t.tokens[i] ~= nil and t.ends:find(pattern, t.tokens[i].from) ~= nil
end

--- Tells whether a token is an ordinary word, which neither speaks of time nor joins others.
---@param t bridge.when.Text
---@param i integer
---@return boolean
local function is_plain(t, i)
  local word = t.w[i]
  return i >= 1 and i <= t.last and not (is_sign(word) or LINKS[word] or LEADS[word] or SHIFTS[word] or EXTENDS[word]
    or phrase.hint(word))
end

--- Tells whether a number counts things, as in "3 people".
---@param t bridge.when.Text
---@param i integer
---@return boolean
local function counts(t, i)
  local noun = t.w[i + 1]
  return phrase.hint(t.w[i]) == "number" and is_plain(t, i + 1) and (noun:find("..s$") ~= nil or noun == "people")
end

--- Tells whether a token starts a word, and is not inside a link, a file's name or a price.
---@param t bridge.when.Text
---@param i integer
---@return boolean
local function is_free(t, i)
  local from = t.tokens[i].from
  return from == 1 or t.ends:find("^[%s,(%[]", from - 1) ~= nil or phrase.hint(t.w[i - 1]) ~= nil
    or is_sign(t.w[i - 1]) and phrase.hint(t.w[i - 2]) == "number"
end

--- Tells whether a zone is named at a token: "JST", "Tokyo time" or "Asia/Tokyo".
---@param t bridge.when.Text
---@param i integer
---@return boolean
local function names_a_zone(t, i)
  return phrase.hint(t.w[i]) == "zone" or t.w[i + 1] == "timezone" or t.w[i + 1] == "time" and typed(t, i, "^%u")
    or typed(t, i, "^%u%l+/%u") and pcall(bridge.time.parts, 0, t.ends:match("^[%a/_]+", t.tokens[i].from))
end

--- Tells which part of a time a token of the subject could give, in view of the words around it.
---@param t bridge.when.Text
---@param i integer
---@return "day"|"clock"|"zone"|"shift"|"all"|nil
function leftover.part(t, i)
  local w = t.w
  local hint, sure = phrase.hint(w[i])
  if not is_free(t, i) then
    return nil
  elseif names_a_zone(t, i) then
    return "zone"
  elseif hint and (SHIFTS[w[i + 1]] or w[i + 1] == "from" and (w[i + 2] == "now" or phrase.hint(w[i + 2]))) then
    return "shift"
  elseif w[i] == "before" or w[i] == "after" or w[i] == "during"
    or (w[i] == "when" or w[i] == "once") and (w[i + 1] == "i" or w[i + 1] == "i'm" or w[i + 1] == "we") then
    return "clock"
  elseif w[i] == "on" and not TAKE_ON[w[i - 1]] and is_plain(t, i + 1) and typed(t, i + 1, "^%u%l") then
    return "day" -- a feast that no list has
  elseif not hint or counts(t, i) or hint == "number" and phrase.hint(w[i + 1]) then
    return nil
  end
  -- One word may say which kind of day it is: "in 3 business days".
  local j, article = phrase.is_span(w[i]) and is_plain(t, i - 1) and not FILLERS[w[i - 1]] and i - 2 or i - 1, false
  while j > i - 6 and not LEADS[w[j]] and (FILLERS[w[j]] or phrase.hint(w[j]) == "number") do
    j, article = j - 1, article or w[j] == "the"
  end
  if article and is_plain(t, i + 1) then
    return nil -- "the May report", "the 5th floor"
  elseif CORRECTS[w[j]] then
    return "all"
  elseif LEADS[w[j]] then
    local numeric = hint == "number" or w[i]:find("^%d+[.-]%d+$")
    return not numeric and hint or (w[j] == "at" or w[j] == "around" or w[j] == "@") and "clock" or "day"
  end
  -- Two such words together are a time, unless they describe a third: "August 32", but "a 2 day pass".
  local paired = phrase.hint(w[is_sign(w[i - 1]) and i - 2 or i - 1]) or w[i]:find("/")
    or phrase.hint(w[(is_sign(w[i + 1]) or w[i + 1] == "of") and i + 2 or i + 1]) and not phrase.read(w, i + 1)
  local owned = OWNED[w[j]] or OWNED[w[j + 1]] and not phrase.ORDINAL[w[i]]
  return (sure or paired and not is_plain(t, i + 1)) and not owned and hint ~= "number" and hint or nil
end

--- Tells whether what comes after a phrase could go on with it.
---@param t bridge.when.Text
---@param p bridge.when.Phrase
---@param inside? boolean It stands inside the subject, where only a link or a sign can end it.
---@return boolean
function leftover.follows(t, p, inside)
  local w, i = t.w, p.last + 1
  while is_sign(w[i]) do
    i = i + 1
  end
  local word, parted = w[i], i > p.last + 1
  local hint = phrase.hint(word)
  if i > t.last then
    return false
  elseif word == "to" or word == "about" or word == "abt" or word == "for" then
    -- "friday to sunday", "tomorrow about 5"
    local part, sure = phrase.hint(w[i + 1])
    local number = part == "number" and not counts(t, i + 1) and not typed(t, i + 1, "^%d+%u%A")
      and (word ~= "for" or phrase.read(w, i + 1) ~= nil)
    if word == "to" then
      return number or sure or phrase.read(w, i + 1) ~= nil
    end
    return not (p.clock or p.seconds) and (number or sure and part == "clock")
  elseif word == "of" or word == "and" then
    local j = FILLERS[w[i + 1]] and i + 2 or i + 1
    return LEADS[w[j]] or phrase.hint(w[j]) ~= nil or p.seconds ~= nil and j > i + 1
  elseif LINKS[word] then
    return false
  elseif word == "at" or word == "in" or word == "on" then -- only a place may follow
    return not (PLACES[w[i + 1]] or DETERMINERS[w[i + 1]] and is_plain(t, i + 2) and w[i + 3] ~= "time")
  elseif hint then
    return not (parted and counts(t, i) or p.seconds and hint == "clock" and phrase.MEALS[word])
  elseif not is_plain(t, i) or w[i + 1] == "time" or w[i + 2] == "time" or typed(t, i, "^%u%u+[TK]%f[%A]") then
    return true
  end
  for j = i + 1, math.min(i + 4, t.last) do -- "at 5pm some day next week"
    if LINKS[w[j]] or w[j] == "at" and phrase.read(w, j) then
      break
    elseif not inside and leftover.part(t, j) and not p.seconds then
      return true
    end
  end
  if parted then
    return typed(t, p.last + 1, "^[(%[/]")
  end
  -- An unknown word starts the subject, unless the subject has begun, or begins after it: "5pm Berlin to call".
  local stray = (w[i + 1] == "to" or w[i + 2] == "to") and not TAKE_TO[word]
  return inside or stray or not p.seconds and typed(t, i, "^%u")
end

--- Tells whether what comes before a phrase in the subject could be the start of it.
---@param t bridge.when.Text
---@param p bridge.when.Phrase
---@return boolean
function leftover.precedes(t, p)
  local w, i = t.w, p.first - 1
  while is_sign(w[i]) or w[i] == "and" do
    i = i - 1
  end
  local word, first = w[i], w[p.first]
  if p.counted or word == "in" and first:find("^%d+:") then -- "chapter 11 at night", "in 1:30"
    return true
  elseif (SHIFTS[word] or EXTENDS[word] or LEADS[word] or CORRECTS[word]) and not ENDS_A_SUBJECT[word] then
    return true
  end
  local hint = phrase.hint(word)
  if p.seconds or not hint or not is_free(t, i) then
    return false
  elseif leftover.part(t, i) then
    return true
  elseif hint == "number" then -- "10 - 22 August", "2028 March 15", but not "PR 12 tomorrow"
    return phrase.hint(first) ~= nil and not (p.day and p.day.days and p.day.days < 2)
      or phrase.hint(w[i - 1]) ~= nil or word:find("^20%d%d$") ~= nil
  end
  -- Any other word of time does, but for "call May", "cook dinner", "plan the week" and "run for 10 minutes".
  local name = phrase.NAMELIKE[word] and not phrase.hint(w[i - 1]) or phrase.MEALS[word] or #word == 1
  return not (name or DETERMINERS[w[i - 1]] and #w[i - 1] > 2 or w[i - 1] == "good" or w[i - 2] == "for")
end

--- Tells whether the words that open a request, where no phrase does, could be part of its time:
--- "remind me when I land tomorrow", or "remind me payday at 5pm to call".
---@param t bridge.when.Text
---@param i integer The first token after "remind me".
---@param p bridge.when.Phrase The first phrase after it.
---@return boolean
function leftover.opens(t, i, p)
  local word = t.w[i]
  return not (LINKS[word] or is_sign(word)) and (not is_plain(t, i) and word ~= "this" or t.w[p.last + 1] == "to")
end

return leftover
