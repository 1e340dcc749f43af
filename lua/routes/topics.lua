-- Topics of their own for builds and projects, and text that is typed outside any topic in Threaded Mode.

local ask = require("features.agent.ask")
local build = require("features.builds.build")
local projects = require("features.projects.projects")
local router = require("stdlib.router")
local topics = require("features.topics.topics")

-- A message that opened its topic starts afresh, unless it may be the answer to a question.
bridge.filter({
  name = "opened_topic",
  on = "received",
  run = function(msg)
    topics.now.msg = msg
    local may_answer = msg.opened
      and (router.is_open(msg.previous) or router.asked(msg.previous) and ask.is_yes_or_no(msg))
    if msg.opened and not may_answer then
      msg.previous = nil
    end
  end,
})

bridge.route({
  name = "build_topic",
  match = function(msg)
    local topic = msg.typed ~= "" and topics.at(msg)
    return topic and topic.build, "because_build_topic"
  end,
  run = function(msg, origin)
    build.continue(msg, origin or topics.at(msg).build)
  end,
})

bridge.command({
  name = "topic",
  owner = true,
  run = function(msg)
    if msg.args == "" then
      return msg:reply(bridge.word("topic_usage"))
    end
    projects.named(msg, { act = "topic" })
  end,
})

bridge.filter({
  name = "topic_of_run",
  on = "start",
  run = function(run)
    if run.profile == "build" then
      topics.now.starts = run.msg
    elseif run.msg and not run.background then
      topics.run_starts(run.msg)
    end
  end,
})

bridge.filter({
  name = "topic_of_request",
  on = "request",
  run = function(request)
    topics.now.asker = request.build
  end,
})

bridge.filter({ name = "own_topic", on = "send", run = topics.direct })

bridge.filter({
  name = "stop_in_topic",
  on = "stop",
  run = function(msg)
    local topic = topics.at(msg)
    local which = msg.opened and { chat = msg.chat } or topic and topic.build and { branch = topic.build.branch }
    return which and build.stop(which) or nil
  end,
})

bridge.on("build_finished", topics.build_finished)
bridge.on("run_finished", topics.run_finished)
