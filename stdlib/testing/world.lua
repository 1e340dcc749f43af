-- The made-up world of a test. The chat, runs, builds, questions and sessions are the daemon's own; the doubles stand
-- for all else.
--
-- Each file in doubles/ returns `function(fake, bot, world)`, which is called afresh for each test. It defines
-- `fake.MODULE.NAME` for host functions, and adds to `bot` what tests steer and read. A double gets checked arguments,
-- with durations in seconds. It returns a result, whose missing fields become zero, or `nil, message, code`.
--
-- `world.watch.MODULE.NAME` gets the arguments of a function that is real. It may return a function, which gets the
-- result of a call that succeeded, and may return another in its place.

local changes = require("stdlib.testing.changes")
local harness = require("stdlib.testing.harness")
local tables = require("stdlib.tables")

--- Monday 7 January 2030, 09:00 UTC.
local START = 1894006800

---@alias bridge.testing.Double fun(fake: table, bot: bridge.testing.Bot, world: bridge.testing.World)

--- The handling of one event.
---@class bridge.testing.Job: bridge.Place
---@field id integer
---@field name string
---@field owner boolean It is the owner's doing, or the daemon's own.
---@field from integer
---@field forward boolean
---@field route? string
---@field why? string
---@field done? boolean Its handler has ended.

---@class bridge.testing.World
---@field now number The time on the clock.
---@field job bridge.testing.Job The event whose handler is calling.
---@field jobs table<integer, bridge.testing.Job> Every event, by id.
---@field watch table
---@field on_call? fun(name: string) Hears of each host call.
---@field allow_errors boolean A handler's error is reported in the chat, and does not fail the test.
local world = setmetatable({ OWNER = 1001, GUEST = 1002, GROUP = -1003 }, {
  __index = function(_, key)
    return key == "now" and bridge.time.now() or nil
  end,
})

---@type { at: number, run: function, ready: function? }[]
local tasks = {}
local doubles, fake, last_id = {}, {}, 0

--- Gives a number that nothing else in this test has.
---@return integer
function world.id()
  last_id = last_id + 1
  return last_id
end

--- Return this from a double to raise at the line of the script that called it.
---@param message string
---@return nil, string, string
function world.misuse(message)
  return nil, message, "misuse"
end

--- Calls a function when the clock has reached a time. It may post events, and must not wait.
---@param time number
---@param run function
---@param ready? fun(): any # What else must be true.
function world.at(time, run, ready)
  tasks[#tasks + 1] = { at = time, run = run, ready = ready }
end

--- Lets a double wait until `ready` returns a true value, so many seconds have passed, or its caller is ended.
---@param ready? fun(): any
---@param seconds? number
---@return any result What `ready` returned.
---@return boolean ended
function world.wait(ready, seconds)
  local job, deadline, ended = world.job, world.now + (seconds or 1e9), false
  while not (ended or ready and ready()) and world.now < deadline do
    ended = harness.rest(math.max(deadline - world.now, 0.001))
  end
  world.job = job
  return ready and ready(), ended
end

--- Queues an event for the scripts.
---@param name string
---@param data? table
---@param place? { chat: integer?, thread: integer?, from: integer? } By default the owner's chat.
function world.post(name, data, place)
  place = place or {}
  harness.change(changes.made)
  harness.post({ name = name, data = data, chat = place.chat or 0, thread = place.thread or 0, from = place.from })
end

--- Runs whatever can run without the clock moving. What a double adds to `bot` calls this after it changes something.
function world.settle()
  local job = world.job
  harness.change(changes.made)
  repeat
    local _, problem = harness.settle()
    local due
    for i, task in ipairs(tasks) do
      if task.at <= world.now and (not task.ready or task.ready()) and (not due or task.at < tasks[due].at) then
        due = i
      end
    end
    world.job = job
    if problem then
      error(problem, 0)
    elseif due then
      table.remove(tasks, due).run()
    end
  until not due
end

world.merge, world.set_time = tables.merge, harness.set_time

--- Moves the clock forward, stopping wherever something is due.
---@param target number
function world.advance_to(target)
  world.settle()
  repeat
    local due = target
    for _, task in ipairs(tasks) do
      due = task.at > world.now and math.min(due, task.at) or due
    end
    world.set_time(math.max(due, world.now))
    world.settle()
  until due == target
end

local modules = {
  __index = function(all, name)
    all[name] = {}
    return all[name]
  end,
}

local function set_zone()
  harness.set_zone(bridge.settings.timezone or "")
end

--- Starts afresh.
---@return bridge.testing.Bot
function world.reset()
  changes.reset()
  harness.change(changes.made)
  harness.people({ owner = world.OWNER, home = world.OWNER, allowed = { world.GUEST, world.GROUP } })
  set_zone()
  world.set_time(START)
  tasks, last_id, fake, world.watch = {}, 0, setmetatable({}, modules), setmetatable({}, modules)
  world.jobs, world.allow_errors = {}, false
  world.job = {
    id = 0, name = "test", chat = world.OWNER, thread = 0, owner = true, from = world.OWNER, forward = false,
  }
  ---@class bridge.testing.Bot
  local bot = {}
  for _, double in ipairs(doubles) do
    double(fake, bot, world)
  end
  return bot
end

--- Loads the doubles.
---@param names string[]
---@return function serve Answers a host call.
function world.open(names)
  for i, name in ipairs(names) do
    doubles[i] = require(name)
  end
  changes.record(set_zone)
  world.reset()
  return function(job, name, ...)
    if job then
      world.jobs[job.id] = world.merge(world.jobs[job.id] or {}, job)
      world.job = world.jobs[job.id]
    end
    local module, member = name:match("^(.-)%.(.*)$")
    local double, watch = fake[module][member], world.watch[module][member]
    if world.on_call and module ~= "world" then
      world.on_call(name)
    end
    if double then
      return true, double(...)
    end
    return false, watch and watch(...)
  end
end

return world
