-- Which engine takes a run, and what the owner is told about each.

local computers = require("features.computers.computers")
local format = require("format")
local tables = require("stdlib.tables")

local engines = {}

--- What /engine chose for a conversation.
---@class bridge.ChosenEngine
---@field name string
---@field pending? boolean It has yet to answer there, so it outranks the engine of the session.
---@field returning? boolean Nobody chose it: it only takes the conversation back from a stand-in.

--- Gives a name the declaration that the setting `engines` has for it.
---@param name string? By default the setting `engine`, or else the first that is installed.
---@return bridge.EngineChoice
function engines.choice(name)
  name = name or bridge.settings.engine or next(bridge.settings.engines) and assert(bridge.agent.engine({})).name or nil
  return tables.merge(tables.merge({}, name and bridge.settings.engines[name]), { name = name })
end

---@param name string? By default as for `choice`.
---@return bridge.Engine
function engines.about(name)
  local computer, own = (name or ""):match("^(.+)/(.+)$") -- as in an outage there
  if computer then
    local about, there = engines.about(own), computers.find(computer)
    -- Of a declared one, only a run there can tell.
    about.installed = bridge.settings.engines[own] ~= nil or there ~= nil and format.among(there.engines or {}, own)
    return tables.merge(about, { title = bridge.word("engine_on", { agent = about.title, computer = computer }) })
  end
  return bridge.agent.engine(engines.choice(name)) or { name = name or "", title = name or "", installed = false }
end

--- Spells an engine's name for `about`, as it is on a computer.
---@param computer string? By default this one.
---@param name string? By default the one that a run there gets.
---@return string?
function engines.on(computer, name)
  local installed = (computers.find(computer) or {}).engines or {}
  return computer and computer .. "/" .. (engines.choice(name).name or installed[1] or engines.about().name) or name
end

