-- Lets a project's conversation edit the checkout, and shows or takes back what its turns have changed.

local changes = require("features.projects.changes")
local conversation = require("conversation")
local diff = require("features.builds.diff")
local format = require("format")
local held = require("features.computers.held")
local projects = require("features.projects.projects")
local router = require("stdlib.router")

local work = {}

--- One turn of a conversation: by default the latest whose changes stand.
---@class bridge.WorkTurn
---@field thread bridge.Thread
---@field id? string
---@field redo? boolean

--- Binds a chat or topic to a project's checkout.
---@param at bridge.Message|bridge.Press
---@param project bridge.Project
local function bind(at, project)
  projects.bind(at, { name = project.name, path = project.path, copy = project.copy, work = true })
  bridge.store.set(format.key("worked", at), { name = project.name, path = project.path, copy = project.copy })
end

--- Begins to work in a project, or says why its turns could not be undone.
---@param at bridge.Message|bridge.Press
---@param project bridge.Project
function work.begin(at, project)
  local was = projects.bound(at)
  bind(at, project) -- before the wait, so that the very next message already goes there
  bridge.chat.typing(true)
  local ready, problem = bridge.work.prepare(project.path)
  local now = projects.bound(at)
  if not (now and now.work and now.path == project.path) then
    return -- a later command has decided otherwise, and has said so
  elseif not ready then
    projects.bind(at, was)
    local values = { name = project.name, error = bridge.text.truncate(problem or "", 500) }
    return at:reply(bridge.word("work_refused", values))
  end
  local origin = { kind = "conversation", thread = projects.thread(at, project) }
  at:reply({ text = bridge.word("work_begun", project), origin = origin })
end

--- Takes `/work project`, with or without a first task.
---@param msg bridge.Message
---@param use bridge.ProjectUse
function projects.uses.work(msg, use)
  local project = use.project --[[@as bridge.Project]]
  if (use.words or "") == "" then
    return work.begin(msg, project)
  end
  bind(msg, project)
  msg:reply({ text = bridge.word("work_begun", project), silent = true })
  msg.plans = false -- it may be the message that asked for the plan which is now carried out
  conversation.talk(msg, { thread = projects.thread(msg, project), words = use.words })
end

---@param msg bridge.Message
function work.command(msg)
  local use, bound = { act = "work", label = "button_work" }, projects.bound(msg)
  if msg.args == "" then
    local known = projects.swiped_project(msg) or bound or projects.latest(msg)
    if bound and bound.work and known and known.path == bound.path then
      return msg:reply(bridge.word("work_begun", bound))
    end
    local buttons = known and { { changes.offer(known.name, known.path) } }
    return msg:reply({ text = bridge.word("work_usage"), buttons = buttons })
  end
  local split, problem, code = bridge.project.split((msg.args:gsub("^@", "")))
  if format.plain(msg.args) == "off" and not (split and split.match.exact) then -- as in /plan off and /voice off
    projects.bind(msg, nil)
    return msg:reply(bridge.word("project_unbound"))
  end
  use.words = split and split.rest
  use.project = projects.settle(msg, use, split and split.match, problem, code)
  if split and use.project and use.words ~= "" and not split.match.exact then
    -- The first word of a task may happen to be part of some project's name.
    local button = projects.button(msg, bridge.word("button_work", { project = use.project.name }), use)
    msg:reply({ text = bridge.word("work_confirm", use.project), buttons = { { button } } })
  elseif use.project then
    projects.uses.work(msg, use)
  end
end

--- Finds the turn that a command means, or else replies that there is none.
---@param msg bridge.Message
---@return bridge.WorkTurn?
function work.meant(msg)
  local origin, worked = router.about(msg.swiped), bridge.store.get(format.key("worked", msg))
  local thread = projects.swiped(msg) or worked and projects.thread(msg, worked)
  local refusal = projects.not_a_conversation(msg)
    or origin.session and not origin.changes and bridge.word("work_unchanged")
    or not (thread and thread.dir) and bridge.word("work_none")
  if not refusal then
    return { thread = thread, id = origin.changes }
  end
  msg:reply(refusal)
end

---@param at bridge.Message|bridge.Press
---@param problem string?
---@param code string?
local function refuse(at, problem, code)
  local word = bridge.words["work_" .. tostring(code)] and "work_" .. code or "work_failed"
  at:reply(bridge.word(word, { error = bridge.text.truncate(problem or "", 500) }))
end

---@param at bridge.Message|bridge.Press
---@param turn bridge.WorkTurn
function work.diff(at, turn)
  local thread = turn.thread
  local made, problem, code = bridge.work.changes({ dir = thread.dir, conversation = thread.key, id = turn.id })
  if held.hold(code, thread.dir) then
    return
  elseif not made or made.error then
    return refuse(at, made and made.error or problem, code)
  end
  local origin = { kind = "conversation", thread = thread, changes = made.id }
  diff.show({ range = made.range, title = thread.project or thread.key, origin = origin })
end

---@param at bridge.Message|bridge.Press
---@param turn bridge.WorkTurn
---@return boolean done
function work.undo(at, turn)
  local thread = turn.thread
  local done, problem, code = bridge.work.undo({
    dir = thread.dir, conversation = thread.key, id = turn.id, redo = turn.redo,
    note = bridge.prompt(turn.redo and "work_redone" or "work_undone"),
  })
  if held.hold(code, thread.dir) then
    return false
  elseif not done then
    refuse(at, problem, code)
    return false
  end
  local lines = { changes.names(turn.redo and "work_redone" or "work_undone", done.restored) }
  lines[1] = lines[1] or bridge.word("work_nothing_restored")
  lines[#lines + 1] = changes.names("work_kept", done.kept)
  lines[#lines + 1] = changes.names("work_not_restored", done.failed)
  if not turn.redo then
    changes.add_limits(lines, done)
    lines[#lines + 1] = done.outside and bridge.word("work_outside") or nil
  end
  local reverse = changes.button(turn.redo and "undo" or "redo", thread, done.id)
  at:reply({
    text = table.concat(lines, "\n"),
    buttons = done.restored.count > 0 and { { reverse } } or nil,
    origin = { kind = "conversation", thread = thread },
  })
  return true
end

return work
