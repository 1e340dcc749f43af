-- The checks of the trial load, which would be too slow for every event.

---@class bridge.Checker
---@field events table<string, boolean> The events that exist.
---@field warnings string[] What is odd but does no harm.
---@field declared table<string, boolean> The kinds and names met in the present layer of scripts.
local checker = { events = {}, warnings = {}, declared = {} }

--- The fields of each kind of declaration. A "?" marks an optional one.
local shapes = {
  command = { name = "string", run = "function", help = "string?", aliases = "table?", owner = "boolean?" },
  route = {
    name = "string", match = "function", run = "function",
    before = "string?", after = "string?", order = "number?", forwards = "boolean?",
  },
  action = { name = "string", run = "function" },
  origin = { name = "string", reply = "function", open = "function?", stop = "function?" },
  filter = { name = "string", on = "string", run = "function" },
  on = { event = "string", handler = "function" },
}

---@param set table
---@return string
local function names(set)
  local list = {}
  for name in pairs(set) do
    list[#list + 1] = name
  end
  table.sort(list)
  return table.concat(list, ", ")
end

---@param shape table<string, string>
---@param spec any
---@return string?
local function misshapen(shape, spec)
  if type(spec) ~= "table" then
    return "expected a table, got " .. type(spec)
  end
  for key in pairs(spec) do
    if not shape[key] then
      return "unknown field " .. tostring(key) .. "; the fields are " .. names(shape)
    end
  end
  for key, want in pairs(shape) do
    local kind, optional = want:match("^(%a+)(%??)$")
    if type(spec[key]) ~= kind and not (spec[key] == nil and optional == "?") then
      return key .. " must be a " .. kind .. ", got " .. type(spec[key])
    end
  end
end

--- Says what is wrong with a declaration, if anything.
---@param kind string
---@param spec any
---@param shape? table<string, string> For a kind from outside the registry.
---@return string?
function checker.declaration(kind, spec, shape)
  local problem = misshapen(shape or shapes[kind], spec)
  if problem then
    return problem
  elseif kind == "on" and not checker.events[spec.event] then
    return "unknown event " .. spec.event .. "; the events are " .. names(checker.events)
  elseif kind == "on" then
    return nil
  elseif kind == "command" and (#spec.name > 32 or not spec.name:find("^[a-z0-9_]+$")) then
    return "name must be 1 to 32 of a-z, 0-9 and _, without the slash, got " .. spec.name
  end
  local key = kind .. " " .. spec.name
  if checker.declared[key] then
    table.insert(checker.warnings, "the " .. key .. " is declared twice, and only the later one counts")
  end
  checker.declared[key] = true
end

---@param value any
---@return boolean
local function is_duration(value)
  return type(value) == "string" and value:find("^%d.*%a$") ~= nil and (pcall(bridge.time.seconds, value))
end

--- Says why a value cannot stand in for a shipped one, if it cannot. A shipped `false` stands for "not set".
---@param what string
---@param shipped any
---@param value any
---@return string?
local function mismatch(what, shipped, value)
  if value == nil then
    return "cannot be nil"
  elseif what ~= "settings" then
    return type(value) ~= "string" and type(value) ~= "function" and "must be a string or a function" or nil
  elseif is_duration(shipped) then
    return not pcall(bridge.time.seconds, value) and 'must be a duration such as "' .. shipped .. '"' or nil
  elseif type(value) == "function" then
    return "cannot be a function"
  elseif shipped ~= false and type(value) ~= type(shipped) then
    return "must be a " .. type(shipped) .. ", got " .. type(value)
  end
end

--- Wraps settings, words or prompts, so that a wrong assignment raises at its own line.
---@param what string
---@param values table
---@return table
function checker.guard(what, values)
  local shipped = {}
  for key, value in pairs(values) do
    shipped[key] = value
  end
  return setmetatable({}, {
    __index = values,
    __newindex = function(_, key, value)
      local problem = shipped[key] == nil and "does not exist" or mismatch(what, shipped[key], value)
      if problem then
        error("bridge." .. what .. "." .. tostring(key) .. " " .. problem, 2)
      end
      values[key] = value
    end,
  })
end

return checker
