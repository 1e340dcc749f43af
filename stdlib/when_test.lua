local check = require("stdlib.testing.phrases")
local when = require("stdlib.when")

local function at(text, zone)
  return assert(bridge.time.parse("%Y-%m-%d %H:%M", text, zone or "UTC"))
end

local MONDAY = at("2030-01-07 10:00")

-- Shows a reading as "07 17:00 | 08 05:00", with month and year only outside January 2030.
local function shown(reading, zone)
  if not reading then
    return "none"
  end
  local list = {}
  for i, time in ipairs(reading.times) do
    list[i] = bridge.time.format("%Y-%m-%d %H:%M", time, zone or "UTC"):gsub("^2030%-01%-", ""):gsub("^2030%-", "")
  end
  return reading.problem or table.concat(list, " | ")
end

local function parses(lines, now, zone)
  check(lines, function(text)
    return shown(when.parse(text, { now = now or MONDAY, zone = zone or "UTC" }), zone)
  end)
end

local function requests(lines)
  check(lines, function(text)
    local reading = when.request(text, { now = MONDAY, zone = "UTC" })
    return shown(reading) .. (reading and " [" .. reading.what .. "]" or "")
  end)
end

describe("a time alone", function()
  it("is a length from now", function()
    parses([[
      in 2h; 2h; In 2 Hours.; in two hours; in a couple of hours; 2 hours from now; +2h; after 120 min => 07 12:00
      in 20 min; in 20m; 20 mins; in twenty minutes; in about 20 minutes; in 20; in 1200s => 07 10:20
      in 1h30; in 1h30m; in 1.5 hours; in an hour and a half; in 1 hour and 30 minutes; in 90 minutes => 07 11:30
      in half an hour; in a half hour; in 1/2 hour; 30 min later please => 07 10:30
      in a quarter of an hour => 07 10:15
      in forty-five minutes; in forty five minutes => 07 10:45
      in two and a half hours => 07 12:30
      in 2 days; 2d; in 2 days time; in 48 hours => 09 10:00
      in a week; 1w => 14 10:00
      in 3 days at 5pm; at 5pm in 3 days => 10 17:00
      in 2 months => 03-07 10:00
      in a year => 2031-01-07 10:00
    ]])
    parses("in a month => 02-28 08:00", at("2030-01-31 08:00"))
  end)

  it("is a time of day", function()
    parses([[
      5pm; at 5 pm; 5 P.M.; 17:00; at 17; @5pm; at five pm; at 1700; at 17h; 5 in the afternoon; by 5pm => 07 17:00
      5:30pm; 5.30pm; 530pm; at 17h30; half past five pm; at five thirty pm; at 17.30; today at 5:30 => 07 17:30
      at quarter to 6 pm; a quarter to six in the evening => 07 17:45
      9am; 09:00; at 9 in the morning; in the morning => 08 09:00
      noon; at 12 noon; 12pm; at lunch => 07 12:00
      midnight; 12am; at 0:00; tonight at midnight; tonight at 12 => 08 00:00
      tonight; at night; 9 tonight => 07 21:00
      this evening; eod; this evening at 6 => 07 18:00
      tonight at 1 => 08 01:00
      tonight at 5am => 08 05:00
      9am EST; 14:00 UTC; 3pm cet => 07 14:00
      11 at night => 07 23:00
      tomorrow evening JST => 08 09:00
    ]])
  end)

  it("may hold the spaces that phones paste", function()
    parses("5:30\226\128\175PM; at\194\16017:30 => 07 17:30")
  end)

  it("is a day", function()
    parses([[
      tomorrow; tomorrow 9am; 9am tomorrow; Tomorrow morning; tmrw at 9 am; tomorrow, 9am; tuesday => 08 09:00
      tomorrow evening at 7; tomorrow night at 7; at 7 tomorrow evening => 08 19:00
      the day after tomorrow; wed; on Wednesday; this wednesday => 09 09:00
      friday 3pm; on fri at 15:00; 3pm on friday; friday afternoon; friday 11 jan 3pm => 11 15:00
      next week; next monday; monday 9am; monday => 14 09:00
      friday next week; next week friday => 18 09:00
      this weekend; on the weekend => 12 09:00
      next month; feb 1; on the 1st => 02-01 09:00
      march 5; 5 March; on the 5th of march; March 5th, 2030; 2030-03-05; 5 mar at 9am => 03-05 09:00
      2030-03-05 10:30; 2030-03-05T10:30; 2030-03-05T10:30:00Z; march 5 10:30am => 03-05 10:30
      on 25/12; 12/25/2030; 25.12.2030 => 12-25 09:00
      jan 2 => 2031-01-02 09:00
      feb 29 => 2032-02-29 09:00
    ]])
  end)

  it("gives every meaning of an ambiguous time", function()
    parses([[
      at 5; 5 o'clock; 5:00; at five => 07 17:00 | 08 05:00
      tomorrow at 5; tomorrow 5 => 08 05:00 | 08 17:00
      at 12 => 07 12:00 | 08 00:00
      next friday => 11 09:00 | 18 09:00
      monday 3pm => 07 15:00 | 14 15:00
      on 3/4 => 03-04 09:00 | 04-03 09:00
      friday at midnight => 11 00:00 | 12 00:00
      july 5 at 9am EST => 07-05 13:00 | 07-05 14:00
      at 12 in the evening => 07 12:00 | 08 00:00
      in 5 => 07 10:05 | 07 15:00
      today => 07 12:00 | 07 15:00 | 07 18:00 | 07 21:00
    ]])
    parses("tomorrow 9am => 07 09:00 | 08 09:00", at("2030-01-07 00:30"))
    parses("tomorrow 9am JST => 08 00:00 | 09 00:00", at("2030-01-07 20:00"))
  end)

  it("names what is wrong with an impossible one", function()
    parses([[
      today at 9am; this morning; 2029-01-01; in 0 min; 0000-01-01; 1/1/0001 => past
      feb 30; 25:00; at 13am; 9:75; 2030-13-01; monday 11 jan; 9999-99-99; 0001-00-00 => invalid
      in 99 years; in 999999999 weeks; in 999999999 hours; 2099-01-01; 9999-12-31 => too_far
    ]])
  end)

  it("is not found in other words", function()
    parses([[
      5; 42; 1.5; 3/4; yes; morning; good night; may; in; at; in a bit; in a few hours; soon; at home => none
      tomorrow is fine; see you at 5; 2 hours ago; last friday; tomorrow's; 5pm Tokyo time; in 2 steps; ? => none
    ]])
  end)

  it("follows the clocks when they change", function()
    local zone = "America/New_York"
    parses([[
      tomorrow 9am => 03-10 09:00
      in 1 day => 03-10 12:00
      tomorrow 2:30am => 03-10 03:30
      in 20 hours => 03-10 09:00
      in 24 hours => 03-10 13:00
    ]], at("2030-03-09 12:00", zone), zone)
    local twice = when.parse("tomorrow 1:30am", { now = at("2030-11-02 12:00", zone), zone = zone })
    assert.equal("11-03 05:30 | 11-03 06:30", shown(twice))
  end)

  it("takes the hours and the day that it is given", function()
    local options = { now = MONDAY, zone = "UTC", hours = { morning = 7.5 }, day = at("2030-01-11 05:00") }
    assert.equal("08 07:30", shown(when.parse("tomorrow", options)))
    assert.equal("11 03:00", shown(when.parse("3am", options)))
  end)
end)

