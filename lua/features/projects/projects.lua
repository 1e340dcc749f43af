-- Turns names into projects, and keeps each project's conversation apart.

local conversation = require("conversation")
local format = require("format")
local latest = require("features.projects.latest")
local router = require("stdlib.router")
local spelling = require("stdlib.spelling")

local projects = {}

local CANDIDATES_SHOWN = 8

--- What a message wants with a project. It travels in the buttons that choose or confirm one.
---@class bridge.ProjectUse
---@field act string The name in `projects.uses` of what to do.
---@field project? bridge.Project
---@field words? string The question or task.
---@field data? string Others' text for a build, such as a log.
---@field after? integer The build to go on from.
---@field replaces? integer The build, just begun, to start again with this message too.
---@field repeats? string For a build of /every, which is not announced: what its agent is told about that.
---@field plan? boolean The build plans first.
---@field from? string The branch that a build starts from.
---@field recheck? boolean The build runs the project's check even if nothing changes,
---@field only_check? boolean or it does that first, and needs an agent only for a failure.
---@field label? string The name of the word for a candidate's button, if the project's name is not enough.

--- What can be done with a project, by name. Each feature adds its own.
---@type table<string, fun(msg: bridge.Message, use: bridge.ProjectUse): any>
projects.uses = {}

--- A project's conversation in a chat or topic.
---@param place bridge.Place|bridge.Replies
---@param project bridge.Project
---@return bridge.Thread
function projects.thread(place, project)
  local key = format.key("project", place) .. ":" .. project.path
  return project.copy or { key = key, profile = "project", dir = project.path, project = project.name }
end

--- The project that a chat or topic is bound to.
---@param place bridge.Place|bridge.Replies
---@return bridge.Project?
function projects.bound(place)
  return (bridge.store.get(format.key("bound", place)))
end

---@param place bridge.Place|bridge.Replies
---@param project bridge.Project? Nil unbinds.
function projects.bind(place, project)
  assert(bridge.store.set(format.key("bound", place), project))
  latest.forget(place)
end

--- The project that was last asked about in a chat or topic.
---@param place bridge.Place|bridge.Replies
---@return bridge.Project?
function projects.latest(place)
  return (bridge.store.get(format.key("latest_project", place)))
end

--- The conversation of the answer that a message swipes.
---@param msg bridge.Message
---@return bridge.Thread?
function projects.swiped(msg)
  local origin = router.about(msg.swiped)
  return origin.kind == "conversation" and origin.thread or nil
end

--- The project of the build or answer that a message swipes.
---@param msg bridge.Message
---@return bridge.Project?
function projects.swiped_project(msg)
  local about = projects.swiped(msg) or router.about(msg.swiped)
  return about.project and about.dir and { name = about.project, path = about.dir } or nil
end

--- Words why a command for conversations does not apply to the agent whose message it swipes, if that is so.
---@param msg bridge.Message
---@return string?
function projects.not_a_conversation(msg)
  local origin = router.about(msg.swiped)
  if origin.kind == "build" then
    return bridge.word("swiped_build", origin)
  elseif origin.kind == "session" or origin.kind == "session_question" or origin.kind == "terminal" then
    return bridge.word("swiped_session", origin)
  end
end

--- Makes the `run` of a command that acts on the conversation that its message swipes, or else on that of its place.
---@param run fun(msg: bridge.Message, thread: bridge.Thread): any
---@return fun(msg: bridge.Message): any
function projects.in_conversation(run)
  return function(msg)
    local refusal = projects.not_a_conversation(msg)
    if refusal then
      return msg:reply(refusal)
    end
    return run(msg, projects.swiped(msg) or conversation.at(msg))
  end
end

--- Makes the button that hands a message to `use`.
---@param msg { id: integer, owner: boolean }
---@param label string
---@param use bridge.ProjectUse
---@return bridge.Button
function projects.button(msg, label, use)
  return { text = label, action = "project_choice", data = { id = msg.id, use = use }, owner = msg.owner }
end

