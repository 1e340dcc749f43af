-- Words a message's story for /why.

local amounts = require("features.status.amounts")
local format = require("format")
local router = require("stdlib.router")

local receipt = {}

local RUNS_SHOWN = 5

---@param run bridge.StoryRun
---@param add fun(word: string, values: table?)
local function add_run(run, add)
  if run.waited >= 1 then
    add("why_waited", { time = format.duration(run.waited) })
  end
  if not run.finished then
    return add("why_running", { time = format.duration(bridge.time.now() - run.started) })
  end
  local usage = run.usage
  local time = format.duration(math.max(1, run.finished - run.started))
  add(run.code and "why_run_failed" or "why_ran", { time = time, model = run.model, code = run.code })
  local input = usage.input + usage.cache_read + usage.cache_write
  if input + usage.output > 0 then
    add(usage.cost_usd > 0 and "why_tokens_cost" or "why_tokens", {
      input = input, cached = usage.cache_read, output = usage.output, cost = amounts.cost(usage),
    })
  end
end

---@param story bridge.Story
---@param add fun(word: string, values: table?)
local function add_delivery(story, add)
  local last
  for _, reply in ipairs(story.replies) do
    if reply.state ~= "sent" then
      local reason = reply.error or assert(bridge.system.status()).send_error
      return add(reply.state == "failed" and "why_refused" or "why_undelivered", { error = reason })
    elseif reply.kind ~= "react" or not last or last.kind == "react" then
      last = reply
    end
  end
  if not story.done then
    add("why_open")
  elseif not last then
    add("why_silent")
  elseif last.kind == "react" then
    add("why_reacted", { emoji = last.text })
  else
    add("why_delivered", { time = format.duration(math.max(1, last.finished - story.received)) })
  end
end

---@param story bridge.Story
---@return string
local function describe(story)
  local lines = {}
  ---@param word string
  ---@param values table?
  local function add(word, values)
    lines[#lines + 1] = bridge.word(word, values)
  end
  local kind = story.kind and story.kind ~= "text" and bridge.word("kind_" .. story.kind)
  local text = bridge.text.truncate(bridge.text.squeeze(story.text or kind or story.name), 60)
  add("why_received", { id = story.id, text = text, time = format.time(story.received) })
  if story.late then
    add("why_late", { time = format.duration(story.late) })
  end
  if story.route then
    add(story.why and "why_route_because" or "why_route", story)
  elseif story.why then
    local word = "because_" .. story.why
    add("why_unrouted", { why = bridge.words[word] and bridge.word(word) or story.why })
  end
  if story.retries then
    add("why_retried", { n = story.retries })
  end
  for i = math.max(1, #story.runs - RUNS_SHOWN + 1), #story.runs do
    add_run(story.runs[i], add)
  end
  if story.outcome and #story.runs == 0 then
    add(story.outcome == "steered" and "why_steered" or "why_no_run", { code = story.outcome })
  end
  if story.error then
    add("why_error", { error = bridge.text.truncate(story.error, 300) })
  end
  add_delivery(story, add)
  return table.concat(lines, "\n")
end

--- Answers /why: for the swiped message, for an id, or else for the message before.
---@param msg bridge.Message
function receipt.tell(msg)
  local id = #msg.args <= 15 and msg.args:match("^#?(%d+)$")
  if msg.args ~= "" and not id then
    return msg:reply(bridge.word("why_usage"))
  end
  -- A build reports by itself, and its run is in the story of the message that asked for it.
  local origin = router.about(msg.swiped)
  id = id and tonumber(id) or origin.kind == "build" and origin.cause
  local story, problem = bridge.receipt.story(id and { id = id } or { message_id = msg.quote and msg.quote.message_id })
  if problem then
    error(problem)
  elseif not story or story.chat ~= msg.chat and not msg.owner then
    return msg:reply(bridge.word("why_unknown"))
  end
  msg:reply(describe(story))
end

return receipt
