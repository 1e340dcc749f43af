-- Watches what the bot says. user.lua is the other side of the chat.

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

---@param message table
---@param options { text: string?, plain: boolean?, buttons: bridge.Button[][]? }
local function fill(message, options)
  local parts = harness.render(options.text or "", options.plain or false)
  message.buttons, message.labels = options.buttons, {}
  for _, row in ipairs(options.buttons or {}) do
    for _, button in ipairs(row) do
      table.insert(message.labels, button.text)
    end
  end
  if #parts > 0 then
    message.text, message.markdown = table.concat(parts, "\n"), options.text
  end
end

---@class bridge.testing.Bot
---@field messages bridge.testing.Message[] The bot's messages that are in the chat, oldest first.
---@field typing boolean Whether "typing" is showing.
---@field progress? string The progress message that is showing.
---@field toast? string The latest toast.
---@field topics? table<integer, { name: string, mark: string? }> Those that the bot has made or changed. Set it to `{}`
--- to give the chats topics.
---@field story table Fields to lay over what bridge.receipt.story returns.
---@field status table Fields to lay over what bridge.system.status returns.
---@field [string] any What further doubles add.

---@type bridge.testing.Double
return function(fake, bot, world)
  local watch, by_id, showing = world.watch, {}, nil
  bot.messages, bot.typing, bot.story, bot.status = {}, false, {}, {}

  function watch.chat.send(options)
    local job = world.job
    return function(id)
      local message = world.merge({ id = id, event = job.id, time = world.now, chat = job.chat }, options)
      message.thread, message.text, message.markdown = options.thread or not options.chat and job.thread or 0, "", ""
      fill(message, options)
      by_id[id], bot.messages[#bot.messages + 1] = message, message
    end
  end

  function watch.chat.edit(options)
    return function()
      fill(world.merge(by_id[options.id] or {}, { edited = true }), options)
    end
  end

  function watch.chat.delete(id)
    for i, message in ipairs(bot.messages) do
      if message.id == id then
        table.remove(bot.messages, i).deleted = true
      end
    end
  end

  function watch.chat.react(message_id, emoji)
    bot.reactions[message_id] = emoji
  end

  function watch.chat.toast(text)
    return function()
      bot.toast = harness.render(text, false)[1]
    end
  end

  function fake.chat.has_topics()
    return bot.topics ~= nil
  end

  function fake.chat.create_topic(options)
    if not bot.topics then
      return nil, "the chat is not a forum", "failed"
    end
    local thread = 1000 + world.id()
    bot.topics[thread] = options
    return thread
  end

  function fake.chat.edit_topic(thread, options)
    (bot.topics or {})[thread] = options
  end

  -- Telegram shows these two by its own clock.
  function fake.chat.typing(on)
    showing, bot.typing = world.job, on
  end

  function fake.chat.progress(text)
    showing, bot.progress = world.job, text and table.concat(harness.render(text, false), "\n")
  end

  function watch.receipt.story()
    return function(story)
      return story and world.merge(story, bot.story)
    end
  end

  function watch.system.status()
    return function(status)
      return world.merge(status, bot.status)
    end
  end

  --- The host calls this when a handler has ended.
  function fake.world.ended(problem)
    world.job.done = true
    if showing == world.job then
      bot.typing, bot.progress = false, nil
    end
    if problem ~= "" and not world.allow_errors then
      error("a script failed: " .. problem, 0)
    end
  end
end
