-- The `assert` of tests. As in Busted, what is expected comes first.

local harness = require("stdlib.testing.harness")
local tables = require("stdlib.tables")

local plain_assert = assert

---@class bridge.testing.Assert
---@overload fun(value: any, message?: string): any
local checks = setmetatable({}, {
  __call = function(_, ...)
    return plain_assert(...)
  end,
})

---@param a any
---@param b any
---@return boolean
local function in_order(a, b)
  if type(a) == "number" and type(b) == "number" then
    return a < b
  end
  return type(a) .. tostring(a) < type(b) .. tostring(b)
end

--- Writes a value with one entry on each line, so that a diff points at what differs.
---@param value any
---@param indent? string
---@return string
local function show(value, indent)
  indent = indent or ""
  if type(value) == "string" then
    return '"' .. value .. '"'
  elseif type(value) ~= "table" then
    return tostring(value)
  elseif #indent > 16 then
    return "{...}"
  end
  local keys, lines = tables.keys(value, in_order), { "{" }
  for i, key in ipairs(keys) do
    local label = key == i and "" or (type(key) == "string" and key or "[" .. tostring(key) .. "]") .. " = "
    lines[i + 1] = indent .. "  " .. label .. show(value[key], indent .. "  ") .. ","
  end
  return #keys == 0 and "{}" or table.concat(lines, "\n") .. "\n" .. indent .. "}"
end

---@param a any
---@param b any
---@return boolean
local function same(a, b)
  if a == b or type(a) ~= "table" or type(b) ~= "table" then
    return a == b
  end
  for key, value in pairs(a) do
    if not same(value, b[key]) then
      return false
    end
  end
  for key in pairs(b) do
    if a[key] == nil then
      return false
    end
  end
  return true
end

---@param problem string
---@param note string?
local function fail(problem, note)
  error((note and tostring(note) .. ": " or "") .. problem)
end

---@param expected any
---@param actual any
---@return string
local function difference(expected, actual)
  local diff = harness.diff(show(expected), show(actual))
  if diff == "" then
    return "the values look alike but are not one and the same; assert.same compares tables by content"
  end
  return "the values differ\n" .. diff:gsub("\n@@[^\n]*", "", 1)
end

--- Fails unless the values are equal, as by `==`.
---@param expected any
---@param actual any
---@param note? string
function checks.equal(expected, actual, note)
  if expected ~= actual then
    fail(difference(expected, actual), note)
  end
end

--- Fails unless the values have the same content, at any depth.
---@param expected any
---@param actual any
---@param note? string
function checks.same(expected, actual, note)
  if not same(expected, actual) then
    fail(difference(expected, actual), note)
  end
end

--- Fails unless a Lua pattern is found in a text.
---@param pattern string
---@param text any
---@param note? string
function checks.matches(pattern, text, note)
  if type(text) ~= "string" or not text:find(pattern) then
    fail("expected a match for " .. show(pattern) .. " in " .. show(text), note)
  end
end

--- Fails if a Lua pattern is found in a text.
---@param pattern string
---@param text any
---@param note? string
function checks.not_matches(pattern, text, note)
  if type(text) ~= "string" or text:find(pattern) then
    fail("expected a text with no match for " .. show(pattern) .. ", got " .. show(text), note)
  end
end

--- Fails unless a text holds another, character for character.
---@param part string
---@param text any
---@param note? string
function checks.contains(part, text, note)
  if type(text) ~= "string" or not text:find(part, 1, true) then
    fail("expected " .. show(part) .. " in " .. show(text), note)
  end
end

--- Fails if the value is nil or false.
---@param value any
---@param note? string
function checks.truthy(value, note)
  if not value then
    fail("expected a true value, got " .. show(value), note)
  end
end

--- Fails unless the value is nil or false.
---@param value any
---@param note? string
function checks.falsy(value, note)
  if value then
    fail("expected nil or false, got " .. show(value), note)
  end
end

--- Fails unless the value is nil.
---@param value any
---@param note? string
function checks.is_nil(value, note)
  checks.equal(nil, value, note)
end

--- Fails unless the value is true.
---@param value any
---@param note? string
function checks.is_true(value, note)
  checks.equal(true, value, note)
end

--- Fails unless the value is false.
---@param value any
---@param note? string
function checks.is_false(value, note)
  checks.equal(false, value, note)
end

--- Fails unless a function raises an error that holds a text.
---@param body function
---@param part? string
function checks.has_error(body, part)
  local ok, problem = pcall(body)
  if ok then
    fail("expected an error")
  end
  checks.contains(part or "", tostring(problem))
end

checks.equals = checks.equal
checks.are = checks
checks.is = checks

return checks
