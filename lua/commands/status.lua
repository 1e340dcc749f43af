--- More would crowd out what the `status` filters add.
local RUNS_SHOWN = 3

---@param status bridge.Status
---@param add fun(word: string, values: table?)
local function add_runs(status, add)
  local running = 0
  for _, run in ipairs(status.runs) do
    running = running + (run.started and 1 or 0)
    if run.started and running <= RUNS_SHOWN then
      add("status_running", { route = run.route, time = require("format").duration(bridge.time.now() - run.started) })
    end
  end
  if running > RUNS_SHOWN then
    add("status_running_more", { n = running - RUNS_SHOWN })
  end
  local waiting = #status.runs - running
  if #status.runs == 0 then
    add("status_idle")
  elseif waiting > 0 then
    add("status_waiting", { n = waiting })
  end
end

bridge.command({
  name = "status",
  run = function(msg)
    local format, status, lines = require("format"), assert(bridge.system.status()), {}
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
    local limits = require("agent").limits()
    local current = bridge.agent.conversation(require("conversation").at(msg).key, limits)
    if current and current.turns > 0 then
      add("status_conversation", { turns = current.turns, limit = limits.turns, model = current.model })
    end
    bridge.apply("status", { msg = msg, lines = lines })
    msg:reply(require("palette").fit(lines))
  end,
})
