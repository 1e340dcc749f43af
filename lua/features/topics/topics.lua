-- Gives a build or a project's conversation a topic of its own, and marks that with how its work stands. Builds and
-- conversations know nothing of this: it follows what they send, through the filters in routes/topics.lua.

local build = require("features.builds.build")
local format = require("format")
local projects = require("features.projects.projects")
local registry = require("stdlib.registry")
local router = require("stdlib.router")

local topics = {}

--- A topic that the bot has named. It leaves all others alone.
---@class bridge.OwnTopic
---@field name string
---@field state "idle"|"working"|"asking"|"done"|"stopped"|"failed"
---@field build? table The origin of its latest build.

--- What this handler is about: someone's message, the message that starts a build, or a build that asks.
---@type { msg: bridge.Message?, starts: bridge.Message?, asker: integer? }
local now = {}
topics.now = now

---@param place bridge.Place|table Anything with a chat and a thread.
---@return bridge.OwnTopic?
function topics.at(place)
  return place.thread ~= 0 and bridge.store.get(format.key("topic", place)) or nil
end

---@param topic bridge.OwnTopic
---@return { name: string, mark: string }
local function look(topic)
  return { name = topic.name, mark = bridge.word("topic_" .. topic.state) }
end

--- Marks one of the bot's own topics. Telegram notes each change in the topic, so only a real one is made.
---@param place bridge.Place|table
---@param state string
---@param from? string The state that it must be in.
function topics.mark(place, state, from)
  local topic = topics.at(place)
  if topic and topic.state ~= state and topic.state == (from or topic.state) then
    topic.state = state
    bridge.store.set(format.key("topic", place), topic)
    bridge.chat.edit_topic(place.thread, look(topic))
  end
end

--- Takes over the topic that a message has opened, or else makes one.
---@param msg bridge.Message
---@param topic bridge.OwnTopic
---@return bridge.Place? place
---@return string? problem
local function open(msg, topic)
  ---@type integer?, string?
  local thread, problem = msg.thread, nil
  if msg.opened then
    bridge.chat.edit_topic(msg.thread, look(topic))
  else
    thread, problem = bridge.chat.create_topic(look(topic))
  end
  local place = thread and { chat = msg.chat, thread = thread }
  if place then
    bridge.store.set(format.key("topic", place), topic)
  end
  return place, problem
end

--- Finds where a build's messages go.
---@param id integer
---@param asked bridge.Place|table Where it was asked for.
---@return bridge.Place
local function place_of(id, asked)
  return { chat = asked.chat, thread = bridge.store.get("build_topic:" .. id) or asked.thread }
end

--- Finds or makes the topic for a build that is being announced. One asked for in a user's topic stays there.
---@param msg bridge.Message
---@param origin table
local function settle(msg, origin)
  local replaced = type(msg.lead) == "table" and msg.lead.build and msg.lead.build.replaces
  ---@type bridge.Place?
  local place = place_of(replaced or origin.id, msg)
  local topic = topics.at(place --[[@as bridge.Place]])
  if place and topic and topic.build and (replaced or topic.build.branch == origin.branch) then
    topic.build = origin
    bridge.store.set(format.key("topic", place), topic)
    topics.mark(place, "working")
  elseif bridge.settings.topics and (msg.opened or (topic or msg.thread == 0) and bridge.chat.has_topics()) then
    place = nil
    for _, b in ipairs(assert(bridge.build.list())) do
      local name = b.id == origin.id and build.word("topic_build", b)
      place = name and open(msg, { name = name, state = "working", build = origin }) or place
    end
  end
  if place and place.thread ~= msg.thread then
    bridge.store.set("build_topic:" .. origin.id, place.thread)
    msg:react(bridge.word("react_done"))
  end
end

--- Sends what a build says to its topic, and marks the topic of whatever asks.
---@param options bridge.chat.SendOptions
function topics.direct(options)
  local place, about = registry.here, router.about(options --[[@as bridge.Sent]])
  if not place or options.chat or options.thread then
    return
  end
  local id, starts = about.kind == "build" and about.id or now.asker, now.starts
  if id and starts then
    now.starts = nil
    settle(starts, about)
  end
  if id and (starts or not now.msg) then -- an answer to someone goes where they are
    place = place_of(id, place)
    options.thread = place.thread ~= registry.here.thread and place.thread or nil
  end
  if options.await and topics.at(place) then
    local before = topics.at(place).state
    topics.mark(place, "asking")
    bridge.finally(function()
      topics.mark(place, before, "asking")
    end)
  end
end

---@param code string?
---@return string
local function ending(code)
  return not code and "done" or (code == "stopped" or code == "paused") and "stopped" or "failed"
end

---@param b bridge.Build
function topics.build_finished(b)
  local code = b.run and b.run.code
  if code ~= "steered" and code ~= "replaced" then -- another build goes on there
    topics.mark(place_of(b.id, b), ending(code))
  end
  if bridge.store.get("build_topic:" .. b.id) then
    bridge.store.set("build_topic:" .. b.id, nil)
  end
end

--- Marks the topic of a conversation whose turn begins. A question for a project gives it the topic it opened.
---@param msg bridge.Message
function topics.run_starts(msg)
  local project = msg.opened and bridge.settings.topics and msg.owner and not topics.at(msg) and projects.latest(msg)
  if project then
    projects.bind(open(msg, { name = project.name, state = "working" }) or msg, project)
  elseif topics.at(msg) and not topics.at(msg).build then
    topics.mark(msg, "working")
  end
end

---@param run bridge.RunFinishedEvent
function topics.run_finished(run)
  local topic, code = not run.build and run.started and topics.at(run), run.result.code
  if topic and not topic.build and code ~= "steered" then
    for _, other in ipairs(assert(bridge.system.status()).runs) do
      if other.chat == run.chat and other.thread == run.thread and not other.listens then
        return -- the next turn has begun, or is about to
      end
    end
    topics.mark(run, ending(code))
  end
end

--- Answers /topic.
---@param msg bridge.Message
---@param use bridge.ProjectUse
function projects.uses.topic(msg, use)
  local project = use.project --[[@as bridge.Project]]
  local place, problem = open(msg, { name = project.name, state = "idle" })
  if not place then
    return msg:reply(bridge.word("topic_refused", { error = problem }))
  end
  projects.bind(place, project)
  msg:react(bridge.word("react_done"))
  msg:reply({ text = bridge.word("project_bound", project), thread = place.thread })
end

return topics
