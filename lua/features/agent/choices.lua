-- The model and the effort that are chosen for each conversation, from what the agent offers.

local engines = require("features.agent.engines")
local format = require("format")
local spelling = require("stdlib.spelling")
local tables = require("stdlib.tables")

local choices = {}

--- The setting `models` as it is shipped. It then only stands in for an agent that cannot list its own.
local UNSET = "default,opus,sonnet,haiku"

--- The effort that /effort chose for a conversation.
---@param thread bridge.Thread
---@param engine bridge.EngineChoice? By default the conversation's.
---@return string?
function choices.effort(thread, engine)
  return engines.kept("effort", thread, engine)
end

--- Lists the models to offer.
---@param thread bridge.Thread
---@return bridge.Model[]
local function models(thread)
  local names, engine = bridge.settings.models, engines.about(engines.of(thread.key, thread.project)).name
  local unset = table.concat(names, ",") == UNSET
  -- The setting is about the default engine, and as it is shipped about the first.
  local own = engine == (unset and assert(bridge.agent.engines())[1] or engines.about()).name
  local list = (unset or not own) and bridge.agent.models(engines.choice(engine)) or {}
  for i, name in ipairs(own and not list[1] and names or {}) do
    list[i] = { name = name }
  end
  return list
end

--- A group's choice is the owner's too.
---@param at bridge.Message|bridge.Press
---@return boolean
local function may_choose(at)
  if at.chat < 0 and not bridge.access.may("workspace") then
    at:reply(bridge.word("owner_only"))
    return false
  end
  return true
end

---@param at bridge.Message|bridge.Press
---@param choice { model: string, key: string, project: string? }
function choices.set_model(at, choice)
  local model = choice.model
  if not may_choose(at) then
    return
  elseif #model > 200 or not model:find("^%w[%w%._:/@%[%]%-]*$") then
    return at:reply(bridge.word("model_invalid", { model = bridge.text.truncate(model, 60) }))
  end
  engines.keep("model", choice, model)
  at:reply(bridge.word("model_set", { model = model }))
end

--- Takes a typed name. A slip in a known one would otherwise show only when the next run fails.
---@param msg bridge.Message
---@param thread bridge.Thread
local function name_model(msg, thread)
  local names, key, project = bridge.settings.models, thread.key, thread.project
  if not spelling.same(msg.args, names) then
    names = tables.pluck(models(thread), "name")
  end
  local same, near = spelling.same(msg.args, names), spelling.near(msg.args, names)
  if same or not near then
    return choices.set_model(msg, { model = same and names[same] or msg.args, key = key, project = project })
  end
  local row = {}
  for i, model in ipairs({ names[near], msg.args }) do
    row[i] = { text = model, action = "model", data = { model = model, key = key, project = project } }
  end
  msg:reply({ text = bridge.word("model_which"), buttons = { row } })
end

--- Answers /model.
---@param msg bridge.Message
---@param thread bridge.Thread
---@param current string?
function choices.model_command(msg, thread, current)
  if msg.args ~= "" then
    return name_model(msg, thread)
  end
  local buttons = {}
  for i, model in ipairs(models(thread)) do
    local data = { model = model.name, key = thread.key, project = thread.project }
    buttons[i] = { text = model.name, action = "model", data = data }
  end
  msg:reply({ text = bridge.word("model_choose", { model = current or "default" }), buttons = format.rows(buttons) })
end

---@param at bridge.Message|bridge.Press
---@param choice { effort: string?, key: string, project: string? } Without an effort, the agent's own applies.
function choices.set_effort(at, choice)
  if may_choose(at) then
    engines.keep("effort", choice, choice.effort)
    at:reply(bridge.word("effort_set", { effort = choice.effort or "default" }))
  end
end

--- Lists the efforts of a model. One that the agent does not list, such as a dated name, gets those of its default.
---@param list bridge.Model[]
---@param name string?
---@return string[]
local function efforts_of(list, name)
  local found
  for _, model in ipairs(list) do
    found = (model.name == name or model.default and not found) and model or found
  end
  return found and found.efforts or {}
end

--- Answers /effort.
---@param msg bridge.Message
---@param thread bridge.Thread
---@param model string?
function choices.effort_command(msg, thread, model)
  local key, project = thread.key, thread.project
  if format.plain(msg.args) == "default" then
    return choices.set_effort(msg, { key = key })
  end
  local list, problem = bridge.agent.models(engines.choice(engines.of(key, thread.project)))
  if not list then
    return msg:reply(bridge.word("effort_unknown", { error = bridge.text.truncate(problem or "", 500) }))
  end
  local efforts, buttons = efforts_of(list, model), { { text = "default", action = "effort", data = { key = key } } }
  local typed = spelling.same(msg.args, efforts)
  if typed then
    return choices.set_effort(msg, { effort = efforts[typed], key = key, project = project })
  elseif #efforts == 0 then
    return msg:reply(bridge.word("effort_none", { model = model or "default" }))
  end
  for i, effort in ipairs(efforts) do
    buttons[i + 1] = { text = effort, action = "effort", data = { effort = effort, key = key, project = project } }
  end
  local values = { effort = choices.effort(thread) or "default", typed = bridge.text.truncate(msg.args, 60) }
  local text = bridge.word(msg.args == "" and "effort_choose" or "effort_invalid", values)
  msg:reply({ text = text, buttons = format.rows(buttons) })
end

return choices
