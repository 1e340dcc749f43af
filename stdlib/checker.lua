-- The checks of the trial load, which would be too slow for every event.

local tables = require("stdlib.tables")

---@class bridge.Checker
---@field events table<string, boolean> The events that exist.
---@field filters? table<string, boolean> Where filters apply.
---@field problems? string[] While it is set, mistakes are gathered here and do not raise.
---@field warnings string[] What is odd but does no harm.
---@field declared table<string, string> Where each kind and name was met in the present layer of scripts.
---@field file? string The file to blame, where there is no line.
local checker = { events = {}, warnings = {}, declared = {} }

--- Gives "file:line: " for a level of the caller's stack, counted as by `error`.
---@param level integer
---@return string
local function position(level)
  return checker.file and checker.file .. ": " or select(2, pcall(error, "", level + 2))
end

---@param problem string With its position.
local function refuse(problem)
  if not checker.problems then
    error(problem, 0)
  end
  table.insert(checker.problems, problem)
end

--- The fields of each kind of declaration. A "?" marks an optional one.
local shapes = {
  command = {
    name = "string", run = "function", help = "string?", aliases = "table?", owner = "boolean?", share = "string?",
  },
  route = {
    name = "string", match = "function", run = "function",
    before = "string?", after = "string?", order = "number?", forwards = "boolean?",
  },
  action = { name = "string", run = "function" },
  origin = { name = "string", reply = "function", open = "function?", stop = "function?" },
  filter = { name = "string", on = "string", run = "function" },
  on = { event = "string", handler = "function" },
  ["schedule.cron"] = { name = "string", at = "string or function", run = "function", always = "boolean?" },
  ["schedule.handler"] = { name = "string", run = "function" },
  ["helpers.keep"] = { name = "string", args = "table", dir = "string?", env = "table?" },
}

---@param set table
---@return string
local function names(set)
  return table.concat(tables.keys(set), ", ")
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
    local kind, optional = want:match("^([%a ]+)(%??)$")
    if not kind:find(type(spec[key])) and not (spec[key] == nil and optional == "?") then
      return key .. " must be a " .. kind .. ", got " .. type(spec[key])
    end
  end
end

---@param kind string
---@param spec any
---@return string?
local function misnamed(kind, spec)
  if kind == "on" and not checker.events[spec.event] then
    return "unknown event " .. spec.event .. "; the events are " .. names(checker.events)
  elseif kind == "filter" and checker.filters and not checker.filters[spec.on] then
    return "unknown filter point " .. spec.on .. "; filters apply on " .. names(checker.filters)
  end
  for _, name in ipairs(kind == "command" and { spec.name, unpack(spec.aliases or {}) } or {}) do
    if type(name) ~= "string" or #name > 32 or not name:find("^[a-z0-9_]+$") then
      return "name must be 1 to 32 of a-z, 0-9 and _, without the slash, got " .. tostring(name)
    end
  end
end

--- Checks a declaration for the registry, and tells whether it is sound.
---@param kind string
---@param spec any
---@param more? fun(spec: any): string? # Finds a further problem in one that has the right shape.
---@return boolean
function checker.accepts(kind, spec, more)
  local problem, here = misshapen(shapes[kind], spec) or misnamed(kind, spec) or more and more(spec), position(4)
  if problem then
    refuse(here .. "bridge." .. kind .. ": " .. problem)
  elseif spec.name then
    local key = kind .. " " .. spec.name
    local earlier = checker.declared[key]
    if earlier then
      table.insert(checker.warnings, here .. "the " .. key .. " is declared twice, and replaces that of " .. earlier)
    end
    checker.declared[key] = here:sub(1, -3)
  end
  return not problem
end

---@param value any
---@return boolean
local function is_duration(value)
  return type(value) == "string" and value:find("^%d.*%a$") ~= nil and (pcall(bridge.time.seconds, value))
end

--- These settings take a duration, or a number in the unit that they name.
local COUNTS_TIME = { keyboard_minutes = true, media_seconds = true, retention_days = true }

--- Lua takes each of these for true.
local SWITCHES = { ["true"] = true, ["false"] = true, yes = true, no = true, on = true, off = true }

