---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---The difference between two commits or trees. No external diff, textconv or pager runs, and a secret file is only named.
---
---The codes of failure are no_repository, no_file and git_failed. The shipped module features.builds.diff shows one in the chat.
---
---For another user the code is not_shared, or a list is empty, unless the setting `share` has projects.
---@class bridge.diff
bridge.diff = {}

---A table used by `bridge.diff.files`.
---@class bridge.diff.FilesOptions
---@field skip? integer # How many files to pass over.
---@field limit? integer # How many to list. By default 200.

---A table used by `bridge.diff.page`.
---@class bridge.diff.PageOptions
---@field title string # The page's heading.
---@field binary string # What stands for the lines of a binary file.
---@field secret string # What stands for those of a secret file.
---@field too_large string # What stands for those that the page has no room for.
---@field number? integer # The number of the one file to show. By default all are.

---Lists the changed files.
---@param range bridge.DiffRange # What to compare.
---@param options? bridge.diff.FilesOptions # Which files.
---@return bridge.DiffListing? result Some of them, and the totals of all.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.diff.files(range, options) end

---Reads one file's hunks, with tabs as spaces and hidden characters spelled out.
---@param range bridge.DiffRange # What to compare.
---@param number integer # The file's number.
---@return string? result Their first MiB. A binary, secret or merely renamed file has none.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.diff.text(range, number) end

---Writes the patch.
---@param range bridge.DiffRange # What to compare.
---@return string? result The path of a new file, for the caller to remove.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.diff.patch(range) end

---Writes one self-contained HTML page with highlighting, for a phone.
---@param range bridge.DiffRange # What to compare.
---@param options bridge.diff.PageOptions # What the page says and shows.
---@return string? result The path of a new file, for the caller to remove.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.diff.page(range, options) end
