-- Carries what a test changes in settings, words and prompts to the state of each event.

local changes = {}

local TABLES = { "settings", "words", "prompts" }

--- The test's assignments, by table and key.
changes.made = {}

---@type function[]
local undo = {}

--- Makes the three tables of this state check and record each assignment.
---@param changed fun(name: string, key: string)
function changes.record(changed)
  local checker = require("stdlib.checker")
  for _, name in ipairs(TABLES) do
    local values = bridge[name]
    local guard = checker.guard(name, values)
    bridge[name] = setmetatable({}, {
      __index = values,
      __newindex = function(_, key, value)
        local old = values[key]
        guard[key] = value
        undo[#undo + 1] = function()
          values[key] = old
        end
        changes.made[name] = changes.made[name] or {}
        changes.made[name][key] = value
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
    for key, value in pairs(values) do
      bridge[name][key] = value
    end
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
