---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---The page that shows what the bridge is doing.
---@class bridge.dashboard
bridge.dashboard = {}

---A table used by `bridge.dashboard.open`.
---@class bridge.dashboard.OpenChange
---@field on? boolean # Switches it on, or off until the next reboot.
---@field new_key? boolean # Replaces the key, which shuts out every browser that has the old one.

---Where the dashboard is, or why it is not there.
---@class bridge.DashboardState
---@field off? "switched"|"setting" # Why it is off: until the next reboot, or by the setting.
---@field loopback? string # Its address on this computer.
---@field tailscale? string # Its address on the tailnet.
---@field error? string # Why an address is missing.

---Finds the dashboard, after any change.
---
---They hold the key, so show them to the owner only.
---@param change? bridge.dashboard.OpenChange # What to alter first.
---@return bridge.DashboardState? result Its addresses.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.dashboard.open(change) end

---Lists an error on the page, which keeps the latest five for a week.
---@param text string # The error. The page gets its first 1,000 characters.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.dashboard.error(text) end
