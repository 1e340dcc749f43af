-- Runs the agent with the owner's settings, and words what comes of it.

local briefing = require("features.agent.briefing")
local changes = require("features.projects.changes")
local message = require("stdlib.message")
local engines = require("features.agent.engines")
local outage = require("features.agent.outage")
local progress = require("features.agent.progress")
local tables = require("stdlib.tables")

local agent = {}

---@class bridge.RunOptions
---@field prompt string The instruction. Keep other people's words out of it: the agent gets those from `bridge poll`.
---@field profile? "chat"|"project"|"work"|"capture" What the agent may do. By default chat.
---@field system? string By default the prompt named like the profile.
---@field conversation? string A name under which turns resume each other. Without it the run starts fresh.
---@field reopen? string An earlier session of that conversation to go on with.
---@field title? string Lists the conversation in /history, under the first title that it gets.
---@field about? bridge.Thread With a title, the conversation that /history reopens.
---@field dir? string The working folder. By default the workspace.
---@field engine? string|bridge.EngineChoice Which agent runs. By default its conversation's, or the setting `engine`.
---@field model? string By default the setting `model`.
---@field effort? string How hard the model thinks. By default the agent's own.
---@field plan? boolean Change nothing until the owner has approved a plan.
---@field lane? string Runs in one lane keep order and never overlap.
---@field background? boolean Let conversations go first.
---@field build? integer For the `start` filters, the build that has waited.
---@field chosen? { model: string?, effort: string? } What /model and /effort had chosen when it was asked for.
---@field timeout? string|number By default the setting `run_timeout`.
---@field msg? bridge.Message The message that it is for, which gets a reaction if it has to wait.
---@field filed? bridge.Filed[] Earlier messages that `bridge poll` shows too.
---@field quiet? boolean Show no typing, progress or holding line.
---@field steers? boolean For `agent.start`: the prompt may join the run ahead of it, if the setting `steer` is on.
---@field trails? boolean For `agent.start`: answer before background work has ended, and again when it has.
---@field listen? boolean Set while background work is followed.
---@field invoke? bridge.AgentInvocation One of the owner's or the project's own commands, which the prompt goes with.
---@field servers? boolean Take no turn, but log in to the MCP servers and list them.
---@field command? boolean The prompt is one of the agent's commands, such as /compact.

--- When a conversation is too old to resume.
---@return bridge.ResumeLimits
function agent.limits()
  local settings = bridge.settings
  return { idle = settings.resume_idle, age = settings.resume_age, turns = settings.resume_turns }
end

--- Words why a run failed.
---@param run bridge.Run
---@return string
local function failure(run)
  local word = "run_" .. run.code
  if run.code == "usage_limit" then
    return outage.cause(run)
  elseif run.code == "stopped" and run.started then
    word = "stopped"
  end
  local detail = bridge.text.tail(run.detail or "", 1500)
  if run.code == "not_installed" and not engines.about(run.engine).install then
    word = "run_failed"
  end
  return engines.word(bridge.words[word] and word or "run_failed", run.engine, { detail = detail })
end

--- Ends a prompt with the rule about data.
---@param text string
---@return string
function agent.sealed(text)
  return text .. "\n" .. bridge.prompt("data_rule")
end

--- Takes the turn, waiting for it if need be.
---@param options bridge.RunOptions
---@param told? boolean Its message has been told already that it waits.
---@return bridge.Run? run
---@return string? message
---@return string? code
---@return bridge.Run? failed
local function take_turn(options, told)
  local settings, msg = bridge.settings, options.msg
  local shown = not options.quiet and progress.new(msg, told, options.dir) or {}
  local profile = options.profile or "chat"
  local turn = tables.merge(briefing.options(profile), {
    model = settings.model or nil,
    denial = bridge.prompt(options.profile == "capture" and "refused_capture" or "refused"),
    timeout = settings.run_timeout,
    warm = settings.keep_warm,
    resume = agent.limits(),
    ask = true,
    go_on = agent.sealed(bridge.prompt("go_on")),
    hand_over = bridge.prompt("hand_over"),
    on_event = shown.on_event,
    on_start = function()
      return not options.listen and bridge.apply("start", options) or nil
    end,
    on_waited = options.chosen and function()
      return engines.chosen_since(options)
    end,
  })
  engines.settle(tables.merge(turn, options))
  engines.fit_model(turn)
  turn.chosen = nil
  turn.msg, turn.quiet, turn.orders, turn.steers = nil, nil, nil, options.steers and settings.steer
  turn.prompt = options.command and options.prompt or agent.sealed(options.prompt)
  turn.system = agent.sealed((options.system or briefing.system(profile, options.dir)) .. "\n")

  local run = assert(bridge.agent.turn(turn))
  if options.conversation and not options.listen then
    engines.took_turn(options.conversation, turn.engine, run)
  end
  if shown.finish then
    shown.finish(run.code ~= nil and run.code ~= "stopped" and run.code ~= "steered")
  end
  if run.changes and options.about and (run.code or options.listen and bridge.text.trim(run.text) == "") then
    changes.tell(run, options.about)
  end
  if run.code == "refused" then
    return nil, run.detail, run.code
  elseif run.code then
    return nil, failure(run), run.code, run
  end
  return run
