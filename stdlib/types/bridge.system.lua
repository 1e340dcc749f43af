---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---The daemon itself.
---@class bridge.system
bridge.system = {}

---The daemon's state at one moment.
---@class bridge.Status
---@field version string # The version of the bridge.
---@field pid integer # The daemon's process id.
---@field started number # When the daemon started.
---@field paused boolean # Whether runs are kept from starting.
---@field polling bridge.Health # How receiving is going.
---@field unsent integer # How many messages wait to be sent.
---@field parked? integer # How many of those wait for their chat to write, as when it has blocked the bot.
---@field send_error? string # Why sending is failing.
---@field runs bridge.RunInfo[] # The runs that are going or waiting.
---@field generation integer # The number of the scripts in use, which grows with each reload.
---@field goroutines? integer # How many goroutines the daemon has.
---@field no_sandbox? "off"|"missing"|"broken"|"unsupported"|"agent" # Why agents' commands have no sandbox. With agent, a newer version of it has failed its trial.
---@field script_error? string # Why the scripts on disk are not the ones in use.

---Looks at the daemon, without any network call.
---@return bridge.Status? result Its state. Another user gets only their own runs.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.system.status() end
