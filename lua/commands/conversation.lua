-- Commands about the conversation of this chat or topic.

local agent = require("features.agent.agent")
local changes = require("features.projects.changes")
local choices = require("features.agent.choices")
local conversation = require("conversation")
local engines = require("features.agent.engines")
local latest = require("features.projects.latest")
local projects = require("features.projects.projects")

bridge.command({
  name = "new",
  run = function(msg)
    -- Words after /new that name no project must not keep a conversation from being ended.
    local match = msg.args ~= "" and bridge.project.resolve(msg.args)
    local refusal = not (match and match.project) and projects.not_a_conversation(msg)
    if refusal then
      return msg:reply(refusal)
    end
    local thread = match and match.project and projects.thread(msg, match.project) or projects.swiped(msg)
      or latest.home(msg)
    latest.note(msg, thread)
    bridge.agent.reset(thread.key)
    msg:reply(bridge.word(thread.project and "project_new" or "new", thread))
  end,
})

bridge.action({
  name = "model",
  run = function(press, choice)
    local own = type(choice) == "string" and { model = choice, key = conversation.at(press).key }
    choices.set_model(press, own or choice)
  end,
})
bridge.action({ name = "effort", run = choices.set_effort })

for name, answer in pairs({ model = choices.model_command, effort = choices.effort_command }) do
  bridge.command({
    name = name,
    run = projects.in_conversation(function(msg, thread)
      answer(msg, thread, conversation.model(thread))
    end),
  })
end

bridge.filter({
  name = "build_effort",
  on = "run",
  run = function(options)
    if options.profile == "build" and options.msg then
      local engine = options.engine --[[@as bridge.EngineChoice]]
      options.effort = options.effort or choices.effort(conversation.at(options.msg), engine)
    end
  end,
})

bridge.command({
  name = "compact",
  run = projects.in_conversation(function(msg, thread)
    if not bridge.agent.conversation(thread.key, agent.limits()) then
      return msg:reply(bridge.word("nothing_to_compact"))
    end
    local engine = engines.about(engines.of(thread.key, thread.project))
    if engines.lacks(engine, "compact") then
      return msg:reply(bridge.word("compact_lacking", { agent = engine.title }))
    end
    -- The rest of the message is left out: in a command, the agent would read any @file that it names.
    local run, problem, _, failed = bridge.agent.run({
      prompt = "/compact",
      command = true,
      conversation = thread.key,
      profile = changes.profile(msg, thread),
      dir = thread.dir,
      model = conversation.model(thread),
      effort = choices.effort(thread),
      msg = msg,
    })
    if not run then
      return conversation.report(msg, problem --[[@as string]], failed)
    end
    msg:reply(bridge.word("compacted"))
  end),
})