end

--- A run that waits for its turn with no handler. It is stored, so it holds only plain data.
---@class bridge.QueuedRun
---@field options bridge.RunOptions
---@field finish string The name in `agent.finish` of what to do with its result.
---@field data any

--- What can be done with the result of `agent.start`, by name.
---@type table<string, fun(msg: bridge.Message, data: any, run: bridge.Run?, problem: string?, failed: bridge.Run?)>
agent.finish = {}

--- What brings the options of a run that has waited in line up to date.
---@type fun(options: bridge.RunOptions)[]
agent.refresh = {}

--- The run that this handler has left in line.
---@type bridge.QueuedRun?
local left

--- How many answers the background work of one message may lead to.
local LATE_ANSWERS = 50

--- Follows the background work that a turn has left, and finishes each answer that it leads to.
---@param queued bridge.QueuedRun
local function trail(queued)
  local options = tables.merge(tables.merge({}, queued.options), { listen = true, quiet = true, steers = false })
  for _ = 1, LATE_ANSWERS do
    local run, problem, code = take_turn(options)
    if run and bridge.text.trim(run.text) ~= "" then
      agent.finish[queued.finish](options.msg, queued.data, tables.merge(run, { waited = true }))
    elseif code and code ~= "taken" and code ~= "stopped" and code ~= "paused" then
      local word = bridge.words["background_" .. code] and "background_" .. code or "background_failed"
      options.msg:reply({ text = bridge.word(word, { problem = problem }), reply_to = options.msg.message_id })
    end
    if not (run and run.pending) then
      return
    end
  end
end

---@param queued bridge.QueuedRun
---@param told? boolean
local function complete(queued, told)
  local run, problem, code, failed = take_turn(queued.options, told)
  if code == "steered" then
    return queued.options.msg:react(bridge.word("react_done"))
  end
  agent.finish[queued.finish](queued.options.msg, queued.data, run, problem, failed)
  if run and run.pending and queued.options.trails then
    trail(queued)
  end
end

--- Runs the `run` filters. A run that the handler has left in line goes first, so that its runs keep their order.
---@param options bridge.RunOptions
---@return string? refusal
local function admit(options)
  local earlier = left
  left = nil
  if earlier then
    complete(earlier, true)
  end
  engines.settle(options)
  local refusal = bridge.apply("run", options)
  engines.settle(options)
  if refusal then
    bridge.inbox.refused()
  end
  return refusal
end

---@param queued bridge.QueuedRun
---@param told? boolean
local function advance(queued, told)
  local o = queued.options
  local lane = {
    engine = o.engine, prompt = o.prompt, profile = o.profile, conversation = o.conversation, lane = o.lane,
    background = o.background,
    steers = o.steers and bridge.settings.steer, filed = o.filed, dir = o.dir, reopen = o.reopen,
    borrow = o.borrow,
  }
  -- A filter may have added a function, which cannot be stored. The handler then does the waiting.
  local reason = pcall(bridge.json.encode, queued) and bridge.agent.queue(lane, queued)
  if not reason then
    return complete(queued, told)
  elseif not told and not o.quiet then
    progress.waiting(o.msg, reason, o.dir)
  end
  left, o.msg.kept = queued, true
end

--- Runs the agent for `options.msg`, and gives the result to `agent.finish[finish]`. If the run has to wait, this
--- returns at once, and the rest is done when its turn comes: a waiting message then costs no Lua state.
---@param options bridge.RunOptions
---@param finish string
---@param data any Plain data for that function.
function agent.start(options, finish, data)
  local refusal = admit(options)
  if refusal then
    return agent.finish[finish](options.msg, data, nil, refusal)
  end
  advance({ options = options, finish = finish, data = data })
end

-- Goes on with a run that `agent.start` has left in line. No route does this, since any of those may be replaced.
---@param turn bridge.TurnEvent
bridge.on("turn", function(turn)
  if type(turn.data) == "table" and turn.data.finish then
    message.wrap(turn.data.options.msg)
    for _, refresh in ipairs(agent.refresh) do
      refresh(turn.data.options)
    end
    advance(turn.data, true)
  end
end)

--- Runs the agent as a conversation does: with the settings and prompts, typing, progress and approval buttons.
---@param options bridge.RunOptions
---@return bridge.Run? run Nil unless it succeeded.
---@return string? message What went wrong, worded for the chat.
---@return string? code What went wrong, as in bridge.Run.
---@return bridge.Run? failed What there is of a run that failed.
function bridge.agent.run(options)
  if type(options) ~= "table" or type(options.prompt) ~= "string" then
    error("bridge.agent.run: expected a table with a prompt", 2)
  end
  local refusal = admit(options)
  if refusal then
    return nil, refusal, "refused"
  end
  return take_turn(options)
end

return agent
