-- A scripted agent, with the lanes, conversations, /stop and PAUSE of the real one.

--- What the agent does in one turn. Any field of bridge.Run may be given too, such as `text` or `code`.
---@class bridge.testing.Turn
---@field takes? string|number How long it runs on the test's clock.
---@field events? bridge.AgentEvent[] What it reports first.
---@field requests? bridge.AgentRequest[] What it then asks of the owner, one after another.
---@field during? fun(run: bridge.testing.Run) Called next, to stand for what the agent does with its tools.

--- A turn that a script asked for.
---@class bridge.testing.Run: bridge.agent.TurnOptions
---@field info bridge.RunInfo
---@field decisions bridge.AgentDecision[] The answers to its requests.
---@field ending? string Why it was ended early.
---@field result? bridge.Run

---@class bridge.testing.Bot
---@field agent bridge.testing.Agent

---@param run bridge.testing.Run
---@param event table
local function tell(run, event)
  if run.on_event then
    run.on_event(event)
  end
end

---@param run bridge.testing.Run
---@param turn bridge.testing.Turn
---@param world bridge.testing.World
---@return table result
local function play(run, turn, world)
  local function ended()
    return run.ending
  end
  run.info.started = world.now
  tell(run, { kind = "started" })
  for _, event in ipairs(turn.events or {}) do
    tell(run, event)
  end
  world.job.withdrawn = ended
  for i, request in ipairs(turn.requests or {}) do
    request = world.merge({ kind = "tool", tool = "Bash", subject = "" }, request)
    run.decisions[i] = not run.ending and run.on_request and run.on_request(request) or {}
  end
  world.job.withdrawn = nil
  if turn.during then
    turn.during(run)
  end
  local finish = world.now + bridge.time.seconds(turn.takes or 0)
  while world.now < finish and not world.wait(ended, math.min(1, finish - world.now)) do
    tell(run, { kind = "tick" })
    run.ending = run.ending or run.timeout and world.now - run.info.started >= run.timeout and "timeout" or nil
  end
  local result = { text = "", session = "session", model = run.model or "default", started = true }
  result.seconds = world.now - run.info.started
  world.merge(result, run.ending and { code = run.ending } or turn)
  result.takes, result.events, result.requests, result.during = nil, nil, nil, nil
  return result
end

---@param fake table
---@param world bridge.testing.World
---@return fun(run: bridge.testing.Run) remember
local function conversations(fake, world)
  local all = {}

  function fake.agent.conversation(name, limits)
    local c, max = all[name], world.merge({ idle = math.huge, age = math.huge, turns = math.huge }, limits)
    return c and world.now - c.last < max.idle and world.now - c.began < max.age and c.turns < max.turns and c or nil
  end

  function fake.agent.reset(name)
    all[name] = nil
  end

  return function(run)
    if run.conversation and not run.result.code then
      local c = fake.agent.conversation(run.conversation, run.resume) or { began = world.now, turns = 0 }
      c.session, c.model, c.dir, c.last, c.turns = run.result.session, run.result.model, run.dir, world.now, c.turns + 1
      all[run.conversation] = c
    end
  end
end

---@param fake table
---@param active bridge.testing.Run[]
---@param world bridge.testing.World
local function stopping(fake, active, world)
  ---@param code string
  ---@param applies fun(info: bridge.RunInfo): any
  ---@return integer
  local function finish(code, applies)
    local count = 0
    for _, run in ipairs(active) do
      if not run.ending and applies(run.info) then
        run.ending, count = code, count + 1
      end
    end
    return count
  end

  function fake.agent.stop(everywhere)
    return finish("stopped", function(info)
      return everywhere and world.job.owner or info.chat == world.job.chat and info.thread == world.job.thread
    end)
  end

  function fake.agent.pause()
    world.paused = true
    local count = finish("paused", function(info)
      return info.started
    end)
    for _, pausing in ipairs(world.pausing) do
      count = count + pausing()
    end
    return count
  end

  function fake.agent.resume()
    if not world.job.owner then
      return nil, "only the owner may resume", "owner_only"
    end
    world.paused = false
  end

  -- The host acts on these two before any script does.
  table.insert(world.arriving, function(job)
    local msg = job.name == "message" and not job.data.edited and job.data or {}
    local origin = msg.swiped and msg.swiped.origin
    if msg.command == "pause" or msg.kind == "text" and #msg.typed < 64 and msg.typed:lower():find("^pause[.!]*$") then
      msg.stopped = fake.agent.pause()
    elseif msg.command == "stop" and not (type(origin) == "table" and origin.stops) then
      msg.stopped = fake.agent.stop()
    end
  end)
end

---@param run bridge.testing.Run
---@param active bridge.testing.Run[]
---@param world bridge.testing.World
---@return boolean waited
local function wait_for_lane(run, active, world)
  local function is_free()
    for _, other in ipairs(active) do
      if other.info.lane == run.info.lane then
        return run.ending or other == run and not world.paused
      end
    end
  end
  if is_free() then
    return false
  end
  tell(run, { kind = world.paused and "paused" or "queued" })
  world.wait(is_free)
  return true
end

---@param fake table
---@param bot bridge.testing.Bot
---@param world bridge.testing.World
return function(fake, bot, world)
  ---@class bridge.testing.Agent
  ---@field runs bridge.testing.Run[] Every turn that was asked for, oldest first.
  ---@field active bridge.testing.Run[] Those that are going or waiting.
  local agent = { runs = {}, active = {} }
  local turns, remember = {}, conversations(fake, world)
  bot.agent = agent
  stopping(fake, agent.active, world)

  --- Scripts the next turn that has no script yet. A turn without one answers "The agent's answer." at once.
  ---@param turn string|bridge.testing.Turn
  function agent.answer(turn)
    turns[#turns + 1] = type(turn) == "table" and turn or { text = turn }
  end

  function fake.agent.turn(run)
    local job = world.job
    run.decisions, run.info = {}, {
      chat = job.chat, thread = job.thread, event = job.id, route = job.route or job.name, queued = world.now,
      lane = run.lane or run.conversation or "script", profile = run.profile or "chat", background = run.background,
    }
    table.insert(agent.runs, run)
    table.insert(agent.active, run)
    local waited = wait_for_lane(run, agent.active, world)
    local refusal = not run.ending and run.on_start and run.on_start()
    run.result = run.ending and { code = run.ending } or refusal and { code = "refused", detail = refusal }
      or play(run, table.remove(turns, 1) or { text = "The agent's answer." }, world)
    run.result.waited = run.result.waited or waited
    for i, other in ipairs(agent.active) do
      if other == run then
        table.remove(agent.active, i)
      end
    end
    agent.runs[#agent.runs] = not refusal and agent.runs[#agent.runs] or nil
    remember(run)
    if run.result.started and job.name ~= "run_finished" then
      world.post("run_finished", world.merge({ result = run.result }, run.info), job)
    end
    return run.result
  end
end
