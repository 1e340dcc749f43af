---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---The folders directly under BRIDGE_PROJECT_ROOTS and the repositories directly in those, as they are now. Without that setting the code is no_roots.
---
---For another user the code is not_shared, or a list is empty, unless the setting `share` has projects.
---@class bridge.project
bridge.project = {}

---One folder under a root.
---@class bridge.Project
---@field name string # A name that resolves exactly: the folder's, or org/api for a nested repository. It starts with root/ if two roots have it, and on another computer with that one's name.
---@field path string # The absolute path, with links resolved.

---What a name stands for.
---@class bridge.ProjectMatch
---@field status string # found, ambiguous or unknown.
---@field query string # The name as it was typed.
---@field project? bridge.Project # The project, when found.
---@field exact boolean # The whole name was given, not a part of it.
---@field candidates? bridge.Project[] # The projects that fit, when ambiguous.

---A table used by `bridge.project.split`.
---@class bridge.project.SplitResult
---@field match bridge.ProjectMatch # What the name stands for.
---@field rest string # The text after the name.

---An agent's session that can be resumed.
---@class bridge.ProjectSession
---@field id string # The id to resume it with
---@field last_activity number # When its transcript was last written
---@field title string # Its name, else its summary, else its first prompt; one line of up to 120 characters
---@field headless boolean # True if a program started it, false if a person did in a terminal or an editor

---Lists the projects.
---@return bridge.Project[]? result Them sorted by name.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.project.list() end

---Looks a name up: whole, then as a prefix, then as a part, ignoring case.
---@param name string # The name as it was typed.
---@return bridge.ProjectMatch? result What it stands for.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.project.resolve(name) end

---Finds the project that a text starts with, whose name may have spaces.
---@param text string # The text.
---@return bridge.project.SplitResult? result What the name stands for, and the text after it.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.project.split(text) end

---Lists the agent's sessions that were started in a folder.
---@param dir string # The folder.
---@param limit integer # How many to list at most, up to 500.
---@return bridge.ProjectSession[]? result Them, latest first.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.project.sessions(dir, limit) end
