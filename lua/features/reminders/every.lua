-- The prompts that /every repeats: where each runs, running it, and stopping one that keeps failing.

local build = require("features.builds.build")
local computers = require("features.computers.computers")
local conversation = require("conversation")
local engines = require("features.agent.engines")
local format = require("format")
local latest = require("features.projects.latest")
local outage = require("features.agent.outage")
local projects = require("features.projects.projects")
local repeats = require("features.reminders.repeats")

local every = {}

local MAX_FAILURES, MAX_REASON = 3, 300
--- A run that ends with one of these was ended on purpose, which is neither a success nor a failure.
local ENDED = { stopped = true, paused = true, stale = true }

--- Finds the project that a text starts with, as in `@shop question` or `build shop: task`. The rest is its prompt.
---@param reminder bridge.Reminder
---@return boolean named
---@return bridge.ProjectMatch? match
---@return string? problem
---@return string? code
function every.find_project(reminder)
  local text = reminder.text
  local name, task = text:match("^[Bb]uild +([^:\n ][^:\n]*):(.*)")
  reminder.prompt, reminder.days = text, ""
  if name and not task:find("^//") then
    reminder.prompt, reminder.build = bridge.text.trim(task), true
    return true, bridge.project.resolve(bridge.text.trim(name))
  elseif text:find("^@%S") then
    local split, problem, code = bridge.project.split(text:sub(2))
    reminder.prompt = split and split.rest or text
    return true, split and split.match, problem, code
  end
  return false
end

--- Gives a prompt its project, which its text then names in full.
---@param reminder bridge.Reminder
---@param project bridge.Project?
function every.place(reminder, project)
  if project then
    local form = reminder.build and "build %s: %s" or "@%s %s"
    reminder.project, reminder.text = project, form:format(project.name, reminder.prompt)
  end
end

--- Makes a prompt of the text that `bridge remind --run` proposes.
---@param reminder bridge.Reminder
---@param place bridge.Place
---@return "owner_only"|"no_project"|nil problem
function every.prepare(reminder, place)
  if not reminder.owner then
    return "owner_only"
  end
  local named, match = every.find_project(reminder)
  if named and not (match and match.exact) then
    return "no_project"
  end
  every.place(reminder, match and match.project or projects.bound(place))
end

---@param id string
---@return boolean
local function is_on(id)
  local timer = assert(bridge.schedule.timers({ id = id })).timers[1]
  return timer ~= nil and not timer.paused
end

---@param reminder bridge.Reminder
---@return string
local function brief(reminder)
  return bridge.text.truncate(bridge.text.squeeze(reminder.text), 60)
end

--- Counts failures in a row, each once also if it is handled twice, and pauses the repeat at the third.
---@param due bridge.Due
---@param failed boolean
local function count(due, failed)
  local reminder = due.data
  local state = bridge.store.update("every_failures:" .. reminder.id, function(old)
    old = old or { n = 0 }
    return failed and (old.at == due.at and old or { n = old.n % MAX_FAILURES + 1, at = due.at }) or nil
  end)
  if state and state.n == MAX_FAILURES and bridge.schedule.pause(reminder.id, true) then
    bridge.send({
      text = bridge.word("every_stopped", { text = brief(reminder), n = MAX_FAILURES }),
      buttons = { repeats.buttons(reminder, true) },
      origin = { kind = "reminder", reminder = reminder, rung = true, unprompted = false },
    })
  end
end

---@param due bridge.Due
---@param why string
local function fail(due, why)
  bridge.send({ text = bridge.word("every_failed", { text = brief(due.data), why = why }), silent = true })
  count(due, true)
end

--- Models often put a short reason on the line above the word for silence.
---@param text string
---@return boolean
local function says_nothing(text)
  local bare = #text <= MAX_REASON and text:gsub("[%s%p]+$", ""):gsub("^.*\n", ""):gsub("^[%s%p]+", "")
  return bridge.text.trim(text) == "" or bare == bridge.prompt("every_nothing")
end

---@return string
local function note()
  return bridge.prompt("every", { nothing = bridge.prompt("every_nothing") })
end

--- Finds the run of a repeat that is going or waiting, unless that is a build's.
---@param due bridge.Due
---@return bridge.RunInfo?
local function open_run(due)
  for _, run in ipairs(assert(bridge.system.status()).runs) do
    if run.lane == "every:" .. due.id then
      return run
    end
  end
end

--- Has a build wait if its computer is offline.
---@param waiting { due: bridge.Due, since: number }
---@return string? state As from bridge.computers.await.
local function await(waiting)
  local due, dir = waiting.due, waiting.due.data.project.path
  local state = bridge.computers.await(dir, { every = waiting }, "every:" .. due.id)
  local run = state == "offline" and open_run(due)
  if run then
    local text = bridge.word("every_waits", { text = brief(due.data), name = computers.of(dir) })
    computers.tell_waiting({ id = run.event }, dir, text)
  end
  return state
