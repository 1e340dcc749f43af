local registry = require("stdlib.registry")

---@class bridge.testing.Bot
---@field reported? bridge.RemindResult What the scripts last gave `bridge remind`.

local LATE_AFTER = 60

---@type bridge.testing.Double
return function(fake, bot, world)
  ---@class bridge.testing.Bot
  local api = bot
  local pending, orders, senders, plans = {}, {}, {}, {}

  function fake.schedule.cancel(id)
    local found = pending[id]
    pending[id] = nil
    return found ~= nil
  end

  --- Has a timer fire at its time, unless it has been cancelled, replaced or paused by then.
  local function plan(timer)
    local planned = {}
    timer.at, plans[timer] = timer.every and assert(bridge.schedule.times(timer.every))[1] or timer.at, planned
    world.at(timer.at, function()
      if pending[timer.id] == timer and plans[timer] == planned and not timer.paused then
        local due = { name = timer.handler, id = timer.id, at = timer.at, data = timer.data }
        due.late, pending[timer.id] = world.now - timer.at > LATE_AFTER, timer.every and timer
        if timer.every then
          plan(timer)
        end
        world.post("due", due, { chat = timer.chat, thread = timer.thread, from = senders[timer] })
      end
    end, function()
      return timer.always or not assert(bridge.system.status()).paused
    end)
  end

  function fake.schedule.add(options)
    if (options.at and 1 or 0) + (options.after and 1 or 0) + (options.every and 1 or 0) ~= 1 then
      return world.misuse("options needs either at or after or every")
    end
    local order = world.id()
    local timer = {
      id = options.id or ("timer" .. order), handler = options.handler, every = options.every,
      at = options.after and world.now + options.after or options.at, always = options.always, data = options.data,
      chat = options.chat or world.job.chat, thread = options.thread or not options.chat and world.job.thread or 0,
    }
    pending[timer.id], orders[timer], senders[timer] = timer, order, world.job.from
    plan(timer)
    return timer.id
  end

  function fake.schedule.pause(id, paused)
    local timer = pending[id] and pending[id].every and pending[id]
    if timer and timer.paused and not paused then
      plan(timer)
    end
    if timer then
      timer.paused = paused or nil
    end
    return timer ~= nil
  end

  function fake.schedule.timers(filter)
    filter = filter or {}
    local all, offset = {}, filter.offset or 0
    for _, timer in pairs(pending) do
      if (filter.handler or timer.handler) == timer.handler and (filter.chat or timer.chat) == timer.chat
        and (filter.id or timer.id) == timer.id and (timer.every or not filter.repeats) then
        all[#all + 1] = timer
      end
    end
    table.sort(all, function(a, b)
      local first, second = a.paused and math.huge or a.at, b.paused and math.huge or b.at
      return first < second or first == second and orders[a] < orders[b]
    end)
    return { timers = { unpack(all, offset + 1, math.min(#all, offset + (filter.limit or 100))) }, total = #all }
  end

  function fake.schedule.report(_, result)
    bot.reported = result
  end

  function fake.schedule.crons()
    local crons = registry.describers.crons() or {}
    for _, cron in ipairs(crons) do
      cron.next = bridge.schedule.next(cron.at)
    end
    table.sort(crons, function(a, b)
      return a.next < b.next or a.next == b.next and a.name < b.name
    end)
    return crons
  end

  --- Moves the clock to a schedule's next time, and runs that schedule. No schedule runs in a test without this.
  ---@param name string
  ---@param late? string|number How much later the bridge gets to it.
  function api.fall_due(name, late)
    for _, cron in ipairs(fake.schedule.crons()) do
      if cron.name == name then
        world.advance_to(cron.next + bridge.time.seconds(late or 0))
        if cron.always or not assert(bridge.system.status()).paused then
          world.post("due", { name = name, cron = true, at = cron.next, late = late ~= nil })
        end
        return world.settle()
      end
    end
    error("no schedule is named " .. name, 2)
  end
end
