---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---Where the owner is: at the keyboard, or wherever the phone last declared.
---@class bridge.presence
bridge.presence = {}

---What is known about the owner at one moment.
---@class bridge.Presence
---@field summary string # The first that holds of keyboard, driving, home, out and away.
---@field away boolean # No input in the last three minutes is known of.
---@field idle_seconds? integer # Seconds since the last input; absent if unknown.
---@field place? string # home or out; absent if not declared in the last six hours.
---@field place_until? integer # When the place expires, in Unix seconds.
---@field mode? string # driving; absent once parked, or after 45 minutes.
---@field mode_until? integer # When the mode expires, in Unix seconds.

---What the phone has declared, less what has expired.
---@class bridge.DeclaredPresence
---@field place? string # home or out; absent if not declared in the last six hours.
---@field place_until? integer # When the place expires, in Unix seconds.
---@field mode? string # driving; absent once parked, or after 45 minutes.
---@field mode_until? integer # When the mode expires, in Unix seconds.

---Finds out where the owner is.
---
---It asks the desktop for the idle time, which can take up to two seconds. Unknown counts as away.
---@return bridge.Presence? result The facts.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.presence.get() end

---Reads only what the phone has declared, which is quick.
---@return bridge.DeclaredPresence? result The place and the mode.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.presence.declared() end

---Declares a place or a mode.
---
---The code is invalid for another word. Within 20 seconds after home, out is ignored.
---@param state string # home, out, driving or parked.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.presence.set(state) end
