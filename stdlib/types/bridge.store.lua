---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---Plain data that outlasts handlers, reloads and restarts. Globals do not: each event runs in a fresh Lua state. A value may take 1 MB as JSON, and is on disk when the call returns.
---@class bridge.store
bridge.store = {}

---Reads a value.
---@param key string # The value's name, at most 1 KB.
---@return any result The value, or nil.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.store.get(key) end

---Writes or removes a value.
---@param key string # The value's name, at most 1 KB.
---@param value? any # Plain data, or nil to remove the key.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.store.set(key, value) end

---Changes a value atomically.
---
---If another handler writes the key meanwhile, change is called again, so it should do nothing else.
---@param key string # The value's name, at most 1 KB.
---@param change fun(old: any): any # Gets the old value or nil, and returns the new one or nil.
---@return any result The new value.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.store.update(key, change) end

---Lists keys.
---@param prefix? string # What the keys must start with.
---@return string[]? result Them in order.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.store.keys(prefix) end
