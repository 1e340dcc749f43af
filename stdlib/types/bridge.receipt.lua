---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---What happened to a message.
---@class bridge.receipt
bridge.receipt = {}

---A table used by `bridge.receipt.story`.
---@class bridge.receipt.StoryQuery
---@field id? integer # The number under which a message or an event is stored.
---@field message_id? integer # Telegram's id for a message in this chat. For one of the bot's, what caused it.

---What happened to one message, press or event.
---@class bridge.Story
---@field id integer # The number under which it is stored.
---@field chat integer # The chat's id.
---@field thread integer # The topic's id, or 0.
---@field name string # message, press, or the event's name.
---@field from? string # The sender's name.
---@field kind? string # What a message holds, such as text or photo.
---@field text? string # The first 200 characters of its text.
---@field received number # When it reached this computer.
---@field late? number # For how many seconds Telegram held it, if that was more than a minute.
---@field route? string # The route that took it.
---@field why? string # What made that route match, or why none saw it.
---@field outcome? string # Why its last run gave no answer, as in bridge.Run, also if that never started.
---@field error? string # The error that its handler ended with.
---@field retries? integer # How often it was started again, by a button or after a crash.
---@field done? number # When its handler ended. Absent until then.
---@field runs bridge.StoryRun[] # The agent's runs for it, oldest first.
---@field replies bridge.StoryReply[] # The messages, files and reactions that it caused, oldest first.

---One of an agent's turns in a story.
---@class bridge.StoryRun
---@field profile string # What the agent could do.
---@field model? string # The model that answered.
---@field waited number # For how many seconds it waited for its lane, or for RESUME.
---@field started number # When it started.
---@field finished? number # When it ended. Absent while it runs.
---@field code? string # Why it failed, as in bridge.Run, or aborted.
---@field usage bridge.Usage # Its tokens and cost.

---One thing that the bot said in a story.
---@class bridge.StoryReply
---@field kind "text"|"file"|"react" # What it is.
---@field text string # The first 200 characters of the text or file name, or the emoji.
---@field state "sent"|"waiting"|"held"|"parked"|"failed" # A parked one goes when the chat next writes to the bot.
---@field error? string # Why Telegram has not taken it.
---@field finished? number # When it was delivered, or given up.

---Looks up a message's route, runs and replies.
---@param query? bridge.receipt.StoryQuery # Which message. By default the one before this event, in this chat or topic.
---@return bridge.Story? result Its story, or nil if it is not stored.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.receipt.story(query) end