--- Replies instead of acting. A message that may have been meant as prose can still go on as chat.
---@param msg bridge.Message
---@param text string
---@param buttons? bridge.Button[][]
function projects.decline(msg, text, buttons)
  buttons = buttons or {}
  if not msg.command then
    buttons[#buttons + 1] = { format.chat_button(msg) }
  end
  msg:reply({ text = text, buttons = buttons })
end

--- Words why the projects cannot be listed.
---@param problem string?
---@param code string?
---@return string
function projects.trouble(problem, code)
  if code == "not_shared" then
    return bridge.word("not_shared")
  end
  return bridge.word(code == "no_roots" and "project_no_roots" or "project_unreadable", { error = problem })
end

--- Lists the projects whose names are one slip from a name that fits none.
---@param name string
---@return bridge.Project[]
local function mistyped(name)
  local near = {}
  for _, project in ipairs(bridge.project.list() or {}) do
    near[#near + 1] = spelling.near(name, { project.name }) and project or nil
  end
  return near
end

--- Tells whether a name that was looked up is meant as a project's: it fits one or more, or is a typo away.
---@param match bridge.ProjectMatch?
---@param code string? Why there is no match. Where the projects cannot be read, any name may be one.
---@return boolean
function projects.is_meant(match, code)
  if not match then
    return code ~= "no_roots" and code ~= "not_shared"
  end
  return match.status ~= "unknown" or #mistyped(match.query) > 0
end

--- Gives the project of a match, or else replies with why there is none.
---@param msg bridge.Message
---@param use bridge.ProjectUse What the button of each candidate does.
---@param match bridge.ProjectMatch?
---@param problem string?
---@param code string?
---@return bridge.Project?
function projects.settle(msg, use, match, problem, code)
  if not match then
    return projects.decline(msg, projects.trouble(problem, code))
  elseif match.status == "found" then
    return match.project
  end
  local buttons, candidates = {}, match.status == "unknown" and mistyped(match.query) or match.candidates or {}
  for i = 1, math.min(#candidates, CANDIDATES_SHOWN) do
    local choice = { act = use.act, words = use.words, from = use.from, project = candidates[i] }
    local label = use.label and bridge.word(use.label, { project = candidates[i].name }) or candidates[i].name
    buttons[i] = { projects.button(msg, label, choice) }
  end
  local word = #candidates > CANDIDATES_SHOWN and "project_many" or "project_" .. match.status
  projects.decline(msg, bridge.word(word, { name = bridge.text.truncate(match.query, 60), n = #candidates }), buttons)
end

--- Acts on the project that a command's arguments name.
---@param msg bridge.Message
---@param use bridge.ProjectUse
function projects.named(msg, use)
  use.project = projects.settle(msg, use, bridge.project.resolve((msg.args:gsub("^@", ""))))
  if use.project then
    projects.uses[use.act](msg, use)
  end
end

--- Tells whether what follows a leading @ names a project. "@alice said" and "@types/node" are prose.
---@param msg bridge.Message
---@param text string
---@return boolean
function projects.is_mentioned(msg, text)
  local split, _, code = bridge.project.split(text)
  -- In a group, people address a bot by its username, which always ends in "bot".
  if msg.chat < 0 and text:match("^[%w_]*"):lower():find("bot$") then
    return split ~= nil and split.match.exact
  end
  return projects.is_meant(split and split.match, code)
end

--- Takes `@project question`.
---@param msg bridge.Message
---@param text string What follows the @.
function projects.mention(msg, text)
  local split, problem, code = bridge.project.split(text)
  local use = { act = "ask", words = split and split.rest }
  use.project = projects.settle(msg, use, split and split.match, problem, code)
  if use.project then
    projects.uses.ask(msg, use)
  end
end

--- Takes one turn of a project's conversation.
---@param msg bridge.Message
---@param use bridge.ProjectUse
function projects.uses.ask(msg, use)
  local project = use.project --[[@as bridge.Project]]
  if use.words == "" and msg.kind == "text" and not msg.quote and not msg.parts then
    return msg:reply(bridge.word("project_no_question", { example = "@" .. project.name .. " …" }))
  end
  local before = projects.latest(msg)
  if not before or before.path ~= project.path then
    bridge.store.set(format.key("latest_project", msg), project)
  end
  conversation.talk(msg, { thread = projects.thread(msg, project), words = use.words })
end

--- Ties a message's chat or topic to a project.
---@param msg bridge.Message
---@param use bridge.ProjectUse
function projects.uses.bind(msg, use)
  projects.bind(msg, use.project)
  msg:reply(bridge.word("project_bound", use.project))
end

return projects
