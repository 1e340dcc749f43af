---@class bridge.testing.Bot
---@field story table Fields to lay over what bridge.receipt.story returns.

---@param query { id: integer?, message_id: integer? }
---@param bot bridge.testing.Bot
---@param world bridge.testing.World
---@return bridge.testing.Job?
local function find(query, bot, world)
  local id = query.id or query.message_id
  for _, message in ipairs(bot.messages) do
    id = message.id == query.message_id and message.event or id
  end
  for _, msg in ipairs(id and {} or bot.sent) do
    id = msg.id < world.job.id and msg.chat == world.job.chat and msg.thread == world.job.thread and msg.id or id
  end
  return world.jobs[id or 0]
end

---@param fake table
---@param bot bridge.testing.Bot
---@param world bridge.testing.World
return function(fake, bot, world)
  bot.story = {}

  function fake.receipt.story(query)
    local job = find(query or {}, bot, world)
    if not job then
      return nil
    end
    local msg = job.name == "message" and job.data or {}
    local story = {
      id = job.id, chat = job.chat, thread = job.thread, name = job.name, kind = msg.kind, text = msg.text,
      received = job.time, route = job.route, why = job.why, error = job.error, done = job.done,
      runs = {}, replies = {},
    }
    for _, run in ipairs(bot.agent.runs) do
      local info, result = run.info, run.result or {}
      if info.event == job.id and info.started then
        table.insert(story.runs, {
          profile = info.profile, model = result.model, code = result.code, usage = result.usage,
          started = info.started, waited = info.started - info.queued,
          finished = run.result and info.started + result.seconds,
        })
      end
    end
    story.replies[1] = bot.reactions[job.id] and { kind = "react", text = bot.reactions[job.id], state = "sent" }
    for _, message in ipairs(bot.messages) do
      if message.event == job.id then
        table.insert(story.replies, { kind = "text", text = message.text, state = "sent", finished = message.time })
      end
    end
    return world.merge(story, bot.story)
  end
end
