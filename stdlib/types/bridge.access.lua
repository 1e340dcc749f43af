---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---Whose event this is. One that is no message or press belongs to the user who caused it: a timer to whoever set it, and a schedule or anything from the computer to the owner.
---@class bridge.access
bridge.access = {}

---Tells whether this event may reach something of the owner's.
---@param what? "workspace"|"notes"|"projects"|"directives"|"builds"|"sessions"|"extensions" # What to reach. Without it, only the owner may.
---@return boolean? result True for the owner, and for another user if the setting `share` has it.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.access.may(what) end
