-- The made-up world of a test: its clock, its events, and the handlers that wait.
--
-- Each file in doubles/ returns `function(fake, bot, world)`, which is called afresh for each test. It defines
-- `fake.MODULE.NAME` for host functions, and adds to `bot` what tests steer and read. A double gets checked arguments,
-- with durations in seconds. It returns a result, whose missing fields become zero, or `nil, message, code`.

local changes = require("stdlib.testing.changes")
local harness = require("stdlib.testing.harness")

--- Monday 7 January 2030, 09:00 UTC.
local START = 1894006800
--- More steps than this at one moment mean that events post each other without end.
local MAX_STEPS = 10000

--- The handling of one event.
---@class bridge.testing.Job: bridge.Place
---@field id integer
---@field name string
---@field data any
---@field owner boolean It is the owner's doing, or the daemon's own.
---@field said integer How many messages, edits and reactions it has made.
---@field on_end function[] Run when its handler has ended.
---@field route? string
---@field why? string
---@field error? string
---@field time number When it was posted.
---@field done? number When its handler ended.

---@class bridge.testing.World
---@field now number The time on the clock.
---@field job bridge.testing.Job The event whose handler is running.
---@field jobs table<integer, bridge.testing.Job> Every event, by id.
---@field arriving fun(job: bridge.testing.Job)[] Called just before an event is handled.
---@field pausing (fun(): integer)[] Called for PAUSE. Each returns how much it interrupted.
---@field paused boolean
---@field on_call? fun(name: string, ...: any) Hears of each host call.
---@field allow_errors boolean A handler's error is reported in the chat, and does not fail the test.
local world = { OWNER = 1001, GUEST = 1002, GROUP = -1003 }

---@class bridge.testing.Task
---@field run function
---@field at? number
---@field ready? fun(): any

---@type bridge.testing.Task[]
local tasks = {}
local doubles, fake, last_id, fiber = {}, {}, 0, nil

--- Gives a number that nothing else in this test has.
---@return integer
function world.id()
  last_id = last_id + 1
  return last_id
end

--- Copies plain data.
---@generic T
---@param value T
---@return T
function world.copy(value)
  if type(value) ~= "table" then
    return value
  end
  local copy = {}
  for key, item in pairs(value) do
    copy[key] = world.copy(item)
  end
  return setmetatable(copy, getmetatable(value))
end

--- Lays the fields of one table over another, and returns that.
---@param base table
---@param fields table?
---@return table
function world.merge(base, fields)
  for key, value in pairs(fields or {}) do
    base[key] = value
  end
  return base
end

--- Return this from a double to raise at the line of the script that called it.
---@param message string
---@return nil, string, string
function world.misuse(message)
  return nil, message, "misuse"
end

--- Calls a function when the clock reaches a time. It may post events, and must not wait.
---@param time number
---@param run function
---@return function cancel
function world.at(time, run)
  local task = { at = time, run = run }
  tasks[#tasks + 1] = task
  return function()
    task.at = nil
  end
end

---@param id integer
---@param job bridge.testing.Job
---@return function
local function resumer(id, job)
  return function()
    local outer = world.job
    world.job, fiber = job, id
    local ok, problem = pcall(harness.resume, id)
    world.job, fiber = outer, nil
    if not ok then
      error(problem, 0)
    end
  end
end

--- Starts a function that may wait, once what is running has ended or waits.
---@param body function
---@param job? bridge.testing.Job What it counts as. By default the present event.
function world.spawn(body, job)
  world.at(world.now, resumer(harness.fiber(body), job or world.job))
end

--- Suspends the running handler until `ready` returns a true value, or until so many seconds have passed.
---@param ready? fun(): any
---@param seconds? number
---@return any result What `ready` returned.
function world.wait(ready, seconds)
  local result = ready and ready()
  if result then
    return result
  elseif not fiber then
    error("only a handler can wait: define one with bot.setup, and send it a message", 0)
  end
  tasks[#tasks + 1] = { ready = ready, at = seconds and world.now + seconds, run = resumer(fiber, world.job) }
  harness.suspend()
  return ready and ready()
end

---@param name string
---@param data any
---@param place? { chat: integer?, thread: integer? }
---@return bridge.testing.Job
local function new_job(name, data, place)
  local spoken = name == "message" or name == "press"
  place = place or {}
  return {
    id = spoken and data.id or world.id(), name = name, data = data, time = world.now, said = 0, on_end = {},
    chat = place.chat or world.OWNER, thread = place.thread or 0, owner = not spoken or data.owner,
  }
end

---@param job bridge.testing.Job
local function handle(job)
  local place = { chat = job.chat, thread = job.thread }
  for _, arriving in ipairs(world.arriving) do
    arriving(job)
  end
  job.error = harness.dispatch(job.name, job.data, place, changes.made)
  for _, ended in ipairs(job.on_end) do
    ended()
  end
  if job.error and not world.allow_errors then
    error("a script failed: " .. job.error, 0)
  elseif job.error then
    local message_id = job.name == "message" and job.data.message_id or nil
    local failure = { id = job.id, name = job.name, message_id = message_id, owner = job.owner, error = job.error }
    harness.dispatch("failed", failure, place, changes.made)
  end
  job.done = world.now
end

--- Queues an event for the scripts.
---@param name string
---@param data? table
---@param place? { chat: integer?, thread: integer? } By default the owner's chat.
---@return bridge.testing.Job
function world.post(name, data, place)
  local job = new_job(name, data, place)
  world.jobs[job.id] = job
  world.spawn(function()
    handle(job)
  end, job)
  return job
end

--- Runs whatever can run without the clock moving. What a double adds to `bot` calls this after it changes something.
function world.settle()
  if fiber then
    return
  end
  local i, steps = 1, 0
  while tasks[i] do
    local task = tasks[i]
    if task.at and task.at <= world.now or task.ready and task.ready() then
      table.remove(tasks, i).run()
      i, steps = 1, steps + 1
      if steps > MAX_STEPS then
        error("the scripts never come to rest: look for events that cause each other", 0)
      end
    else
      i = i + 1
    end
  end
end

--- Sets the clock, and runs nothing.
---@param time number
function world.set_time(time)
  world.now = time
  harness.set_time(time)
end

--- Moves the clock forward, stopping wherever something is due.
---@param target number
function world.advance_to(target)
  world.settle()
  while world.now < target do
    local due = target
    for _, task in ipairs(tasks) do
      due = math.min(due, task.at or due)
    end
    world.set_time(due)
    world.settle()
  end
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
  harness.reset()
  changes.reset()
  set_zone()
  world.set_time(START)
  tasks, last_id, fiber, fake = {}, 0, nil, setmetatable({}, modules)
  world.jobs, world.arriving, world.pausing, world.paused, world.allow_errors = {}, {}, {}, false, false
  world.job = new_job("test")
  ---@class bridge.testing.Bot
  local bot = {}
  for _, double in ipairs(doubles) do
    double(fake, bot, world)
  end
  return bot
end

--- Lists the host functions that have a double.
---@return string[]
function world.doubled()
  local names = {}
  for module, functions in pairs(fake) do
    for name in pairs(functions) do
      names[#names + 1] = module .. "." .. name
    end
  end
  return names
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
  return function(name, ...)
    local module, member = name:match("^(.-)%.(.*)$")
    local double = fake[module][member]
    if not double then
      return world.misuse("it has no test double")
    end
    if world.on_call then
      world.on_call(name, ...)
    end
    return double(...)
  end
end

return world
