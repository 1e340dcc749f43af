-- Starts, lists and stops builds.

local agent = require("features.agent.agent")
local briefing = require("features.agent.briefing")
local capture = require("features.capture.capture")
local conversation = require("conversation")
local engines = require("features.agent.engines")
local format = require("format")
local message = require("stdlib.message")
local offline = require("features.builds.offline")
local progress = require("features.agent.progress")
local projects = require("features.projects.projects")
local recipe = require("features.builds.recipe")
local tables = require("stdlib.tables")

local build = {}

--- How many finished builds a retry looks through: as many as bridge.build.list gives.
local REMEMBERED = 100
local BRANCHES_LISTED = 5

---@param task string
---@return string
local function brief(task)
  return bridge.text.truncate(bridge.text.squeeze(task), 72)
end

--- What a swipe-reply to any of a build's messages comes back with.
---@param b bridge.Build
---@return table
function build.origin(b)
  local worktree = b.worktree
  return {
    kind = "build", stops = true, id = b.id, cause = b.event,
    project = b.project, dir = worktree.repo, branch = worktree.branch,
  }
end

--- Words something about a build.
---@param word string
---@param b bridge.Build
---@param values? table
---@return string
function build.word(word, b, values)
  local own = { id = b.id, project = b.project, branch = b.worktree.branch, task = brief(b.task) }
  return bridge.word(word, tables.merge(own, values))
end

--- Words why git or the bridge refused.
---@param code string?
---@param problem string?
---@param project string
---@param dir? string Where the repository was, if this is about an earlier build.
---@return string
function build.refusal(code, problem, project, dir)
  if code == "no_repository" and dir then
    return bridge.word("build_moved", { project = project, dir = dir })
  end
  local word = bridge.words["build_" .. tostring(code)] and "build_" .. code or "build_refused"
  return bridge.word(word, { project = project, error = bridge.text.truncate(problem or "", 1000) })
end

---@param b bridge.Build
---@param label string The name of the button's word.
---@return bridge.Button
local function stop_button(b, label)
  return { text = bridge.word(label, b), action = "build_stop", data = b.id, keep = true, style = "danger" }
end

--- Finds the build that has answered a retried message already. A message can have several Retry buttons: on the
--- notice that a script failed, and on the report of each build that broke off.
---@param msg bridge.Message
---@param use bridge.ProjectUse
---@return bridge.Build?
local function already_built(msg, use)
  for _, b in ipairs(msg.again and assert(bridge.build.list(REMEMBERED)) or {}) do
    local code = b.run and b.run.code
    local broke_off = code and code ~= "stopped" and code ~= "replaced" and code ~= "steered"
    if b.event == msg.id and b.project == use.project.name and b.task == use.words and not broke_off then
      return b
    end
  end
end

---@param branch string
---@return boolean
local function is_running(branch)
  for _, b in ipairs(assert(bridge.build.list())) do
    if b.worktree.branch == branch and b.state == "running" then
      return true
    end
  end
  return false
end

--- Says that a build has begun, or what it waits for.
---@param msg bridge.Message
---@param b bridge.Build
---@param steers? boolean
local function announce(msg, b, steers)
  local word = b.state ~= "waiting" and "build_started"
    or assert(bridge.system.status()).paused and "build_waits_for_resume"
    or assert(bridge.agent.outages())[1] and "build_waits_for_outage"
    or steers and is_running(b.worktree.branch) and "build_steers" or "build_waits"
  local id = msg:reply({
    text = build.word(word, b) .. (word == "build_started" and "\n" .. bridge.word("build_how_to_steer") or ""),
    silent = word ~= "build_waits_for_resume",
    buttons = { { stop_button(b, "button_build_stop") } },
    origin = build.origin(b),
  })
  bridge.store.set("build:" .. b.id, id)
end