describe("a request", function()
  it("has its time at the start, at the end or in between", function()
    requests([[
      remind me in 20 min to call Ann; Remind me to call Ann in 20 min => 07 10:20 [call Ann]
      remind me in 20 to call Ann => 07 10:20 [call Ann]
      remind me at 5pm to call Ann; remind me to call Ann at 5pm.; at 5pm remind me to call Ann => 07 17:00 [call Ann]
      can you please remind me to call Ann at 5pm, please?; remind me at 5pm: call Ann => 07 17:00 [call Ann]
      set a reminder for 5pm to call Ann; remind me 5pm call Ann; remind me at 5pm - call Ann => 07 17:00 [call Ann]
      remind me tomorrow to call Ann at 5pm; remind me to call Ann tomorrow at 5pm => 08 17:00 [call Ann]
      remind me to call Ann at 5pm about the keys => 07 17:00 [call Ann about the keys]
      remind me to call the doctor tomorrow => 08 09:00 [call the doctor]
      remind me about the Zoë/José café on friday => 11 09:00 [the Zoë/José café]
      remind me in 2h; remind me about this in 2h; remind me again in 2h => 07 12:00 []
      remind me at 5 call Ann; remind me at 5 to call Ann; remind me to call Ann at 5 => 07 17:00 | 08 05:00 [call Ann]
    ]])
  end)

  it("leaves other times and numbers in its subject", function()
    requests([[
      remind me at 4pm that the meeting is at 5pm => 07 16:00 [the meeting is at 5pm]
      remind me to move the 3pm meeting at 2pm => 07 14:00 [move the 3pm meeting]
      remind me to look at 5 files in 2h => 07 12:00 [look at 5 files]
      remind me in 1h to book a table for 7pm => 07 11:00 [book a table for 7pm]
      remind me in 1h to read https://example.com/tomorrow?at=5pm => 07 11:00 [read https://example.com/tomorrow?at=5pm]
      remind me in 1h to write the weekly report => 07 11:00 [write the weekly report]
      remind me in 1h to run make (twice) => 07 11:00 [run make (twice)]
      remind me in 1h to say thanks => 07 11:00 [say thanks]
      remind me in 1h to check every file => 07 11:00 [check every file]
    ]])
  end)

  it("takes no name or word for a day", function()
    requests([[
      remind me to email Sun; remind me to email Sun, please; remind me to ask where Ann sat => none
      remind me to text Mon about the keys; remind me to call May; remind me to thank Mar => none
      remind me at 5pm to email Sun; remind me at 5pm, to email Sun => 07 17:00 [email Sun]
      remind me to email Sun tomorrow; remind me tomorrow to email Sun => 08 09:00 [email Sun]
      remind me to email Sun in 2h => 07 12:00 [email Sun]
      remind me tomorrow to email Sun at 5pm => 08 17:00 [email Sun]
      remind me to email Sun at 5pm => 07 17:00 | 13 17:00 [email Sun at 5pm]
      remind me to get out of the sun at 5pm => 07 17:00 [get out of the sun]
      remind me to call May at 5pm; remind me to call May 5pm => 07 17:00 [call May]
      remind me to email Sun on sat; remind me sat to email Sun => 12 09:00 [email Sun]
      remind me to call Ann this sat; remind me to call Ann sat morning => 12 09:00 [call Ann]
      remind me to call Ann sat 5pm; remind me to call Ann sat at 5pm => 12 17:00 [call Ann]
      remind me to call Ann at 5pm sat; remind me to call Ann 5pm sat => 12 17:00 [call Ann]
      remind me to call Ann fri => 11 09:00 [call Ann]
    ]])
  end)

  it("offers each time that could be the one", function()
    requests([[
      remind me to ask at 3pm about tea on friday => 07 15:00 | 11 09:00 | 11 15:00 [ask at 3pm about tea on friday]
      remind me tomorrow to ask at 5pm about tea => 08 09:00 | 08 17:00 [ask at 5pm about tea]
      remind me at 3pm to plan lunch on friday => 07 15:00 | 11 15:00 [plan lunch on friday]
    ]])
  end)

  it("is conversation without a time that it can be sure of", function()
    requests([[
      remind me; remind me to call Ann; remind me what we decided on friday; remind me how to undo in 2 steps => none
      remind me to look at the sun; remind me of the plan for tomorrow; remind me to say good morning => none
      remind me 2 hours before the meeting; remind me at 5pm Tokyo time to call; remind me later => none
      don't remind me at 5pm; that reminds me, lunch at 1pm; remind me to open tomorrow.txt => none
      remind me tomorrow 20 pushups; remind me to check every file; remind me at 2030-03-05T10:30+02:00 => none
    ]])
  end)

  it("is conversation if the words around its time say more than the grammar knows", function()
    check([[
      at 9am and 5pm to go; monday and friday to go; tomorrow at 3-4pm to go; tomorrow between 3 and 4pm to go => none
      to go tomorrow after 5pm; tomorrow late evening to go; late tomorrow evening to go; tomorrow at dinner => none
      friday in two weeks to go; a week from friday to go; to go a week on friday; to go 2 days after friday => none
      to go on the first monday in march; on monday in march to go; next month on the 5th to pay => none
      at 5pm MSK to go; at 5pm in London to go; in 1:30 to go; at 10 to 6 to go; tomorrow at 25 to go => none
      at nine oh five pm to go; to watch Saturday Night Live; to buy black friday deals; to call May 5 times => none
      to call at 5pm the day after friday; to call Ann friday latest at 5pm; to pay friday not tomorrow => none
      tomorrow sometime after lunch to call; tomorrow when I get home to call; at 20 to 6 to go => none
      at 9am to call Ann today; at 5pm to call Ann within 3 days; at 5pm to call Ann twentieth of december => none
      this friday to this monday to go; at 5pm to call Ann, actually 6pm; tomorrow to call Ann at 7-8 => none
      of the command we used on monday; about what we discussed today => none
    ]], function(text)
      return shown(when.request("remind me " .. text, { now = MONDAY, zone = "UTC" }))
    end)
    requests([[
      remind me in 1 hour, 30 minutes to go => 07 11:30 [go]
      remind me at 5am Pacific to go => 07 13:00 [go]
      remind me tmrw @ 9am abt the dentist => 08 09:00 [the dentist]
      remind me at 5pm to 3D print => 07 17:00 [3D print]
      remind me to plan the week tomorrow => 08 09:00 [plan the week]
      tomorrow remind me at 5pm to go; remind me tomorrow go at 5pm => 08 17:00 [go]
      remind me in 1h lunch => 07 11:00 [lunch]
      remind me to cook dinner tomorrow => 08 09:00 [cook dinner]
      remind me to log in tomorrow => 08 09:00 [log in]
      remind me to check in at 5pm => 07 17:00 [check in]
    ]])
  end)

  it("does not take a repeating one for a single one", function()
    for _, text in ipairs({
      "every day at 9am to stretch", "to stretch every monday", "daily at 9am", "every 2h",
      "on mondays at 9am to stretch", "at 9am on weekdays to stretch", "twice a day at 5pm to stretch",
    }) do
      assert.equal("repeats", when.request("remind me " .. text).problem)
    end
  end)
end)