--- Lists the known engines and the declared ones.
---@param computer string? The other computer to describe them for.
---@return bridge.Engine[]
function engines.all(computer)
  local list, seen = {}, {}
  local names, declared = tables.pluck(assert(bridge.agent.engines()), "name"), {}
  for name in pairs(bridge.settings.engines) do
    declared[#declared + 1] = name
  end
  table.sort(declared)
  for _, group in ipairs({ names, declared }) do
    for _, name in ipairs(group) do
      list[#list + 1], seen[name] = not seen[name] and engines.about(engines.on(computer, name)) or nil, true
    end
  end
  return list
end

--- Lists the installed engines besides one.
---@param name string? As for `about`.
---@return bridge.Engine[]
function engines.besides(name)
  local list, computer, own = {}, (name or ""):match("^(.+)/(.+)$")
  for _, engine in ipairs(engines.all(computer)) do
    list[#list + 1] = engine.installed and engine.name ~= (own or name) and engine or nil
  end
  return list
end

---@param engine bridge.Engine
---@param what string
---@return boolean
function engines.lacks(engine, what)
  for _, lack in ipairs(engine.lacks or {}) do
    if lack == what then
      return true
    end
  end
  return false
end

--- Names the engine of a conversation. One that is going keeps its own, until /engine chooses another.
---@param key string?
---@param project string?
---@return string?
function engines.of(key, project)
  local chosen = key and bridge.store.get("engine:" .. key) or {} ---@type bridge.ChosenEngine|{}
  local settings = bridge.settings
  local limits = { idle = settings.resume_idle, age = settings.resume_age, turns = settings.resume_turns }
  local going = key and not chosen.pending and bridge.agent.conversation(key, limits)
  return going and assert(bridge.agent.engine({}, going.session)).name
    or chosen.name or (settings.projects[project or ""] or {}).engine
end

--- Chooses a conversation's engine. Its model and effort were another engine's, so they go.
---@param key string
---@param name string
function engines.choose(key, name)
  bridge.store.set("engine:" .. key, { name = name, pending = true })
  bridge.store.set("model:" .. key, nil)
  bridge.store.set("effort:" .. key, nil)
end

--- Keeps what /model or /effort chose, with the engine that it is for.
---@param what "model"|"effort"
---@param choice { key: string, project: string? }
---@param value string?
function engines.keep(what, choice, value)
  local key = what .. ":" .. choice.key
  bridge.store.set(key, value)
  bridge.store.set("engine_of_" .. key, value and engines.about(engines.of(choice.key, choice.project)).name)
end

--- Gives what /model or /effort chose, unless that was for another engine.
---@param what "model"|"effort"
---@param thread bridge.Thread|{ key: string }
---@param engine bridge.EngineChoice? By default the conversation's.
---@return string?
function engines.kept(what, thread, engine)
  local key = what .. ":" .. thread.key
  local value = bridge.store.get(key)
  local meant = value and bridge.store.get("engine_of_" .. key)
  if meant and meant ~= engines.about((engine or { name = engines.of(thread.key, thread.project) }).name).name then
    return nil
  end
  return value
end

--- Gives what /model and /effort have chosen for a conversation.
---@param key string
---@param engine bridge.EngineChoice? By default the conversation's.
---@return { model: string?, effort: string? }
function engines.chosen(key, engine)
  local thread = { key = key }
  return { model = engines.kept("model", thread, engine), effort = engines.kept("effort", thread, engine) }
end

--- Gives the model and effort for a run that has waited, if either was chosen anew meanwhile.
---@param run bridge.RunOptions
---@return { model: string?, effort: string? }?
function engines.chosen_since(run)
  local now = engines.chosen(run.conversation, run.engine --[[@as bridge.EngineChoice]])
  local was = run.chosen or now
  if now.model ~= was.model or now.effort ~= was.effort then
    run.model, run.effort, run.chosen = now.model ~= was.model and now.model or run.model, now.effort, now
    return { model = run.model, effort = run.effort }
  end
end

--- Notes which engine has taken a conversation's turn. One that only stood in at a limit does not get to keep it.
---@param key string
---@param meant bridge.EngineChoice
---@param run bridge.Run
function engines.took_turn(key, meant, run)
  local chosen, name = bridge.store.get("engine:" .. key), meant.name or engines.about().name
  if run.engine and run.engine ~= name and not (chosen and chosen.pending) then
    bridge.store.set("engine:" .. key, { name = name, pending = true, returning = not chosen })
  elseif not run.code and chosen and chosen.pending and chosen.name == run.engine then
    bridge.store.set("engine:" .. key, not chosen.returning and { name = run.engine } or nil)
  end
end

--- Gives a run its engine, in the form that the host takes.
---@param run { engine: any, profile: string?, conversation: string?, about: table?, reopen: string?, borrow: string? }
function engines.settle(run)
  if type(run.engine) == "table" then
    return
  end
  local session = run.reopen or run.borrow
  local chosen = run.conversation and bridge.store.get("engine:" .. run.conversation) or {}
  local name = run.engine or session and not chosen.pending and assert(bridge.agent.engine({}, session)).name
    or engines.of(run.conversation, run.about and run.about.project)
  if run.profile == "capture" and not run.engine and engines.lacks(engines.about(name), "capture") then
    name = assert(bridge.agent.engine({})).name
  end
  run.engine = engines.choice(name)
end

--- Drops a model that was meant for another engine: the settings name the default one's, and /model the chosen one's.
---@param run { engine: bridge.EngineChoice, model: string?, effort: string?, conversation: string? }
function engines.fit_model(run)
  local key = run.conversation
  if key and run.model and run.model == bridge.store.get("model:" .. key) then
    run.model = engines.kept("model", { key = key }, run.engine)
  end
  if key and run.effort and run.effort == bridge.store.get("effort:" .. key) then
    run.effort = engines.kept("effort", { key = key }, run.engine)
  end
  local settings, model, name = bridge.settings, run.model, run.engine.name
  local set = model == settings.model or model == settings.build_model or model == settings.capture_model
  if name and model and set and name ~= engines.about().name then
    run.model = nil
  end
end

--- Words something about an engine.
---@param word string
---@param name string?
---@param values? table
---@return string
function engines.word(word, name, values)
  local about = engines.about(name)
  local known = { agent = about.title, install = about.install, login = about.login or about.name }
  return bridge.word(word, tables.merge(tables.merge(known, { variable = about.variable or "PATH" }), values))
end

return engines
