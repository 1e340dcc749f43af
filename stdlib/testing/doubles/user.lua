-- The user's side of the fake chat. Each action runs until every handler has ended or waits.

local changes = require("stdlib.testing.changes")
local harness = require("stdlib.testing.harness")
local tables = require("stdlib.tables")

--- A message to send. Any other field of bridge.MessageData may be given too.
---@class bridge.testing.Outgoing
---@field text? string Its /command and its links are found as Telegram finds them.
---@field kind? string Such as "photo" or "voice", which adds an attachment.
---@field from? bridge.User By default the owner. See `bot.guest`.
---@field chat? integer By default the sender's private chat. See `bot.group`.
---@field thread? integer
---@field forward? { kind: string, name: string }
---@field swipe? bridge.testing.Message|bridge.MessageData The message that it replies to.

local FILES = { photo = true, document = true, video = true, audio = true, voice = true }

---@param message bridge.testing.Message|bridge.MessageData
---@return integer
local function message_id(message)
  return message.message_id or harness.message_id({ id = message.id, event = message.event })
end

---@param fields table
---@param bot bridge.testing.Bot
---@param world bridge.testing.World
---@return table
local function compose(fields, bot, world)
  local id, from, text, swipe = harness.next_id(), fields.from or bot.owner, fields.text or "", fields.swipe
  local kind = fields.kind or fields.attachments and fields.attachments[1].kind or "text"
  local typed = (fields.forward or kind == "sticker") and "" or text
  local msg = {
    message_id = id, time = world.now, from = from, owner = from.id == world.OWNER, kind = kind,
    chat = swipe and swipe.chat or from.id, thread = swipe and swipe.thread or 0,
    text = text, typed = typed, urls = {},
    attachments = { FILES[kind] and { kind = kind, file_id = "file" .. id } or nil },
  }
  for url in text:gmatch("https?://%S+") do
    table.insert(msg.urls, { url = url })
  end
  msg.quote = swipe and { text = swipe.text, from_this_bot = swipe.from == nil, message_id = message_id(swipe) }
  world.merge(msg, fields).swipe = nil
  return msg
end

---@param messages bridge.testing.Message[]
---@param label string
---@return bridge.testing.Message
local function find_button(messages, label)
  local labels = {}
  for i = #messages, 1, -1 do
    for _, shown in ipairs(messages[i].labels) do
      if shown == label then
        return messages[i]
      end
      labels[#labels + 1] = shown
    end
  end
  error('there is no button "' .. tostring(label) .. '" among: ' .. table.concat(labels, ", "), 3)
end

---@param bot bridge.testing.Bot
---@param world bridge.testing.World
local function reading(bot, world)
  ---@class bridge.testing.Bot
  local api = bot

  --- The bot's latest message.
  ---@return bridge.testing.Message
  function api.last()
    return bot.messages[#bot.messages] or error("the bot has said nothing", 2)
  end

  --- The texts of all the bot's messages, oldest first.
  ---@return string[]
  function api.texts()
    return tables.pluck(bot.messages, "text")
  end

  --- The route that took the latest message.
  ---@return string? name
  ---@return string? why
  function api.route()
    local job = world.jobs[bot.sent[#bot.sent].id] or {}
    return job.route ~= "" and job.route or nil, job.why ~= "" and job.why or nil
  end

  --- The bot's reaction to the latest message.
  ---@return string?
  function api.reaction()
    return bot.reactions[bot.sent[#bot.sent].message_id]
  end

  --- Adds a function to the scripts for this test, as if it stood at the end of init.lua. It runs in each event's own
  --- Lua state, so it gets only copies of the test's locals, and those must be plain data.
  ---@param setup function
  function api.setup(setup)
    harness.setup(setup)
    harness.change(changes.made)
    harness.check()
  end

  --- The settings, words or prompts as they are shipped, whatever the scripts have changed.
  ---@param name "settings"|"words"|"prompts"
  ---@return table<string, any>
  function api.shipped(name)
    return harness.shipped(name)
  end

  --- Lets a script's error be reported in the chat, as the daemon does. Otherwise it fails the test.
  function api.allow_errors()
    world.allow_errors = true
  end
end

---@class bridge.testing.Bot
---@field owner bridge.User
---@field guest bridge.User Another allowed user.
---@field group integer An allowed group.
---@field sent bridge.MessageData[] What users have sent, oldest first.
---@field reactions table<integer, string> The bot's reactions, by message_id.

---@type bridge.testing.Double
return function(_, bot, world)
  reading(bot, world)
  bot.owner, bot.guest = { id = world.OWNER, name = "Owner" }, { id = world.GUEST, name = "Guest" }
  bot.group, bot.sent, bot.reactions = world.GROUP, {}, {}
  ---@class bridge.testing.Bot
  local api = bot

  ---@param action function It gets the further arguments.
  ---@return bridge.testing.Message? reply
  local function act(action, ...)
    local before = 0
    for _, message in ipairs(bot.messages) do
      before = math.max(before, message.id)
    end
    harness.change(changes.made)
    action(...)
    world.settle()
    local last = bot.messages[#bot.messages]
    return last and last.id > before and last or nil
  end

  --- Hands the scripts an event, such as "start".
  ---@param name string
  ---@param data? table
  ---@param place? { chat: integer?, thread: integer?, from: integer? }
  ---@return bridge.testing.Message? reply The last new message of the bot, if there is one.
  function api.emit(name, data, place)
    if name == "message" then
      return bot.send(data or {})
    end
    return act(world.post, name, data, place)
  end

  --- Sends a message.
  ---@param what string|bridge.testing.Outgoing
  ---@return bridge.testing.Message? reply The last new message of the bot, if there is one.
  function api.send(what)
    world.settle()
    local msg = compose(type(what) == "table" and what or { text = what }, bot, world)
    table.insert(bot.sent, msg)
    return act(function()
      msg.id = assert(harness.send(msg))
    end)
  end

  --- Sends a swipe-reply.
  ---@param to bridge.testing.Message|bridge.MessageData
  ---@param text string
  ---@return bridge.testing.Message? reply
  function api.reply(to, text)
    return bot.send({ text = text, swipe = to or error("there is no message to reply to", 2) })
  end

  --- Forwards someone else's words.
  ---@param text string
  ---@return bridge.testing.Message? reply
  function api.forward(text)
    return bot.send({ text = text, forward = { kind = "user", name = "Someone" } })
  end

  --- Presses the latest button with this label.
  ---@param label string
  ---@param options? { on: bridge.testing.Message?, from: bridge.User? }
  ---@return bridge.testing.Message? reply
  function api.press(label, options)
    options = options or {}
    world.settle()
    local on = find_button(options.on and { options.on } or bot.messages, label)
    return act(harness.press, {
      chat = on.chat, thread = on.thread, from = options.from or bot.owner, message_id = message_id(on), label = label,
    })
  end
end
