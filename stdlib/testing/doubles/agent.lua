-- A scripted agent.

local harness = require("stdlib.testing.harness")

--- What the agent does in one turn. Any field of bridge.Run may be given too, such as `text` or `code`.
---@class bridge.testing.Turn
---@field takes? string|number How long it runs on the test's clock.
---@field events? bridge.AgentEvent[] What it reports first.
---@field requests? bridge.AgentRequest[] What it then asks of the owner, one after another.
---@field edits? string[] The files that it changes, if its profile is work.
---@field during? fun(run: bridge.testing.Run) Called next, to stand for what its tools do.

--- A turn that a script asked for.
---@class bridge.testing.Run: bridge.agent.TurnOptions
---@field job bridge.testing.Job
---@field decisions? bridge.AgentDecision[] The answers to its requests, once it has begun.
---@field edits? string[]
---@field scripted? bridge.testing.Turn
---@field result? bridge.Run

---@class bridge.testing.Bot
---@field agent bridge.testing.Agent

---@class bridge.testing.World
---@field request fun(request: table): table # Completes a request. By default it is for a shell command.

--- A run that ends with one of these waits, and has another turn.
local HELD = { usage_limit = true, login = true }

local ACTIONS = {
  Bash = "shell", Read = "read", Edit = "edit", Write = "edit", WebFetch = "fetch", WebSearch = "fetch",
}

---@param run bridge.testing.Run
---@param turn bridge.testing.Turn
---@param world bridge.testing.World
---@return table result
local function play(run, turn, world)
  for _, event in ipairs(turn.events or {}) do
    harness.tell(event)
  end
  for i, request in ipairs(turn.requests or {}) do
    run.decisions[i] = harness.request(world.request(request))
  end
  if turn.during then
    world.job = run.job
    turn.during(run)
  end
  local finish = world.now + bridge.time.seconds(turn.takes or 0)
  local ended = harness.rest(0)
  while world.now < finish and not ended do
    ended = select(2, world.wait(nil, math.min(1, finish - world.now)))
    if not ended then
      harness.tell({ kind = "tick" })
    end
  end
  run.scripted = not ended and world.merge({}, turn) or { code = "stopped" }
  run.edits, run.scripted.edits = turn.edits, nil
  run.scripted.takes, run.scripted.events, run.scripted.requests, run.scripted.during = nil, nil, nil, nil
  return run.scripted
end

---@type bridge.testing.Double
return function(fake, bot, world)
  ---@class bridge.testing.Agent
  ---@field runs bridge.testing.Run[] Every turn that has begun, oldest first.
  ---@field models? bridge.Model[] What the agent offers. Until this is set, it cannot list them.
  ---@field commands table<string, bridge.AgentCommand[]> The agent's own: under `owner`, or a project's path.
  local agent, turns, asked = { runs = {}, commands = {} }, {}, {}
  bot.agent = agent

  function fake.world.commands(dir)
    return agent.commands[dir] or {}
  end

  function fake.agent.models()
    if not agent.models then
      return nil, "the agent listed no models", "failed"
    end
    return agent.models
  end

  --- Scripts the next turn that has no script yet. A turn without one answers "The agent's answer." at once.
  ---@param turn string|bridge.testing.Turn
  function agent.answer(turn)
    turns[#turns + 1] = type(turn) == "table" and turn or { text = turn }
  end

  function world.request(request)
    request = world.merge({ kind = "tool", tool = "Bash", subject = "" }, request)
    request.action = request.action or request.kind == "tool" and (ACTIONS[request.tool] or "tool") or nil
    return request
  end

  function world.watch.agent.turn(run)
    run.job = world.job
    table.insert(asked, run)
    return function(result)
      local scripted = run.scripted or {}
      run.result = world.merge(result, { reset = scripted.reset, waited = scripted.waited, seconds = scripted.seconds })
      run.result.changes = world.changes(run)
      return run.result
    end
  end

  --- The host calls this for the engine.
  function fake.world.turn(prompt)
    for _, run in ipairs(asked) do
      local again = run.scripted and HELD[run.scripted.code] and (prompt == run.prompt or prompt == run.cut_off)
      if (prompt:sub(1, #run.prompt) == run.prompt and not run.decisions or again) and not run.result then
        run.decisions, run.scripted, agent.runs[#agent.runs + 1] = {}, nil, run
        return play(run, table.remove(turns, 1) or { text = "The agent's answer." }, world)
      end
    end
  end
end
