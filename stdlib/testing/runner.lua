-- describe, it, before_each and after_each, and the host's way to run what they declare.
-- luacheck: globals describe it before_each after_each assert bot

local tables = require("stdlib.tables")
local world = require("stdlib.testing.world")

local runner = {}

---@class bridge.testing.Group
---@field prefix string
---@field before function[]
---@field after function[]
---@field parent? bridge.testing.Group

---@type { name: string, body: function, group: bridge.testing.Group }[]
local tests = {}
---@type bridge.testing.Group?
local group = { prefix = "", before = {}, after = {} }

---@param body any
---@return bridge.testing.Group
local function open_group(body)
  if type(body) ~= "function" then
    error("expected a function, got " .. type(body), 3)
  end
  return group or error("tests cannot be declared inside a test", 3)
end

--- Groups tests under a name.
---@param name string
---@param body function
function describe(name, body)
  local parent = open_group(body)
  group = { prefix = parent.prefix .. name .. " ", before = {}, after = {}, parent = parent }
  body()
  group = parent
end

--- Declares a test. It starts with an empty chat and store, and the clock at Monday 7 January 2030, 09:00 UTC.
---@param name string
---@param body function
function it(name, body)
  local parent = open_group(body)
  tests[#tests + 1] = { name = parent.prefix .. name, body = body, group = parent }
end

--- Runs a function before each test of this group.
---@param body function
function before_each(body)
  table.insert(open_group(body).before, body)
end

--- Runs a function after each test of this group, also after one that failed.
---@param body function
function after_each(body)
  table.insert(open_group(body).after, body)
end

--- Runs the top level of a file of tests.
---@param module string
---@return string[] names
function runner.collect(module)
  rawset(_G, "assert", require("stdlib.testing.assert"))
  require(module)
  group = nil
  return tables.pluck(tests, "name")
end

---@param of bridge.testing.Group?
local function prepare(of)
  if of then
    prepare(of.parent)
    for _, body in ipairs(of.before) do
      body()
    end
  end
end

---@param number integer
function runner.run(number)
  --- The chat, the agent, the clock and the rest of a test's world.
  bot = world.reset()
  prepare(tests[number].group)
  tests[number].body()
end

---@param number integer
function runner.finish(number)
  ---@type bridge.testing.Group?
  local of = tests[number].group
  while of do
    for _, body in ipairs(of.after) do
      body()
    end
    of = of.parent
  end
end

return runner