--- Says why a value cannot stand in for a shipped one, if it cannot. A shipped `false` stands for "not set".
---@param what string
---@param key string
---@param shipped any
---@param value any
---@return string?
local function mismatch(what, key, shipped, value)
  if value == nil then
    return "cannot be nil"
  elseif what ~= "settings" then
    return type(value) ~= "string" and type(value) ~= "function" and "must be a string or a function" or nil
  elseif is_duration(shipped) then
    return not pcall(bridge.time.seconds, value) and 'must be a duration such as "' .. shipped .. '"' or nil
  elseif type(value) == "string" and COUNTS_TIME[key] then
    return not pcall(bridge.time.seconds, value) and 'must be a number, or a duration such as "2h" or "30d"' or nil
  elseif type(value) == "function" then
    return "cannot be a function"
  elseif shipped == false and SWITCHES[type(value) == "string" and value:lower() or value] then
    return "is switched with true or false, without quotes"
  elseif shipped ~= false and type(value) ~= type(shipped) then
    return "must be a " .. type(shipped) .. ", got " .. type(value)
  end
end

--- The fields of the settings `transcriber` and `speaker`.
local ENGINE = {
  command = "table?", preset = "string?", url = "string?", model = "string?", language = "string?", voice = "string?",
  ffmpeg = "string?",
}

--- The fields of each entry in the setting `projects`.
local PROJECT = { check = "string or boolean?", setup = "string or boolean?", copy = "table?", engine = "string?" }

--- The fields of each entry in the setting `prices`.
local PRICE = { input = "number", cached = "number", output = "number" }

--- Says what is wrong with a setting's fields, if anything is.
---@param shape table<string, string>
---@param fields any
---@return string?
local function misfilled(shape, fields)
  if shape ~= PROJECT and shape ~= PRICE then
    return misshapen(shape, fields)
  end
  for name, entry in pairs(fields) do
    local problem = type(name) ~= "string" and "expected a " .. (shape == PRICE and "model" or "project") .. "'s name"
      or misshapen(shape, entry)
      or (entry.check == true or entry.setup == true) and "check and setup must be a shell line, or false"
    for index, pattern in pairs(not problem and entry.copy or {}) do
      problem = problem or (type(index) ~= "number" or type(pattern) ~= "string") and "copy must be a list of names"
    end
    if problem then
      return tostring(name) .. ": " .. problem
    end
  end
end

--- Gives the shape of a setting that holds named fields.
---@param key string
---@param shipped any
---@return table<string, string>?
local function shape_of(key, shipped)
  if key == "transcriber" or key == "speaker" then
    return ENGINE
  elseif key == "projects" then
    return PROJECT
  elseif key == "prices" then
    return PRICE
  elseif type(shipped) == "table" and type(next(shipped)) == "string" then
    local shape = {}
    for field, value in pairs(shipped) do
      shape[field] = type(value) .. "?"
    end
    return shape
  end
end

--- Has a setting's table refuse a wrong field that is added to it later.
---@param key string
---@param shape table<string, string>
---@param fields table
local function guard_fields(key, shape, fields)
  setmetatable(fields, {
    __newindex = function(_, field, value)
      local problem = misfilled(shape, { [field] = value })
      if problem then
        refuse(position(2) .. "bridge.settings." .. key .. ": " .. problem)
      else
        rawset(fields, field, value)
      end
    end,
  })
end

--- Wraps settings, words or prompts, so that a wrong assignment is refused at its own line.
---@param what string
---@param values table
---@return table
function checker.guard(what, values)
  local shipped, nested = {}, {}
  for key, value in pairs(values) do
    shipped[key], nested[key] = value, what == "settings" and shape_of(key, value) or nil
    if nested[key] and value then
      guard_fields(key, nested[key], value)
    end
  end
  return setmetatable({}, {
    __index = values,
    __entries = values,
    __newindex = function(_, key, value)
      local problem = shipped[key] == nil and "does not exist" or mismatch(what, key, shipped[key], value)
      local inner = not problem and value and nested[key] and misfilled(nested[key], value)
      if problem or inner then
        local name = "bridge." .. what .. "." .. tostring(key)
        refuse(position(2) .. name .. (inner and ": " .. inner or " " .. problem))
        return
      elseif value and nested[key] then
        guard_fields(key, nested[key], value)
      end
      values[key] = value
    end,
  })
end

--- Lists the functions that a module returns.
---@param module string
---@return string[]
function checker.functions(module)
  local exports, list = require(module), {}
  for name, value in pairs(type(exports) == "table" and exports or {}) do
    list[#list + 1] = type(value) == "function" and name or nil
  end
  table.sort(list)
  return list
end

--- Tells whether a setting, word or prompt exists.
---@param what string
---@param key string
---@return boolean
function checker.exists(what, key)
  return bridge[what][key] ~= nil
end

return checker
