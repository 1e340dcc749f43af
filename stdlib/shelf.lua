-- Runs a shipped module only once an event needs something that it declares, since most events need few of them.
-- Declarations wait here by topic. A topic is complete, and in the order of a full load, before it is read or added to.

local index = require("stdlib.index")

---@class bridge.Shelf
---@field module? string The shipped module whose top level is running.
---@field lazy? boolean The shipped modules have not all been run.
local shelf = {}

---@type table<string, boolean>
local complete = {}
--- Four entries for each declaration that waits: its topic, its module, what adds it, and itself.
local held, size = {}, 0

--- Runs a shipped module, unless it has run.
---@param module string
function shelf.load(module)
  local outer = shelf.module
  shelf.module = module
  local ok, problem = pcall(require, module)
  shelf.module = outer
  -- A script may itself be in the middle of requiring it.
  if not ok and not (shelf.lazy and tostring(problem):find("in a circle", 1, true)) then
    error(problem, 0)
  end
end

--- Makes a topic complete.
---@param topic string
function shelf.need(topic)
  if not shelf.lazy or complete[topic] then
    return
  end
  complete[topic] = true
  local modules = index[topic]
  if not modules then
    return
  end
  for _, module in ipairs(modules) do
    shelf.load(module)
  end
  for _, module in ipairs(modules) do
    for i = 1, size, 4 do
      if held[i] == topic and held[i + 1] == module then
        held[i + 2](held[i + 3])
      end
    end
  end
end

--- Tells whether nothing of a topic is left to load.
---@param topic string
---@return boolean
function shelf.is_complete(topic)
  return not shelf.lazy or complete[topic]
end

--- Holds a shipped module's declaration back, and tells whether it did. Otherwise the caller adds it.
---@param topic string
---@param add fun(spec: table)
---@param spec table
---@return boolean
function shelf.holds(topic, add, spec)
  if shelf.lazy and shelf.module then
    held[size + 1], held[size + 2], held[size + 3], held[size + 4] = topic, shelf.module, add, spec
    size = size + 4
    return true
  elseif shelf.module then
    shelf.note(topic)
  end
  shelf.need(topic)
  return false
end

--- Records in the index that the running module belongs to a topic.
---@param topic string
function shelf.note(topic)
  local modules = index[topic] or {}
  if modules[#modules] ~= shelf.module then
    modules[#modules + 1], index[topic] = shelf.module, modules
  end
end

--- Finds one declaration without completing its topic.
---@param topic string
---@param name string
---@param module string
---@return any
function shelf.peek(topic, name, module)
  shelf.load(module)
  for i = 1, size, 4 do
    if held[i] == topic and held[i + 3].name == name then
      return held[i + 3]
    end
  end
end

return shelf
