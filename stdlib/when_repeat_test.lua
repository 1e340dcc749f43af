local check = require("stdlib.testing.phrases")
local when = require("stdlib.when")

local MONDAY = assert(bridge.time.parse("%Y-%m-%d %H:%M", "2030-01-07 10:00", "UTC"))
local OPTIONS, MUST_REPEAT = { now = MONDAY, zone = "UTC" }, { now = MONDAY, zone = "UTC", days = "" }

-- Shows the first three times of each meaning, with the month only outside January and the year only outside 2030.
local function shown(reading)
  local meanings, repeats = {}, reading and reading.repeats
  for i, choice in ipairs(repeats and repeats.choices or {}) do
    local times = assert(bridge.schedule.times(choice.every, MONDAY, "UTC"))
    for j, time in ipairs(times) do
      times[j] = bridge.time.format("%Y-%m-%d %H:%M", time, "UTC"):gsub("^2030%-01%-", ""):gsub("^2030%-", "")
    end
    meanings[i] = table.concat(times, ", ")
  end
  return meanings[1] and table.concat(meanings, " | ") or "ask"
end

local function reads(lines)
  check(lines, function(text)
    return shown(when.parse(text, MUST_REPEAT))
  end)
end

local function requests(lines)
  check(lines, function(text)
    local reading = when.request(text:find("remind") and text or "remind me " .. text, OPTIONS)
    return reading and reading.problem == "repeats" and shown(reading) .. " [" .. reading.what .. "]" or "once"
  end)
end

describe("a time that repeats", function()
  it("is daily", function()
    reads([[
      day at 8am; every day at 08:00; daily 8am; at 8am every day; morning at 8; 8am => 08 08:00, 09 08:00, 10 08:00
      day; morning; Everyday; each morning => 08 09:00, 09 09:00, 10 09:00
      night at 11; day at 11 at night; nightly at 11; day at 23 => 07 23:00, 08 23:00, 09 23:00
      night at 2; day at 2am => 08 02:00, 09 02:00, 10 02:00
      day at midnight; midnight => 08 00:00, 09 00:00, 10 00:00
      morning and evening; day at 9 and 6 => 07 18:00, 08 09:00, 08 18:00
      morning at 9 and evening at 6; day at 9 in the morning and 6 in the evening => 07 18:00, 08 09:00, 08 18:00
      day at 8, 12:30 and 17 => 07 12:30, 07 17:00, 08 08:00
      other day at noon; 2 days at noon; second day at noon => 07 12:00, 09 12:00, 11 12:00
      day at 9am Pacific => 07 17:00, 08 17:00, 09 17:00
    ]])
  end)

  it("is on days of the week", function()
    reads([[
      weekday at 8am; weekdays 8am; mon-fri at 8am; working day at 08:00 => 08 08:00, 09 08:00, 10 08:00
      weekdays at 8 and 17; monday to friday at 8am and 5pm => 07 17:00, 08 08:00, 08 17:00
      monday; Mondays; week; weekly; week on monday; monday morning => 14 09:00, 21 09:00, 28 09:00
      mon, wed and fri at 6pm; mon/wed/fri 18:00; mon wed fri evening => 07 18:00, 09 18:00, 11 18:00
      weekend at 10am; sat & sun at 10am; day except weekdays at 10am => 12 10:00, 13 10:00, 19 10:00
      day but tuesday at noon; day at noon except on tuesdays => 07 12:00, 09 12:00, 10 12:00
      friday night at 1 => 12 01:00, 19 01:00, 26 01:00
      other friday at 4pm; 2 weeks on friday at 4pm; fortnight on fri 16:00 => 11 16:00, 25 16:00, 02-08 16:00
      other week; fortnightly => 21 09:00, 02-04 09:00, 02-18 09:00
      other monday => 14 09:00, 28 09:00, 02-11 09:00
    ]])
  end)

  it("is on days of the month or the year", function()
    reads([[
      month on the 1st; 1st of the month; first day of every month; 1st => 02-01 09:00, 03-01 09:00, 04-01 09:00
      month on the 31st; last day of the month; end of the month => 31 09:00, 02-28 09:00, 03-31 09:00
      1st and 15th at noon; monthly on the 1st and the 15th at 12pm => 15 12:00, 02-01 12:00, 02-15 12:00
      first monday of the month; month on the first monday; first monday => 02-04 09:00, 03-04 09:00, 04-01 09:00
      last friday at 5pm => 25 17:00, 02-22 17:00, 03-29 17:00
      last working day of the month => 31 09:00, 02-28 09:00, 03-29 09:00
      month; monthly => 02-07 09:00, 03-07 09:00, 04-07 09:00
      3 months on the 5th => 02-05 09:00, 05-05 09:00, 08-05 09:00
      year on march 5; 5th of march; yearly on 5 March => 03-05 09:00, 2031-03-05 09:00, 2032-03-05 09:00
      feb 29 => 02-28 09:00, 2031-02-28 09:00, 2032-02-29 09:00
    ]])
  end)

  it("is a length of time, all day or within some hours", function()
    reads([[
      2 hours; 2h; other hour; 120 min; couple of hours => 07 12:00, 07 14:00, 07 16:00
      hour; hourly; hour on the hour => 07 11:00, 07 12:00, 07 13:00
      half hour; half an hour; 30m => 07 10:30, 07 11:00, 07 11:30
      1h30; 90 minutes => 07 11:30, 07 13:00, 07 14:30
      4 hours from 9 to 5; 4h between 9am and 5pm on weekdays; 4h 9-17 => 07 13:00, 07 17:00, 08 09:00
      4 hours from 10pm to 3am => 07 22:00, 08 02:00, 08 22:00
    ]])
  end)

  it("gives each meaning of an unclear hour", function()
    reads([[
      weekday at 8 => 08 08:00, 09 08:00, 10 08:00 | 07 20:00, 08 20:00, 09 20:00
      friday at midnight => 11 00:00, 18 00:00, 25 00:00 | 12 00:00, 19 00:00, 26 00:00
    ]])
  end)

  it("is not guessed at", function()
    reads([[
      full moon; so often; few days; biweekly; twice a day; twice a week; second tuesday; other weekday => ask
      monday at 9am and friday at 5pm; monday and the 1st; day at 25; day at 8am Berlin time; feb 30; 0 days => ask
      fifth monday of the month; day after lunch with Ann; morning and at 6pm; hour in the morning; 32nd => ask
      day until friday; day for 2 days; quarter => ask
      999999999 years; weekday except holidays; month on monday; tomorrow; at; 5 => ask
    ]])
  end)
end)

