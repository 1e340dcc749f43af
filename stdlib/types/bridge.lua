---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---Seconds, or text such as `"500ms"`, `"90s"`, `"1h30m"`, `"2d"` or `"1w"`.
---@alias bridge.Duration number|string

---What the bridge offers to scripts.
---@class bridge
bridge = {}