end

---@param due bridge.Due
---@param msg bridge.Message
local function ask(due, msg)
  local reminder, lane = due.data, "every:" .. due.id
  local thread = reminder.project and projects.thread(msg, reminder.project) or latest.home(msg)
  local engine = engines.choice(engines.of(thread.key, thread.project))
  local run, problem, code, failed = bridge.agent.run({
    prompt = conversation.prompt(msg, reminder.prompt, note()),
    profile = reminder.project and "project",
    dir = reminder.project and reminder.project.path,
    engine = engine,
    model = conversation.model(thread, engine),
    lane = lane,
    background = true,
    quiet = true,
  })
  if run then
    count(due, false)
    if not says_nothing(run.text) then
      local text = bridge.word("every_answer", { text = brief(reminder), answer = run.text })
      conversation.deliver(text, { origin = { kind = "conversation", thread = thread } })
    end
  elseif not ENDED[code] and is_on(reminder.id) then
    -- The words for a failed message say that it is kept, and those for a build do not.
    local word = bridge.words["build_end_" .. code] and "build_end_" .. code or "build_end_failed"
    fail(due, failed and bridge.word(word, { detail = bridge.text.tail(failed.detail or "", 1000) }) or problem or "")
  end
end

---@param due bridge.Due
---@param msg bridge.Message
local function start_build(due, msg)
  for _, open in ipairs(assert(bridge.build.list())) do
    if (bridge.store.get("every_build:" .. open.id) or {}).id == due.id then
      return outage.recall()
    end
  end
  if computers.is_offline(computers.of(due.data.project.path)) and await({ due = due, since = bridge.time.now() }) then
    return
  end
  local b = build.start(msg, { act = "build", words = due.data.prompt, project = due.data.project, repeats = note() })
  if b then
    bridge.store.set("every_build:" .. b.id, due)
  end
end

--- Runs a prompt that has fallen due, unless its last run is still going or waiting.
---@param due bridge.Due
---@param place bridge.Place
function every.run(due, place)
  if bridge.settings.strict then
    return fail(due, bridge.word("every_strict"))
  elseif open_run(due) then
    return outage.recall() -- or a run that is held would end the repeat in silence
  end
  -- It stands for the owner's message. Only a refusal replies to it.
  local msg = {
    chat = place.chat, thread = place.thread, owner = true, time = bridge.time.now(),
    kind = "text", text = due.data.prompt, typed = due.data.prompt, urls = {}, attachments = {},
    reply = function(_, what)
      fail(due, type(what) == "table" and what.text or what)
    end,
  }
  local run = due.data.build and start_build or ask
  run(due, msg --[[@as bridge.Message]])
end

--- Goes on with a build that has waited for its computer, after a button if that was long.
---@param turn bridge.TurnEvent
---@param place bridge.Place
bridge.on("turn", function(turn, place)
  local waiting = type(turn.data) == "table" and turn.data.every
  local state = waiting and await(waiting)
  if not waiting or state == "offline" then
    return
  end
  local due, age = waiting.due, bridge.time.now() - waiting.since
  computers.end_waiting(turn, due.data.project.path)
  if state or not is_on(due.id) then
    return
  elseif age <= bridge.time.seconds(bridge.settings.build_confirm_after) then
    return every.run(due, place)
  end
  local values = { project = due.data.project.name, task = brief(due.data), age = format.duration(age) }
  local button = { text = bridge.word("button_build", values), action = "every_now", data = due, owner = true }
  bridge.send({ text = bridge.word("build_confirm_old", values), buttons = { { button } }, silent = true })
end)

--- The `start` filter, for a run whose repeat was cancelled or paused while it waited.
---@param options bridge.RunOptions
---@return string? refusal
function every.still_wanted(options)
  local due = options.build and bridge.store.get("every_build:" .. options.build)
  local id = due and due.id or (options.lane or ""):match("^every:(.+)")
  return id and not is_on(id) and bridge.word("reminder_gone") or nil
end

--- The `build_report` filter. It counts how a repeated build ended, and drops the report of one with nothing to show.
---@param b bridge.Build
---@return true? silent
function every.built(b)
  local key, run, work = "every_build:" .. b.id, b.run --[[@as bridge.Run]], b.work
  local due = bridge.store.get(key)
  if not due then
    return nil
  end
  local unwanted = not run.started and not is_on(due.id)
  bridge.finally(function()
    if not ENDED[run.code] and not unwanted then
      count(due, run.code ~= nil)
    end
    bridge.store.set(key, nil)
  end)
  return unwanted or not run.code and says_nothing(run.text) and work and work.removed and not work.ignored or nil
end

return every