--- Makes the options of `bridge.build.start`.
---@param use bridge.ProjectUse
---@param run table What the `run` filters have left.
---@return bridge.build.StartOptions
local function options_for(use, run)
  local settings, project = bridge.settings, use.project --[[@as bridge.Project]]
  -- The agent's prompt shows its branch and the latest commits, so in strict mode they cannot quote the task.
  local title = not settings.strict and brief(use.words) or nil
  local recheck = use.recheck or use.only_check
  return tables.merge(tables.merge(briefing.options("build"), recipe.options(project)), {
    project = project.name,
    dir = not use.after and project.path or nil,
    from = use.from,
    after = use.after,
    replaces = use.replaces,
    task = use.words,
    data = use.data,
    title = title,
    prompt = use.only_check and "" or agent.sealed(run.prompt),
    system = agent.sealed(run.system .. "\n"),
    engine = run.engine,
    model = run.model,
    commit = bridge.prompt(title and "build_commit" or "build_commit_strict", { task = title, files = "{files}" }),
    denial = bridge.prompt("refused_build"),
    unanswered = bridge.prompt("denied_timeout"),
    timeout = run.timeout,
    effort = run.effort,
    plan = run.plan,
    recheck = recheck,
    steers = settings.steer and use.after ~= nil and not run.plan and not recheck,
    ask_timeout = settings.ask_timeout,
    max_wait = settings.build_confirm_after,
  })
end

--- Names a build's engine: that of the build before it, or what /engine chose, or the project's, or the conversation's.
---@param thread bridge.Thread
---@param use bridge.ProjectUse
---@return string?
local function engine_for(thread, use)
  for _, b in ipairs(use.after and assert(bridge.build.list(REMEMBERED)) or {}) do
    if b.id == use.after and b.run and b.run.engine then
      return b.run.engine
    end
  end
  local set = not bridge.store.get("engine:" .. thread.key) and bridge.settings.projects[use.project.name] or {}
  return set.engine or engines.of(thread.key, thread.project)
end

--- Fetches the branch that a build is to start from, unless that is a local one.
---@param use bridge.ProjectUse
---@return string? warning
local function fetch(use)
  if use.from and not use.replaces then
    bridge.chat.typing(true)
    local fetched, problem = bridge.land.fetch(use.project.path, use.from)
    bridge.chat.typing(false)
    local values = { from = use.from, error = bridge.text.truncate(problem or "", 500) }
    return not fetched and bridge.word("build_not_fetched", values) or nil
  end
end

--- Starts a build that needs no more confirming.
---@param msg bridge.Message
---@param use bridge.ProjectUse
function build.start(msg, use)
  local settings = bridge.settings
  if settings.strict and msg.forward and not use.replaces then
    -- A retry has only the forward for `bridge poll`, and the agent would take that for its task.
    return msg:reply(bridge.word("build_usage"))
  end
  local project = use.project --[[@as bridge.Project]]
  local earlier = already_built(msg, use)
  if earlier then
    local buttons = earlier.state ~= "finished" and { { stop_button(earlier, "button_build_stop") } } or nil
    return msg:reply({ text = build.line(earlier), buttons = buttons, origin = build.origin(earlier) })
  elseif offline.hold(msg, use) then
    return
  end
  local context = not use.after and projects.swiped(msg) and msg.swiped.event or nil
  local note = use.after and "build_continues" or context and "build_context"
  local thread = projects.swiped(msg) or conversation.at(msg)
  local engine = engines.choice(engine_for(thread, use))
  local run = {
    profile = "build",
    project = project.name,
    dir = project.path,
    prompt = conversation.prompt(msg, use.words, note and bridge.prompt(note) or use.repeats),
    system = briefing.system("build", project.path),
    engine = engine,
    model = settings.build_model or conversation.model(thread, engine),
    timeout = settings.build_timeout,
    plan = use.plan,
    msg = msg,
  }
  engines.fit_model(run)
  local refusal = bridge.apply("run", run) or bridge.apply("start", run)
  if refusal then
    bridge.inbox.refused()
    return conversation.report(msg, refusal)
  end
  local options, unfetched = tables.merge(options_for(use, run), { context = context }), fetch(use)
  local b, problem, code = bridge.build.start(options)
  if unfetched and (b or code == "no_start") then
    msg:reply({ text = unfetched, silent = true })
  end
  if use.replaces and code == "gone" then
    return capture.file(msg)
  elseif code == "offline" and offline.hold(msg, use) then
    return
  elseif not b then
    return msg:reply(build.refusal(code, problem, project.name, use.after and project.path))
  elseif use.repeats then
    return b
  elseif b.state == "finished" then -- an earlier try of this message started it
    return msg:reply({ text = build.line(b), origin = build.origin(b) })
  elseif not use.after then
    local again = { words = use.words, project = project, from = use.from, replaces = b.id, plan = run.plan }
    bridge.inbox.claim({ build = again })
  end
  announce(msg, b, options.steers)
