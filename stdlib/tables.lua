-- What Lua's own table library lacks.

local tables = {}

--- Lists one field of each item.
---@param list table[]
---@param field string
---@return any[]
function tables.pluck(list, field)
  local values = {}
  for i, item in ipairs(list) do
    values[i] = item[field]
  end
  return values
end

--- Lists a table's keys in order.
---@param map table
---@param before? fun(a: any, b: any): boolean
---@return any[]
function tables.keys(map, before)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys, before)
  return keys
end

--- Lays the fields of one table over another, and returns that.
---@param base table
---@param fields table?
---@return table
function tables.merge(base, fields)
  for key, value in pairs(fields or {}) do
    base[key] = value
  end
  return base
end

return tables
