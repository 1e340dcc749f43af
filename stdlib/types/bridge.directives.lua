---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---The owner's standing orders.
---
---For another user the code is not_shared, or a list is empty, unless the setting `share` has directives.
---@class bridge.directives
bridge.directives = {}

---One entry of the directives file.
---@class bridge.Directive
---@field id string # A short name that never changes.
---@field at number # When it was received, to the minute.
---@field text string # The owner's exact words.
---@field acks? string[] # The acknowledgements, oldest first.
---@field received boolean # False if the entry was written or changed by editing the file.

---How many directives there are.
---@class bridge.DirectiveCount
---@field all integer # How many there are.
---@field unacked integer # How many of them no agent has acknowledged.
---@field bytes integer # The length of all their texts.

---Appends a directive, dated like the message that is being handled.
---@param text string # The owner's words, at most 256 KB.
---@return string? result Its id, once it is on disk. The code is owner_only unless the event is the owner's own message, not a forward, or their press.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.directives.add(text) end

---Takes a directive out of the file and the ledger.
---@param id string # The directive's id.
---@return bridge.Directive? result It. The codes are owner_only and gone.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.directives.retire(id) end

---Reads the directives.
---@param unacked? boolean # Leave out those that are acknowledged.
---@return bridge.Directive[]? result Them, oldest first.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.directives.list(unacked) end

---Counts the directives.
---@return bridge.DirectiveCount? result The numbers.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.directives.count() end