end

--- Starts a build by a button, as if the owner had typed its words.
---@param press bridge.Press
---@param use bridge.ProjectUse
function build.pressed(press, use)
  build.start(message.wrap({
    id = press.id, chat = press.chat, thread = press.thread, message_id = press.message_id, owner = press.owner,
    time = bridge.time.now(), kind = "text", text = use.words, typed = use.words, urls = {},
    quote = { text = use.data },
  }), use)
end

projects.uses.build = build.start

--- Lets the `start` filters look again at a build that has waited, since the budget may be spent by now.
---@param due bridge.BuildDueEvent
function build.due(due)
  bridge.agent.decide(due.id, function()
    local b = due.build
    local run = { profile = "build", project = b.project, dir = b.worktree.repo, prompt = b.task, build = b.id }
    return { message = bridge.apply("start", run) }
  end)
end

--- Shows a running build's latest step in the message that announced it.
---@param b bridge.Build
function build.progress(b)
  local id = bridge.store.get("build:" .. b.id)
  if id and b.doing and bridge.settings.progress then
    local detail = bridge.text.replace(b.doing.detail or "", b.worktree.dir, ".")
    local own, values = "build_doing_" .. tostring(b.doing.tool), { tool = b.doing.tool, detail = brief(detail) }
    local step = bridge.word(bridge.words[own] and own or "progress_tool", values)
    local text = build.word("build_started", b) .. "\n" .. progress.todo(b.doing.todo) .. step
    bridge.chat.edit({ id = id, text = text, buttons = { { stop_button(b, "button_build_stop") } }, progress = true })
  end
end

--- Starts a build, after a button if there is any doubt that it is wanted.
---@param msg bridge.Message
---@param use bridge.ProjectUse
---@param exact boolean The project was named in full.
local function propose(msg, use, exact)
  local project, age = use.project --[[@as bridge.Project]], bridge.time.now() - msg.time
  local doubt = not exact and "inexact" or msg.spoken and "spoken"
    or age > bridge.time.seconds(bridge.settings.build_confirm_after) and "old"
  if not doubt then
    return build.start(msg, use)
  end
  local ok, problem, code = bridge.worktree.check(project.path)
  if not ok and code ~= "offline" then
    return projects.decline(msg, build.refusal(code, problem, project.name, use.after and project.path))
  end
  local values = { project = project.name, task = bridge.text.truncate(use.words, 1000), age = format.duration(age) }
  local button = projects.button(msg, bridge.word("button_build", values), use)
  projects.decline(msg, bridge.word("build_confirm_" .. doubt, values), { { button } })
end

--- Tells the project from the branch in `shop from fix-login`, `shop on fix-login` or `shop@fix-login`.
---@param text string
---@return string name
---@return string? from
function build.split(text)
  for _, pattern in ipairs({ "^(.-%S) +from +(%S+)$", "^(.-%S) +on +(%S+)$", "^(.-%S) *@(%S+)$" }) do
    local name, from = text:match(pattern)
    if name and not (bridge.project.resolve(text) or {}).exact then
      return name, from
    end
  end
  return text
