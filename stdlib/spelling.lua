-- Forgives what a phone's keyboard does to a name: capitals, a closing full stop, and one slip of the thumb.

local format = require("format")

local spelling = {}

--- Finds the only name that passes a test, with both sides made plain.
---@param text string
---@param names string[]
---@param fits fun(typed: string, name: string): boolean
---@return integer? index
local function only(text, names, fits)
  local typed, found = format.plain(text), nil
  for i, name in ipairs(names) do
    if name == text then
      return i
    elseif fits(typed, format.plain(name)) then
      found = found == nil and i
    end
  end
  return found or nil
end

--- Tells whether at most one letter is wrong, missing, extra or swapped with the next.
---@param a string
---@param b string
---@return boolean
local function one_slip(a, b)
  if math.abs(#a - #b) > 1 or #b < 3 then
    return false
  end
  local i = 1
  while i <= #a and a:byte(i) == b:byte(i) do
    i = i + 1
  end
  return a:sub(i + 1) == b:sub(i + 1) or a:sub(i + 1) == b:sub(i) or a:sub(i) == b:sub(i + 1)
    or a:sub(i, i + 1) == b:sub(i, i + 1):reverse() and a:sub(i + 2) == b:sub(i + 2)
end

--- Finds the name that a text spells out, as "Staging." does "staging".
---@param text string
---@param names string[]
---@return integer? index Nil if none fits, or several do.
function spelling.same(text, names)
  return only(text, names, rawequal)
end

--- Finds the name that a text probably means. That is a guess: offer it, and do not act on it.
---@param text string
---@param names string[]
---@return integer? index Nil if none fits, or several do.
function spelling.near(text, names)
  return only(text, names, one_slip)
end

return spelling
