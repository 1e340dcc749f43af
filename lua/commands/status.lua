local agent = require("features.agent.agent")
local conversation = require("conversation")
local format = require("format")
local palette = require("features.status.palette")
local projects = require("features.projects.projects")

--- More would crowd out what the `status` filters add.
local RUNS_SHOWN = 3

---@param status bridge.Status
---@param add fun(word: string, values: table?)
local function add_runs(status, add)
  local running, waiting = 0, 0
  for _, run in ipairs(status.runs) do
    if not run.started and not run.build then -- each build has a line of its own
      waiting = waiting + 1
    elseif not run.build then
      running = running + 1
      if running <= RUNS_SHOWN then
        local word = run.listens and "status_background" or "status_running"
        add(word, { route = run.route, time = format.duration(bridge.time.now() - run.started) })
      end
    end
  end
  if running > RUNS_SHOWN then
    add("status_running_more", { n = running - RUNS_SHOWN })
  end
  if #status.runs == 0 then
    add("status_idle")
  elseif waiting > 0 then
    add("status_waiting", { n = waiting })
  end
end

bridge.command({
  name = "status",
  run = function(msg)
    local status, lines = assert(bridge.system.status()), {}
    ---@param word string
    ---@param values table?
    local function add(word, values)
      lines[#lines + 1] = bridge.word(word, values)
    end
    add("status_up", { uptime = format.duration(bridge.time.now() - status.started) })
    if status.paused then
      add("status_paused")
    end
    if status.polling.error then
      add("status_polling", { state = status.polling.state, time = format.time(status.polling.since) })
    end
    if status.send_error or status.parked then
      add("status_unsent", { n = status.unsent })
    end
    if status.script_error then
      add("status_scripts", { error = bridge.text.truncate(status.script_error, 120) })
    end
    add_runs(status, add)
    local limits = agent.limits()
    local current = bridge.agent.conversation((projects.swiped(msg) or conversation.at(msg)).key, limits)
    if current and current.turns > 0 then
      add("status_conversation", { turns = current.turns, limit = limits.turns, model = current.model })
      if current.context then
        add("status_context", { percent = current.context })
      end
      lines[#lines + 1] = current.planning and bridge.word("plan_open") or nil
    end
    bridge.apply("status", { msg = msg, lines = lines })
    if status.no_sandbox and msg.owner then
      add("status_sandbox_" .. status.no_sandbox)
    end
    msg:reply(palette.fit(lines))
  end,
})
