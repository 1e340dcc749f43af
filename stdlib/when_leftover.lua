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
local CORRECTS = set("actually no nope sorry rather meant oops instead scratch")
--- These speak of a time without naming one.
local VAGUE = set("next time ish soon sometime late latest earliest eow eom eoy mid "
  .. "midmorning midafternoon midweek nightly")
local CONDITIONS = set("when whenever once")
local PERSONS = set("i i'm i’m we we're he she they it it's it’s")
--- After "the", these start a clause more often than they describe a thing.
local CLAUSES = set("day week month night minute second")
--- A number after these names a thing.
local LABELS = set("pr issue ticket bug chapter page room gate step version build number level season episode")
--- With no link before it, a subject starts with one of these. Any other word may be a zone, as in "5pm berlin".
local STARTS = set("ask book bring buy call cancel check clean cook do drink eat email feed finish fix get go leave "
  .. "listen lock make meet message order pack pay phone pick ping put read renew reply review ring run send speak "
  .. "stretch submit take talk tell text turn update walk wash water write dentist doctor gym laundry meds meeting "
  .. "pills standup")
local FILLERS = set("the a an of my our few couple")
local PLACES, DETERMINERS = set("home work school"), set("the a an my our your his her their")
--- These also end a subject, as in "log in tomorrow".
local ENDS_A_SUBJECT = set("this in on over start out")
--- "On" or "at" after these starts no time.
local TAKE_ON = set("check work turn switch put up comment focus look")
--- After these a time describes something else, as in "the table for 7pm".
local OWNED = set("the a an my our your his her their for of from since until till to last is was about than")
leftover.OWNED = OWNED
local OWNERS, IS = set("for since until till to is was than good happy"), set("is was")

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
  return from == 1 or t.ends:find("^[%s,(%[~@]", from - 1) ~= nil or phrase.hint(t.w[i - 1]) ~= nil
    or is_sign(t.w[i - 1]) and phrase.hint(t.w[i - 2]) == "number"
end

--- Tells whether a zone is named at a token: "JST", "Tokyo time", "Asia/Tokyo" or perhaps "(Tokyo)".
---@param t bridge.when.Text
---@param i integer
---@return boolean
local function names_a_zone(t, i)
  return phrase.hint(t.w[i]) == "zone" or t.w[i + 1] == "timezone" or t.w[i + 1] == "time" and typed(t, i, "^%u")
    or t.w[i - 1] == "(" and typed(t, i, "^%u%l+ ?%a*%)")
    or typed(t, i, "^%u%l+/%u") and pcall(bridge.time.parts, 0, t.ends:match("^[%a/_]+", t.tokens[i].from))
end

--- Judges a run of words of time, such as "sat" or "two fridays". It counts unless it plainly describes something else.
---@param t bridge.when.Text
---@param first integer
---@return "all"?
local function judge_run(t, first)
  local w, last, j = t.w, first, first - 1
  while phrase.hint(w[last + 1]) and not phrase.read(w, last + 1) do
    last = last + 1
  end
  while DETERMINERS[w[j]] do
    j = j - 1
  end
  local hint, sure = phrase.hint(w[last])
  local lead, article, noun = w[j], j < first - 1, is_plain(t, last + 1) and #w[last + 1] > 1
  noun = noun and not IS[w[last + 1]]
  if w[j + 1] == "the" and CLAUSES[w[last]] and noun
    or lead == "of" and not noun and not phrase.NAMELIKE[w[last]]
    or hint == "clock" and article and (lead == "on" or lead == "in" or lead == "at") then
    return "all" -- "the day Ann lands", "the end of the day", "on my lunch break"
  elseif noun and (article or w[last]:find("[^%a]s$")) or counts(t, first) then
    return nil -- "the May report", "tomorrow's slides", "3 people"
  elseif LEADS[lead] and not (lead == "start" and phrase.MEALS[w[first]]) then
    return not (IS[w[j - 1]] or TAKE_ON[w[j - 1]] and article and not sure and hint ~= "day") and "all" or nil
  elseif OWNERS[lead] and (lead ~= "to" or hint ~= "number") or lead == "about" and hint == "day" then
    return nil -- "a table for 7pm"
  elseif sure or w[first]:find("^20%d%d$") and not noun then
    return "all"
  elseif hint == "number" and first == last then -- "call Bob 1730"
    return not (noun or LABELS[lead] or lead == "[") and #w[first] <= 6 and "all" or nil
  end
  -- What is left has other uses: "email Sun", "cook dinner", "plan the week", "buy Ann birthday flowers".
  local object = first == last and (article or w[first - 2] == "to" or lead == "with" or phrase.MEALS[w[first]])
  return not (object or noun and not phrase.read(w, last)) and "all" or nil
end

--- Tells what a token of the subject could change, in view of the words around it: any time at all, or only one that
--- lacks a day, a time of day, or either ("shift").
---@param t bridge.when.Text
---@param i integer
---@return "day"|"clock"|"shift"|"all"|nil
function leftover.part(t, i)
  local w = t.w
  local word, following = w[i], w[i + 1]
  if not is_free(t, i) then
    return nil
  elseif names_a_zone(t, i) or CORRECTS[word] and (word ~= "no" and word ~= "sorry" or not is_plain(t, i - 1))
    or VAGUE[word] and not (DETERMINERS[w[i - 1]] and is_plain(t, i + 1)) and w[i - 1] ~= "on" then
    return "all"
  elseif phrase.hint(word) then
    local goes_on = phrase.hint(w[i - 1]) and not phrase.read(w, i)
    return not goes_on and judge_run(t, i) or nil
  elseif SHIFTS[word] or CONDITIONS[word] and (PERSONS[following] or w[i + 2] ~= "to" and DETERMINERS[following]) then
    return phrase.hint(w[i - 1]) and "all" or "shift"
  elseif (word == "on" or word == "at" or word == "by") and not TAKE_ON[w[i - 1]] and is_plain(t, i + 1)
    and not (DETERMINERS[following] or PLACES[following]) then
    return word == "on" and "day" or "clock" -- a feast or an event that no list has
  end
  return (word == "first" or word == "last") and following == "thing" and "clock" or nil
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
    return not (p.clock or p.seconds) and (number or sure == true and part == "clock")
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
  if parted then
    return typed(t, p.last + 1, "^[(%[/]") or w[p.last + 1] == "," and not (p.seconds or STARTS[word])
  end
  return inside or not STARTS[word] and (not p.seconds or w[i + 1] == "to" or w[i + 2] == "to")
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
  return not (name or DETERMINERS[w[i - 1]] and #w[i - 1] > 2 or w[i - 1] == "good"
    or w[i - 1] == "happy" or w[i - 2] == "for")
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
