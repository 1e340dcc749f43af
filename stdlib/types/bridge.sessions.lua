---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---Agents and scripts that use `bridge notify`, `ask` and `listen`. What a handler gives them is stored with its other work, and reaches them when it next waits or ends.
---
---For another user the code is not_shared, or a list is empty, unless the setting `share` has sessions.
---@class bridge.sessions
bridge.sessions = {}

---A table used by `bridge.sessions.original`.
---@class bridge.sessions.OriginalResult
---@field id integer # The message's id.
---@field session string # The session's name, in lower case.

---A table used by `bridge.sessions.stop`.
---@class bridge.sessions.StopResult
---@field waits integer # How many asks and listens it ended.
---@field questions bridge.SessionQuestion[] # The questions that it closed.

---Lists the live sessions.
---@return bridge.Session[]? result Them in order of name.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.sessions.list() end

---Finds a session, live or not.
---@param name string # The session's name, in any case of letters.
---@return bridge.Session? result It, or nil.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.sessions.find(name) end

---Finds a session's question.
---@param id string # The question's id.
---@return bridge.SessionQuestion? result It while it is open, or else nil.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.sessions.question(id) end

---Records the message that puts a question, which then can be answered.
---
---The code is closed when the session no longer waits.
---@param id string # The question's id.
---@param sent integer # What chat.send returned.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.sessions.posed(id, sent) end

---Answers a question with the message or press that is being handled.
---
---The code is closed, early for a message older than the question, or inexact unless the owner typed its exact phrase. These checks read what Telegram sent, so no script can waive them.
---@param id string # The question's id.
---@param text string # What the session's ask prints.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.sessions.answer(id, text) end

---Keeps this message for a session until one of its listens has printed it.
---
---A session gets each message once. The code is unknown, or full when 1000 are kept.
---@param name string # The session's name.
---@param text string # What the session's listen prints.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.sessions.deliver(name, text) end

---Takes back a message that is kept for a session.
---@param name string # The session's name.
---@param id integer # The message's id.
---@return boolean? result False if a listen has had it.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.sessions.withdraw(name, id) end

---Looks for an earlier version of this message among those kept for sessions.
---@return bridge.sessions.OriginalResult? result It, or nil.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.sessions.original() end

---Keeps later messages from reaching a session until this handler ends.
---
---Call it before waiting for something that goes into sessions.deliver.
---@param name string # The session's name, in any case of letters.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.sessions.hold(name) end

---Saves an attachment where a session can read it.
---
---The code is too_big past Telegram's limit of 20 MB.
---@param file bridge.Attachment # One of a message's attachments.
---@return string? result Its path.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.sessions.download(file) end

---Ends a session's present asks and listens with exit code 4.
---@param name string # The session's name, in any case of letters.
---@return bridge.sessions.StopResult? result What it ended. It has no effect on a later wait.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.sessions.stop(name) end
