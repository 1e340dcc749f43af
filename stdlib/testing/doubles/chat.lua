-- The bot's side of the fake chat. user.lua is the other side.

local harness = require("stdlib.testing.harness")

--- One of the bot's messages, as it now stands.
---@class bridge.testing.Message: bridge.chat.SendOptions
---@field id integer
---@field event integer The id of the message or event that caused it.
---@field time number
---@field text string What the phone shows, without formatting.
---@field markdown string What the script wrote.
---@field labels string[] The labels of its buttons.
---@field edited? boolean
---@field deleted? boolean
---@field pressed? boolean Its buttons are used up.

local MAX_BUTTONS = 100

--- Gives a message new content, or says why Telegram could not show it.
---@param message table
---@param options { text: string?, plain: boolean?, buttons: bridge.Button[][]? }
---@param max_parts number
---@return string? problem
local function fill(message, options, max_parts)
  local parts, labels = harness.render(options.text or "", options.plain or false), {}
  for _, row in ipairs(options.buttons or {}) do
    for _, button in ipairs(row) do
      labels[#labels + 1] = button.text
    end
  end
  if #labels > MAX_BUTTONS then
    return "there are " .. #labels .. " buttons and the limit is " .. MAX_BUTTONS
  elseif #parts > max_parts then
    return "the text does not fit in one message"
  elseif #parts > 0 then
    message.text, message.markdown = table.concat(parts, "\n"), options.text
  end
  message.buttons, message.labels, message.pressed = options.buttons, labels, nil
end

---@param fake table
---@param world bridge.testing.World
---@return fun(id: integer) open
local function questions(fake, world)
  local open = {}

  function fake.chat.wait(id, timeout)
    local job = world.job
    local answers = job.asked and job.asked[id]
    if not answers then
      return world.misuse("id must be that of a message which this handler sent with await = true")
    end
    local withdrawn = job.withdrawn
    world.wait(function()
      return #answers > 0 or withdrawn and withdrawn()
    end, timeout)
    if #answers > 0 then
      return table.remove(answers, 1)
    end
    open[id] = nil
    if withdrawn and withdrawn() then
      return nil, "the question was withdrawn", "withdrawn"
    end
    return nil, "nobody answered in time", "timeout"
  end

  function fake.chat.answer(id, value, more)
    local answers = open[id]
    if answers then
      answers[#answers + 1] = value
      open[id] = more and answers or nil
    end
    return answers ~= nil
  end

  function fake.chat.is_open(id)
    return open[id] ~= nil
  end

  function fake.chat.open_questions()
    local count = 0
    for _ in pairs(open) do
      count = count + 1
    end
    return count
  end

  return function(id)
    local job = world.job
    job.asked = job.asked or {}
    open[id] = {}
    job.asked[id] = open[id]
    table.insert(job.on_end, function()
      open[id] = nil
    end)
  end
end

---@param fake table
---@param bot bridge.testing.Bot
---@param world bridge.testing.World
local function activity(fake, bot, world)
  ---@param field string
  ---@param value any
  local function show(field, value)
    local job = world.job
    if not job.shows then
      job.shows = true
      table.insert(job.on_end, function()
        bot.typing, bot.progress = false, nil
      end)
    end
    bot[field] = value
  end

  function fake.chat.typing(on)
    show("typing", on)
  end

  function fake.chat.progress(text)
    show("progress", text and table.concat(harness.render(text, false), "\n"))
  end
end

---@class bridge.testing.Job
---@field asked? table<integer, any[]> The answers to its questions.
---@field withdrawn? fun(): any # While it is set and returns a true value, a wait for an answer ends.
---@field shows? boolean

---@class bridge.testing.Bot
---@field messages bridge.testing.Message[] The bot's messages that are in the chat, oldest first.
---@field typing boolean Whether "typing" is showing.
---@field progress? string The progress message that is showing.
---@field [string] any What further doubles add.

---@param fake table
---@param bot bridge.testing.Bot
---@param world bridge.testing.World
return function(fake, bot, world)
  local ask, by_id = questions(fake, world), {}
  activity(fake, bot, world)
  bot.messages, bot.typing = {}, false

  local function say()
    world.job.said = world.job.said + 1
  end

  function fake.chat.send(options)
    local job, message = world.job, world.merge({}, options)
    message.chat, message.text, message.markdown = options.chat or job.chat, "", ""
    message.thread = options.thread or not options.chat and job.thread or 0
    local file, problem = options.file, fill(message, options, math.huge)
    if not bot.allowed[message.chat] then
      return nil, "chat " .. message.chat .. " is not on the access list", "not_allowed"
    elseif file and (not file.path == not file.content or not file.path and not file.name) then
      return world.misuse("file needs either a path, or content and a name")
    elseif problem or message.text == "" and not file then
      return nil, problem or "the text is empty"
    end
    message.id, message.event, message.time = world.id(), job.id, world.now
    by_id[message.id] = message
    table.insert(bot.messages, message)
    if options.await then
      ask(message.id)
    end
    say()
    return message.id
  end

  function fake.chat.edit(options)
    local message = by_id[options.id] or {}
    local problem = fill(message, options, 1)
    if problem then
      return nil, problem
    end
    message.edited = true
    say()
  end

  function fake.chat.delete(id)
    for i, message in ipairs(bot.messages) do
      if message.id == id then
        table.remove(bot.messages, i).deleted = true
      end
    end
    say()
  end

  function fake.chat.react(message_id, emoji)
    bot.reactions[message_id] = emoji
    say()
  end

  function fake.chat.home()
    return world.OWNER
  end
end
