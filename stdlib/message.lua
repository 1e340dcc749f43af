-- Methods for the messages and presses that handlers get, and the one way in which scripts speak.

local message = {}

--- What a message and a press can do.
---@class bridge.Replies
---@field chat integer The chat's id.
---@field thread integer The topic's id, or 0.
---@field message_id integer Telegram's id for the message.
local methods = {}

--- What routes and commands get.
---@class bridge.Message: bridge.MessageData, bridge.Replies

--- What actions get.
---@class bridge.Press: bridge.PressData, bridge.Replies

local meta = { __index = methods }

---@param data table
---@return any
function message.wrap(data)
  return setmetatable(data, meta)
end

--- Gives the text of an error without a position in this file.
---@param problem any
---@return string
local function unplaced(problem)
  return (tostring(problem):gsub("^stdlib/message.lua:%d+:", ""):gsub("^ ", ""))
end

--- Sends Markdown, or what bridge.chat.send takes, after the `send` filters. Raises if it cannot be sent.
---@param what string|bridge.chat.SendOptions What to send.
---@return integer id For bridge.chat.edit and bridge.chat.delete.
function bridge.send(what)
  local options = type(what) == "table" and what or { text = what }
  bridge.apply("send", options)
  -- A mistake is the caller's, so the line must be too.
  local ok, id, problem = pcall(bridge.chat.send, options)
  if not ok then
    error(unplaced(id), 2)
  end
  return id or error("cannot send: " .. problem, 2)
end

--- Answers in the same chat and topic.
---@param what string|bridge.chat.SendOptions
---@return integer id For bridge.chat.edit and bridge.chat.delete.
function methods.reply(self, what)
  if type(self) ~= "table" or getmetatable(self) ~= meta then
    error("reply is a method: write msg:reply(...)", 2)
  end
  local ok, result = pcall(bridge.send, what)
  return ok and result or error(unplaced(result), 2)
end

--- Puts an emoji on the message. Telegram takes only some, such as 👍 👌 👀 🤔 🔥.
---@param emoji string
function methods:react(emoji)
  bridge.chat.react(self.message_id, emoji)
end

return message