end

--- Takes `build project: task`.
---@param msg bridge.Message
---@param name string
---@param task string
---@param from? string The branch to start from.
function build.request(msg, name, task, from)
  if not msg.owner then
    return projects.decline(msg, bridge.word("owner_only"))
  elseif task == "" then
    return projects.decline(msg, bridge.word("build_usage"))
  end
  local use = { act = "build", words = task, from = from, label = "button_build" }
  local match, problem, code = bridge.project.resolve(name)
  use.project = projects.settle(msg, use, match, problem, code)
  if match and use.project then
    propose(msg, use, match.exact)
  end
end

--- Takes a swipe-reply to one of a build's messages as more work for its branch.
---@param msg bridge.Message
---@param origin table
function build.continue(msg, origin)
  if not msg.owner then
    return projects.decline(msg, bridge.word("owner_only"))
  elseif bridge.text.trim(msg.typed) == "" then
    return projects.decline(msg, bridge.word("build_needs_words"))
  end
  local project = { name = origin.project, path = origin.dir }
  propose(msg, { act = "build", words = msg.typed, after = origin.id, project = project }, true)
end

--- Stops the open builds that fit.
---@param which { id: integer?, event: integer?, chat: integer?, thread: integer?, branch: string? } Empty for all.
---@return string? reply Nil if there were none.
function build.stop(which)
  local lines = {}
  for _, b in ipairs(assert(bridge.build.list())) do
    local fits = true
    for field, value in pairs(which) do
      fits = fits and (b[field] or b.worktree[field]) == value
    end
    lines[#lines + 1] = fits and bridge.build.stop(b.id) and build.word("build_stopping", b) or nil
  end
  return #lines > 0 and table.concat(lines, "\n") or nil
end

--- Words a build's state in one line.
---@param b bridge.Build
---@return string
function build.line(b)
  local code = b.state == "finished" and b.run and b.run.code
  local state = b.asking and "asking" or code == "steered" and code or code and "unfinished" or b.state
  state = state == "finished" and b.check and b.check.result == "failed" and "failed" or state
  state = b.fate or state == "finished" and b.work and b.work.problem and "uncommitted" or state
  state = state == "waiting" and b.after and is_running(b.worktree.branch) and "follows" or state
  local time = format.duration(bridge.time.now() - (b.finished or b.started or b.queued))
  return build.word("build_line_" .. state, b, { time = time })
end

--- Lists the open builds, and how the latest few branches stand, each under the task that began it.
---@return bridge.Build[]
local function listed()
  local all, first, standing, list = assert(bridge.build.list(REMEMBERED)), {}, {}, {}
  for _, b in ipairs(all) do
    local branch = b.worktree.branch
    first[branch] = first[branch] or b.task
    if b.state == "finished" and (not standing[branch] or b.work and not b.unchanged) then
      standing[branch], b.task = b, first[branch]
    end
  end
  local room = BRANCHES_LISTED
  for i = #all, 1, -1 do
    local stands = standing[all[i].worktree.branch] == all[i]
    room = stands and room - 1 or room
    if all[i].state ~= "finished" or stands and room >= 0 then
      table.insert(list, 1, all[i])
    end
  end
  return list
end

--- Answers /builds.
---@param msg bridge.Message
function build.list(msg)
  local lines, buttons = {}, {}
  for i, b in ipairs(listed()) do
    local gone = b.state == "finished" and (not b.work or b.work.removed or b.fate == "discarded")
    lines[i] = build.word(gone and "builds_entry_bare" or "builds_entry", b, { line = build.line(b) })
    if b.state ~= "finished" then
      buttons[#buttons + 1] = { stop_button(b, "button_build_stop_one") }
    end
  end
  msg:reply({ text = #lines > 0 and table.concat(lines, "\n\n") or bridge.word("builds_none"), buttons = buttons })
end

return build
