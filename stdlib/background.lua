-- What scripts declare to happen without a message: cron schedules, the handlers of timers, and helper programs.

local registry = require("stdlib.registry")
local tables = require("stdlib.tables")

---@class bridge.Cron
---@field name string Its name, by which it is known across reloads.
---@field at string|fun(): string|false|nil # Five cron fields. A function is called once every script has loaded.
---@field run fun(due: bridge.Due, place: bridge.Place): any # What to do. Messages go to the owner's chat.
---@field always? boolean It also runs while the bridge is paused.

---@class bridge.TimerHandler
---@field name string What a timer's `handler` says.
---@field run fun(due: bridge.Due, place: bridge.Place): any # What to do. `due.data` is the timer's data.

---@type table<string, bridge.Cron>, table<string, bridge.TimerHandler>, table<string, bridge.Helper>
local crons, handlers, helpers = {}, {}, {}
registry["schedule.cron"], registry["schedule.handler"], registry["helpers.keep"] = crons, handlers, helpers

---@param cron { at: any }
---@return string?
local function bad_cron(cron)
  return type(cron.at) ~= "function" and select(2, bridge.schedule.next(cron.at)) or nil
end

---@param helper bridge.Helper
---@return string?
local function bad_helper(helper)
  return (select(2, bridge.helpers.check({ helper })))
end

--- Runs a function on a schedule in the owner's zone, or replaces the schedule with this name.
--- After sleep or downtime it runs once, marked late. What falls due while the bridge is paused is skipped.
---@param cron bridge.Cron
function bridge.schedule.cron(cron)
  registry.declare("schedule.cron", cron, bad_cron)
end

--- Says what the timers with this handler's name do, or replaces the handler with this name.
---@param handler bridge.TimerHandler
function bridge.schedule.handler(handler)
  registry.declare("schedule.handler", handler)
end

--- Sets a timer that fires once, also across restarts. Its handler must be declared with bridge.schedule.handler.
---@param options bridge.TimerOptions
---@return string? id For bridge.schedule.cancel.
---@return string? message
---@return string? code "full" when 100,000 timers are set.
function bridge.schedule.timer(options)
  if type(options) ~= "table" or not handlers[options.handler] then
    error("bridge.schedule.timer: handler must be the name of a bridge.schedule.handler", 2)
  end
  return bridge.schedule.add(options)
end

--- Keeps a program running for as long as the scripts declare it, or replaces the helper with this name.
---@param helper bridge.Helper
function bridge.helpers.keep(helper)
  registry.declare("helpers.keep", helper, bad_helper)
end

function registry.describers.crons()
  local list = {}
  for name, cron in pairs(crons) do
    local at = cron.at --[[@as any]]
    if type(at) == "function" then
      at = at()
    end
    local problem = at and bad_cron({ at = at })
    if problem then
      error("the schedule " .. name .. ": " .. problem, 0)
    end
    list[#list + 1] = at and { name = name, at = at, always = cron.always } or nil
  end
  return list[1] and list
end

function registry.describers.helpers()
  local list = {}
  for i, name in ipairs(tables.keys(helpers)) do
    list[i] = helpers[name]
  end
  assert(bridge.helpers.check(list))
  return list[1] and list
end

--- Nobody waits for what a schedule or a timer says, unless it is a question.
---@param message bridge.chat.SendOptions
local function mark_unprompted(message)
  local origin = message.origin or {}
  if type(origin) == "table" and origin.unprompted == nil and not message.await then
    origin.unprompted, message.origin = true, origin
  end
end

---@param due bridge.Due
---@param place bridge.Place
bridge.on("due", function(due, place)
  local job = (due.cron and crons or handlers)[due.name]
  if job then
    bridge.inbox.note(due.name, bridge.word(due.cron and "because_schedule" or "because_timer"))
    table.insert(registry.filters, 1, { name = "scheduled", on = "send", run = mark_unprompted })
    job.run(due, place)
  elseif not due.cron then
    error("a timer fell due, but no script declares its handler " .. due.name, 0)
  end
end)