describe("a request that repeats", function()
  it("has its time before the subject, after it or around it", function()
    requests([[
      every day at 5pm to stretch; to stretch every day at 5pm => 07 17:00, 08 17:00, 09 17:00 [stretch]
      at 5pm remind me to stretch every day => 07 17:00, 08 17:00, 09 17:00 [stretch]
      daily to stretch at 5pm; at 5pm to stretch daily, please => 07 17:00, 08 17:00, 09 17:00 [stretch]
      every day at 5pm remind me to stretch; every day at 5pm: stretch => 07 17:00, 08 17:00, 09 17:00 [stretch]
      every Monday; on mondays => 14 09:00, 21 09:00, 28 09:00 []
      to water the plants every other day => 09 09:00, 11 09:00, 13 09:00 [water the plants]
      on the 1st of every month to pay rent => 02-01 09:00, 03-01 09:00, 04-01 09:00 [pay rent]
      every friday to send the weekly report => 11 09:00, 18 09:00, 25 09:00 [send the weekly report]
      every evening to meditate for 10 minutes => 07 18:00, 08 18:00, 09 18:00 [meditate for 10 minutes]
      every day to do 20 pushups => 08 09:00, 09 09:00, 10 09:00 [do 20 pushups]
    ]])
  end)

  it("keeps its days when only a time of day follows", function()
    local reading = when.parse("6pm", { now = MONDAY, zone = "UTC", days = "every tue and thu" })
    assert.equal("08 18:00, 10 18:00, 15 18:00", shown(reading))
  end)

  it("is asked about when a word of time is left over", function()
    requests([[
      every full moon to howl => ask [howl]
      every day after work to run; every day at 5pm berlin time to run => ask [run]
      every day to run before lunch => ask [run before lunch]
      every monday to plan on friday => ask [plan on friday]
      tomorrow to say that I run every day => ask [say that I run every day]
      every day for a week to run; every day starting friday to run => ask [run]
      every day at 9am to run for 10 days => ask [run for 10 days]
      every day at 9am to run until friday => ask [run until friday]
      to run twice a day => ask [run twice a day]
      tomorrow remind me to run every day => ask [run]
      on friday every 2 hours to drink => ask [drink]
    ]])
  end)

  it("is not every request with such a word", function()
    requests([[
      in 1h to check every file; tomorrow to cancel the daily; on monday at 9am to go; what I do every monday => once
      on the last day of the month to pay => once
    ]])
  end)
end)

it("a jumble of words gives times that come, or nothing", function()
  local words = bridge.text.split("every other day week month year hour 2 31 0 st last first monday weekdays at 8 17 "
    .. "am night midnight and , of the on from to until for starting except feb 9-5 twice a utc 999999999 1.5", " ")
  local seed, read = 2030, 0
  for _ = 1, 500 do
    local parts = {}
    for i = 1, 2 + seed % 4 do
      seed = seed * 16807 % 2147483647
      parts[i] = words[seed % #words + 1]
    end
    local text = table.concat(parts, " ")
    for _, choice in ipairs(((when.parse(text, MUST_REPEAT) or {}).repeats or { choices = {} }).choices) do
      read = read + 1
      assert.truthy(assert(bridge.schedule.times(choice.every, MONDAY, "UTC"))[1] > MONDAY, text)
    end
  end
  assert.truthy(read > 20, read .. " were read")
end)
