---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---Files and folders.
---
---`~` is the user's home, and a relative path starts in the bridge's `workspace` folder. The bridge's own `.env` and `state` folder are refused, by whatever path, as are `/proc/*/environ` and `/proc/*/mem`.
---
---The codes of failure are "not_found", "denied", "too_large" and "failed".
---@class bridge.fs
bridge.fs = {}

---A file or folder.
---@class bridge.fs.Entry
---@field name string # The last part of the path.
---@field path string # The absolute path.
---@field type "file"|"folder"|"other" # What it is, or what it links to.
---@field size integer # The size in bytes.
---@field modified number # When it last changed.

---Reads a file of up to 16 MiB.
---@param path string # The path.
---@return string? result Its bytes.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.fs.read(path) end

---Replaces a file in one step, so that no reader sees half of it.
---
---Missing folders are made. A new file is private to the user.
---@param path string # The path.
---@param content string # The bytes to write, up to 16 MiB.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.fs.write(path, content) end

---Adds to the end of a file, making it and its folders if need be.
---@param path string # The path.
---@param content string # The bytes to write, up to 16 MiB.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.fs.append(path, content) end

---Lists a folder of up to 50,000 entries.
---@param path string # The path.
---@return bridge.fs.Entry[]? result Them sorted by name.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.fs.list(path) end

---Describes a file or folder.
---@param path string # The path.
---@return bridge.fs.Entry? result
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.fs.stat(path) end

---Removes a file, a link or an empty folder.
---@param path string # The path.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.fs.remove(path) end

---Makes a folder and its parents, unless it is there.
---@param path string # The path.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.fs.mkdir(path) end
