---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---Finding notes, conversations and files again. A user finds their own conversations, and the notes if those are theirs or shared.
---@class bridge.search
bridge.search = {}

---A table used by `bridge.search.find`.
---@class bridge.search.FindOptions
---@field words string # What must all occur, in any case and with any accents. Quotation marks keep words together.
---@field skip? integer # How many hits to pass over.
---@field limit? integer # How many to return, up to 50. By default 10.
---@field patience? bridge.Duration # How long to wait for the index. By default until it is ready.

---One page of hits.
---@class bridge.Found
---@field hits bridge.Hit[] # Best first.
---@field more? boolean # Further hits follow these.
---@field no_notes? string # Why the notes could not be searched.

---A note, or one exchange of a conversation.
---@class bridge.Hit
---@field id string # What opens it.
---@field kind "note"|"conversation" # What it is.
---@field title string # A note's path in the notes folder, or the start of what was asked.
---@field time number # When the note was changed, or the answer given.
---@field lines? string[] # Up to two lines that match, cut to 120 characters.
---@field file? string # A note's absolute path.
---@field conversation? string # The conversation's name.
---@field thread? any # The bridge.Thread that the answer was sent with, if any.
---@field dir? string # The conversation's folder, unless it is the usual one.
---@field session? string # The agent's session id.
---@field asked? string # Once opened, the user's own words.
---@field text? string # Once opened, the whole note or answer.

---A file or folder that is ready to send.
---@class bridge.Packed
---@field path string # The copy to send, which lasts until the handler ends.
---@field name string # The name to send it under.
---@field source string # The absolute path of what was packed.
---@field files? integer # For a folder, how many files its zip holds.
---@field left_out? integer # How many secrets, links, .git folders and unreadable files the zip lacks.
---@field named? string[] # The first five of those.

---Searches the notes and past conversations.
---
---The code is bad_words for none or over 50, and indexing when patience has run out. The indexing goes on.
---@param options bridge.search.FindOptions # What to look for.
---@return bridge.Found? result The best hits.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.search.find(options) end

---Reads a hit.
---@param id string # The hit's id.
---@return bridge.Hit? result It with its whole text. The code is gone if it is not there, or not this user's.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.search.open(id) end

---Gets a file ready to send, or zips a folder, without anything secret.
---
---The codes are owner_only, not_found, denied, secret, empty and too_big.
---@param paths string[] # The first that exists is taken. A relative one is looked for in the notes, then in the workspace.
---@return bridge.Packed? result The copy.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.search.pack(paths) end
