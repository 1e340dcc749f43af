---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---The stored messages and events.
---@class bridge.inbox
bridge.inbox = {}

---A table used by `bridge.inbox.take_back`.
---@class bridge.inbox.TakeBackResult
---@field versions integer[] # The ids of the earlier versions.
---@field count integer # How many things it took back.

---Handles a finished message or event again, behind those that are waiting.
---
---The code is gone when it is no longer stored, or not finished, and superseded for an edit that has been edited again.
---@param id integer # The message's id.
---@param route? string # The route that must take it.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.inbox.retry(id, route) end

---Ends the earlier handlers of this event's chat or topic, and drops what runaway ones have yet to send.
---
---A handler gets two seconds from its start to finish by itself, and one that is in a run is left to agent.stop.
---@param everywhere? boolean # Also end those of every other place. Only the owner ends other people's.
---@return integer? result How many there were.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.inbox.stop(everywhere) end

---For an edited message, takes back the notes, directives and timers that its earlier versions made.
---
---A note that has been changed since stays, and so does a timer that was given an id.
---@return bridge.inbox.TakeBackResult? result What it found.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.inbox.take_back() end

---Claims the forwards that follow this typed message within a second.
---
---Each then has the data as its lead.
---@param data any # Plain data.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.inbox.claim(data) end

---Records how this event was routed. The router does this.
---@param route string # The route's name.
---@param why? string # What made it match.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.inbox.note(route, why) end

---Records that a filter has refused this event's run, for its receipt.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.inbox.refused() end

---Counts this handler's messages, edits and reactions.
---@return integer? result The number so far.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.inbox.said() end
