---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---Reads and writes JSON.
---@class bridge.json
bridge.json = {}

---A table used by `bridge.json.encode`.
---@class bridge.json.EncodeOptions
---@field pretty? boolean # Whether to break lines and indent.

---Writes plain data as JSON, with sorted keys.
---
---A table with the keys 1, 2, 3 and so on is an array, and nil or a gap in it is null. An empty table is an object, unless the bridge made it as a list: `bridge.json.decode("[]")` gives an empty array.
---@param value? any # Plain data.
---@param options? bridge.json.EncodeOptions # How to write it.
---@return string result
function bridge.json.encode(value, options) end

---Reads up to 16 MiB of JSON.
---
---null becomes nil, so it leaves a gap in an array. A whole number of 2^53 or more, which Lua cannot hold exactly, becomes a string of its digits.
---@param text string # The text.
---@return any result The value. The code is "invalid" or "too_large".
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.json.decode(text) end
