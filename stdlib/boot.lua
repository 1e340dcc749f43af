-- The host's way in: `load` runs the scripts' top level, then `dispatch` or `describe` is called once.

local registry = require("stdlib.registry")
local message = require("stdlib.message")
local router = require("stdlib.router")
local tables = require("stdlib.tables")
require("stdlib.template")

local boot = {}

local MAX_PROBLEMS = 50

---@class bridge.Plan
---@field shipped string[] The shipped routes and commands.
---@field user string[] The user's further modules.
---@field tables string[] Which of settings, words and prompts the user has replaced.
---@field events? string[] Set for the trial load.
---@field filters? string[] Likewise.

--- Lays the user's own settings.lua, words.lua or prompts.lua over the shipped one.
---@param name string
local function overlay(name)
  local own = require(name)
  if type(own) ~= "table" then
    error("lua/" .. name .. ".lua must return a table", 0)
  end
  local checker = registry.checker or {}
  checker.file = "lua/" .. name .. ".lua"
  tables.merge(bridge[name], own)
  checker.file = nil
end

---@param list string[]
---@return table<string, boolean>
local function set_of(list)
  local set = {}
  for _, item in ipairs(list) do
    set[item] = true
  end
  return set
end

---@param plan bridge.Plan
local function load_scripts(plan)
  for _, name in ipairs(plan.tables) do
    overlay(name)
  end
  require("stdlib.background")
  require("features.agent.setup")
  require("routes.order")
  for _, module in ipairs(plan.shipped) do
    require(module)
  end
  local checker = registry.checker
  if checker then
    checker.declared, checker.filters = {}, set_of(plan.filters)
  end
  for _, module in ipairs(plan.user) do
    require(module)
  end
end

--- Loads with every check, and raises all the mistakes at once.
---@param plan bridge.Plan
local function try_scripts(plan)
  local checker, problems, guards = require("stdlib.checker"), {}, {}
  registry.checker, checker.events, checker.problems = checker, set_of(plan.events), problems
  for _, name in ipairs({ "settings", "words", "prompts" }) do
    guards[name] = checker.guard(name, bridge[name])
    bridge[name] = guards[name]
  end
  local ok, problem = pcall(load_scripts, plan)
  problems[#problems + 1] = not ok and tostring(problem) or nil
  for name, guard in pairs(guards) do
    if bridge[name] ~= guard then
      problems[#problems + 1] = "bridge." .. name .. " was replaced as a whole; set its entries one by one"
    end
  end
  checker.problems = nil
  if #problems > 0 then
    error(table.concat(problems, "\n", 1, math.min(#problems, MAX_PROBLEMS)), 0)
  end
end

---@param plan bridge.Plan
function boot.load(plan)
  ---@type bridge.Settings
  bridge.settings = require("shipped.settings")
  ---@type bridge.Words
  bridge.words = require("shipped.words")
  ---@type bridge.Prompts
  bridge.prompts = require("shipped.prompts")
  if plan.events then
    try_scripts(plan)
  else
    load_scripts(plan)
  end
end

--- Lists the commands that have help: those in the setting `menu`, then the other shipped ones, then your own.
---@return { name: string, help: string }[]
function bridge.commands()
  local list, listed, names = {}, {}, tables.keys(registry.command)
  ---@param name string
  local function add(name)
    local command = not listed[name] and registry.command[name]
    local help = command and (command.help or bridge.words["help_" .. name] and bridge.word("help_" .. name))
    list[#list + 1], listed[name] = help and { name = name, help = help } or nil, true
  end
  for _, name in ipairs(bridge.settings.menu) do
    add(name)
  end
  for _, name in ipairs(names) do
    if bridge.words["help_" .. name] then
      add(name)
    end
  end
  for _, name in ipairs(names) do
    add(name)
  end
  return list
end

--- Tells the host what the trial load found.
---@return table
function boot.describe()
  local declared = {}
  for kind, describer in pairs(registry.describers) do
    declared[kind] = describer()
  end
  return {
    declared = declared,
    commands = bridge.commands(),
    events = tables.keys(registry.handlers),
    settings = require("shipped.settings"),
    warnings = registry.checker.warnings,
  }
end

---@type function[]
local finalizers = {}

--- Runs a function when this event's handler has returned, after what it said.
---@param finalizer function
function bridge.finally(finalizer)
  finalizers[#finalizers + 1] = finalizer
end

---@param name string
---@param data any
---@param place bridge.Place
local function emit(name, data, place)
  local problems = {}
  for _, handler in ipairs(registry.handlers[name] or {}) do
    local ok, problem = pcall(handler, data, place)
    if not ok then
      problems[#problems + 1] = tostring(problem)
    end
  end
  if #problems > 0 then
    error(table.concat(problems, "\n"), 0)
  end
end

---@param name string
---@param data any
---@param place bridge.Place
function boot.dispatch(name, data, place)
  registry.here, registry.event = place, data
  if name == "message" then
    router.route(message.wrap(data))
  else
    emit(name, name == "press" and message.wrap(data) or data, place)
  end
  for _, finalizer in ipairs(finalizers) do
    finalizer()
  end
end

return boot
