-- Carries what a test changes in settings, words and prompts to the state of each event.

local tables = require("stdlib.tables")

local changes = {}

local TABLES = { "settings", "words", "prompts" }

--- The test's assignments, by table and key.
changes.made = {}

---@type function[]
local undo = {}

---@param value any
---@return any
local function copy(value)
  if type(value) ~= "table" then
    return value
  end
  local result = {}
  for key, item in pairs(value) do
    result[key] = copy(item)
  end
  return result
end

--- Makes the three tables of this state check and record each assignment.
---@param changed fun(name: string, key: string)
function changes.record(changed)
  local checker = require("stdlib.checker") -- not at the top, where each event would load it
  for _, name in ipairs(TABLES) do
    local values = bridge[name]
    local guard = checker.guard(name, values)
    local function note(key, old)
      undo[#undo + 1] = function()
        values[key] = old
      end
      changes.made[name] = changes.made[name] or {}
      changes.made[name][key] = values[key]
    end
    bridge[name] = setmetatable({}, {
      __entries = values,
      -- A test may change a table in place, so it gets a copy that counts as assigned.
      __index = function(_, key)
        if type(values[key]) == "table" and (changes.made[name] or {})[key] == nil then
          local old = values[key]
          values[key] = copy(old)
          note(key, old)
        end
        return values[key]
      end,
      __newindex = function(_, key, value)
        local old = values[key]
        guard[key] = value
        note(key, old)
        changed(name, key)
      end,
    })
  end
end

--- Takes back what was recorded.
function changes.reset()
  while #undo > 0 do
    table.remove(undo)()
  end
  changes.made = {}
end

--- Runs in the state of an event, after the scripts have loaded.
---@param made table<string, table>
---@param setups function[]
function changes.apply(made, setups)
  for name, values in pairs(made) do
    tables.merge(bridge[name], values)
  end
  for _, setup in ipairs(setups) do
    setup()
  end
end

--- Runs in a state that has loaded no script.
---@param name string
---@return table
function changes.shipped(name)
  return require("shipped." .. name)
end

return changes
