---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---This computer.
---@class bridge.machine
bridge.machine = {}

---How busy the computer is.
---@class bridge.MachineLoad
---@field cpu number # How busy the processors are, from 0 to 100.
---@field cores integer # How many there are.
---@field memory bridge.Space # The main memory.

---How full the memory or a disk is.
---@class bridge.Space
---@field total integer # Its size in bytes.
---@field free integer # The bytes that programs can still use.
---@field percent number # How much of it is in use, from 0 to 100.

---A file system.
---@class bridge.Disk
---@field path string # Where it is mounted, or the path that was asked about.
---@field total integer # Its size in bytes.
---@field free integer # The bytes that programs can still use.
---@field percent number # How much of it is in use, from 0 to 100.

---Watches the processor and memory for a fifth of a second.
---@return bridge.MachineLoad? result What it saw.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.machine.load() end

---Measures file systems.
---@param paths? string[] # A path on each, as for bridge.fs. By default every local disk.
---@return bridge.Disk[]? result Those that answer within 0.4 seconds.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.machine.disks(paths) end