describe("for any phrase", function()
  local ZONES = { "America/New_York", "Europe/London", "Pacific/Auckland", "Australia/Lord_Howe", "Asia/Kathmandu" }
  local seed
  local function random(n)
    seed = seed * 16807 % 2147483647
    return seed % n + 1
  end
  local function pick(list)
    return list[random(#list)]
  end
  local function some_options()
    return { now = MONDAY + random(365 * 1440) * 60, zone = pick(ZONES) }
  end
  before_each(function()
    seed = 2030
  end)

  it("a moment that is written out reads back as itself", function()
    local layouts = { "%Y-%m-%d %H:%M", "on %-d %B at %-I:%M%p", "%A %b %-d, %Y %I.%M %p", "at %-I:%M %p on %d/%m/%Y" }
    for _ = 1, 300 do
      local options = some_options()
      local time = options.now + random(300 * 1440) * 60
      local text = bridge.time.format(pick(layouts), time, options.zone)
      local times = when.parse(text, options).times
      assert.truthy(times[1] == time or times[2] == time, text .. " in " .. options.zone)
    end
  end)

  it("a length means the same wherever it stands, and the subject survives", function()
    for _ = 1, 200 do
      local options, h, m = some_options(), random(23), random(59)
      local length = pick({ "in %dh%dm", "in %d hours and %d minutes", "%d hrs %d min from now" }):format(h, m)
      local what = pick({ "call Ann", "buy 2 kg of flour", "look at PR 12", "fix `a[1]` & <b>", "купить хлеб" })
      local text = pick({ "remind me " .. length .. " to " .. what, "remind me to " .. what .. " " .. length })
      local want = { times = { options.now + h * 3600 + m * 60 }, what = what }
      assert.same(want, when.request(text, options), text)
    end
  end)

  it("a jumble of time words gives future times in order, or a reason, or nothing", function()
    local words = bridge.text.split("in at on to the a an and half past quarter next this of from now 0 5 12 31 99 "
      .. "5:30 1.5 3/4 2030-02-30 999999999 am pm h min day week month year friday may feb th tomorrow tonight noon "
      .. "midnight morning night utc every , - + that five twenty é", " ")
    for _ = 1, 1500 do
      local options, parts = some_options(), {}
      for i = 1, random(6) do
        parts[i] = pick(words)
      end
      local text = table.concat(parts, " ")
      local reading = when.parse(text, options) or when.request("remind me " .. text, options)
      local previous = options.now
      for _, time in ipairs(reading and reading.times or {}) do
        assert.truthy(time > previous, text)
        previous = time
      end
      assert.truthy(not reading or (#reading.times == 0) == (reading.problem ~= nil), text)
    end
  end)

  it("the work does not grow with the text", function()
    local phrase, reads = require("stdlib.when_phrase"), 0
    local read = phrase.read
    phrase.read = function(...)
      reads = reads + 1
      return read(...)
    end
    when.request("remind me to " .. ("12 "):rep(6000))
    phrase.read = read
    assert.truthy(reads > 0 and reads < 500, reads .. " reads")
  end)

  it("the longest and most repetitive texts give no wrong time, and longer ones are not read", function()
    for _, filler in ipairs({ "in 1h and ", "1.", "at ", "tomorrow at 5 ", "-", "every " }) do
      local reading = when.request("remind me in 2h to x " .. filler:rep(16000 / #filler), { now = MONDAY })
      assert.truthy(not reading or reading.times[1] == MONDAY + 7200, filler)
    end
    local numbers = ("12 "):rep(6000) .. "é"
    assert.same({ times = { MONDAY + 7200 }, what = numbers }, when.request("remind me to " .. numbers .. " in 2h", {
      now = MONDAY,
    }))
    assert.is_nil(when.request("remind me in 2h to " .. ("x"):rep(20000)))
  end)
end)
