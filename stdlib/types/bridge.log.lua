---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---Writes to the bridge's log.
---
---The message and each field are cut to 4,000 characters, and the bot's token is removed. A script's top level runs for every event, and so does a call there.
---@class bridge.log
bridge.log = {}

---Logs a detail that helps to find a fault.
---@param message string # What happened.
---@param fields? table<string, any> # Up to 50 named values of plain data.
function bridge.log.debug(message, fields) end

---Logs something that happened.
---@param message string # What happened.
---@param fields? table<string, any> # Up to 50 named values of plain data.
function bridge.log.info(message, fields) end

---Logs something that may need attention.
---@param message string # What happened.
---@param fields? table<string, any> # Up to 50 named values of plain data.
function bridge.log.warn(message, fields) end

---Logs a failure. It does not raise.
---@param message string # What happened.
---@param fields? table<string, any> # Up to 50 named values of plain data.
function bridge.log.error(message, fields) end
