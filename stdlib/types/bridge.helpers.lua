---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---Programs that the bridge keeps running, declared with bridge.helpers.keep. One that ran for a while comes straight back, and one that ends within seconds waits five minutes.
---@class bridge.helpers
bridge.helpers = {}

---A program that stays in the foreground while it works.
---@class bridge.Helper
---@field name string # Lower-case letters, digits, - and _.
---@field args string[] # The program and its arguments.
---@field dir? string # The working folder, as for bridge.fs; by default the workspace.
---@field env? table<string, string> # Variables to add to the environment.

---Lists the helpers.
---@return bridge.HelperStatus[]? result The status of each, by name.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.helpers.list() end

---Turns a helper off until the next reboot, or on again.
---
---The code is not_found for an unknown name. Switching on a helper that waits tries it at once.
---@param name string # The helper's name.
---@param on boolean # Whether it should run.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.helpers.switch(name, on) end

---Checks declarations, and starts nothing.
---
---The code is invalid.
---@param helpers bridge.Helper[] # The declarations.
---@return boolean? result
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.helpers.check(helpers) end
