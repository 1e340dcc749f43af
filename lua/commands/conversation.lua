-- Commands about the conversation of this chat or topic.

local agent = require("features.agent.agent")
local conversation = require("conversation")
local latest = require("features.projects.latest")
local projects = require("features.projects.projects")
local spelling = require("stdlib.spelling")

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

---@param at bridge.Message|bridge.Press
---@param choice string|{ model: string, key: string } With a key it is for that conversation, and not this chat's.
local function set_model(at, choice)
  local model = type(choice) == "table" and choice.model or choice --[[@as string]]
  if at.chat < 0 and not bridge.access.may("workspace") then -- a group's choice is the owner's too
    return at:reply(bridge.word("owner_only"))
  elseif #model > 200 or not model:find("^%w[%w%._:/@%[%]%-]*$") then
    return at:reply(bridge.word("model_invalid", { model = bridge.text.truncate(model, 60) }))
  end
  bridge.store.set("model:" .. (type(choice) == "table" and choice.key or conversation.at(at).key), model)
  at:reply(bridge.word("model_set", { model = model }))
end

bridge.action({ name = "model", run = set_model })

--- Takes a typed name. A slip in a known one would otherwise show only when the next run fails.
---@param msg bridge.Message
---@param key string
local function name_model(msg, key)
  local models = bridge.settings.models
  local same, near = spelling.same(msg.args, models), spelling.near(msg.args, models)
  if same or not near then
    return set_model(msg, { model = same and models[same] or msg.args, key = key })
  end
  local row = {}
  for i, model in ipairs({ models[near], msg.args }) do
    row[i] = { text = model, action = "model", data = { model = model, key = key } }
  end
  msg:reply({ text = bridge.word("model_which"), buttons = { row } })
end

bridge.command({
  name = "model",
  run = function(msg)
    local thread, refusal = projects.swiped(msg) or conversation.at(msg), projects.not_a_conversation(msg)
    if refusal then
      return msg:reply(refusal)
    elseif msg.args ~= "" then
      return name_model(msg, thread.key)
    end
    local buttons, key = {}, thread.key
    for i, model in ipairs(bridge.settings.models) do
      local row = math.ceil(i / 2)
      buttons[row] = buttons[row] or {}
      table.insert(buttons[row], { text = model, action = "model", data = { model = model, key = key } })
    end
    local model = conversation.model(thread) or "default"
    msg:reply({ text = bridge.word("model_choose", { model = model }), buttons = buttons })
  end,
})

bridge.command({
  name = "compact",
  run = function(msg)
    local thread, refusal = projects.swiped(msg) or conversation.at(msg), projects.not_a_conversation(msg)
    if refusal then
      return msg:reply(refusal)
    elseif not bridge.agent.conversation(thread.key, agent.limits()) then
      return msg:reply(bridge.word("nothing_to_compact"))
    end
    -- The rest of the message is left out: in a command, the agent would read any @file that it names.
    local run, problem, _, failed = bridge.agent.run({
      prompt = "/compact",
      command = true,
      conversation = thread.key,
      profile = thread.profile,
      dir = thread.dir,
      model = conversation.model(thread),
      msg = msg,
    })
    if not run then
      return conversation.report(msg, problem --[[@as string]], failed)
    end
    msg:reply(bridge.word("compacted"))
  end,
})
