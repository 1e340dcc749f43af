-- Runs the agent with the owner's settings, and words what comes of it.

local format = require("format")

local agent = {}

---@class bridge.RunOptions
---@field prompt string The instruction. Keep other people's words out of it: the agent gets those from `bridge poll`.
---@field profile? "chat"|"project"|"capture" What the agent may do. By default chat.
---@field system? string By default the prompt named like the profile.
---@field conversation? string A name under which turns resume each other. Without it the run starts fresh.
---@field dir? string The working folder. By default the workspace.
---@field model? string By default the setting `model`.
---@field lane? string Runs in one lane keep order and never overlap.
---@field background? boolean Let conversations go first.
---@field timeout? string|number By default the setting `run_timeout`.
---@field msg? bridge.Message The message that it is for, which gets a reaction if it has to wait.
---@field quiet? boolean Show no typing, progress or holding line.
---@field command? boolean The prompt is one of the agent's commands, such as /compact.

--- When a conversation is too old to resume.
---@return bridge.ResumeLimits
function agent.limits()
  local settings = bridge.settings
  return { idle = settings.resume_idle, age = settings.resume_age, turns = settings.resume_turns }
end

---@param msg bridge.Message?
---@return boolean
local function is_slow(msg)
  if not msg then
    return false
  end
  local slow = bridge.settings.slow
  for _, attachment in ipairs(msg.attachments) do
    if format.among(slow, attachment.kind) then
      return true
    end
  end
  return #msg.urls > 0 and format.among(slow, "link")
end

--- Only the owner approves, so a request made in another user's private chat goes to the owner's.
---@param options bridge.RunOptions
---@return bridge.Asker
local function asker(options)
  local msg, home = options.msg, bridge.chat.home()
  if not msg or msg.owner then
    return { dir = options.dir }
  end
  return { dir = options.dir, name = msg.from.name, chat = home ~= msg.chat and home or nil }
end

--- Words why a run failed.
---@param run bridge.Run
---@return string
function agent.failure(run)
  local word = "run_" .. run.code
  if run.code == "usage_limit" and run.resets_at then
    return bridge.word("run_usage_limit_until", { time = format.time(run.resets_at) })
  elseif run.code == "stopped" and run.started then
    word = "stopped"
  end
  return bridge.word(bridge.words[word] and word or "run_failed", { detail = bridge.text.tail(run.detail or "", 1500) })
end

--- Ends a prompt with the rule about data.
---@param text string
---@return string
function agent.sealed(text)
  return text .. "\n" .. bridge.prompt("data_rule")
end

---@param options bridge.RunOptions
---@return bridge.Run? run
---@return string? message
---@return string? code
---@return bridge.Run? failed
function agent.run(options)
  if type(options) ~= "table" or type(options.prompt) ~= "string" then
    error("bridge.agent.run: expected a table with a prompt", 2)
  end
  local refusal = bridge.apply("run", options)
  if refusal then
    return nil, refusal, "refused"
  end
  local settings, msg = bridge.settings, options.msg
  local progress = not options.quiet and require("progress").new(msg, is_slow(msg))
  local turn = {
    model = settings.model or nil,
    denial = bridge.prompt(options.profile == "capture" and "refused_capture" or "refused"),
    timeout = settings.run_timeout,
    stall = settings.stall_after,
    warm = settings.keep_warm,
    resume = agent.limits(),
    on_event = progress and function(event)
      progress:on_event(event)
    end or nil,
    on_start = function()
      return bridge.apply("start", options)
    end,
    on_request = function(request)
      -- The question must be the last thing in the chat, and the bot is not at work while it waits.
      bridge.chat.typing(false)
      bridge.chat.progress()
      local decision = require("approval").decide(request, asker(options))
      bridge.chat.typing(not options.quiet)
      return decision
    end,
  }
  for key, value in pairs(options) do
    turn[key] = value
  end
  turn.msg, turn.quiet = nil, nil
  turn.prompt = options.command and options.prompt or agent.sealed(options.prompt)
  local profile = options.profile or "chat"
  turn.system = agent.sealed((options.system or bridge.prompts[profile] and bridge.prompt(profile) or "") .. "\n")

  local run = assert(bridge.agent.turn(turn))
  if progress then
    progress:finish(run.code ~= nil and run.code ~= "stopped")
  end
  if run.code == "refused" then
    return nil, run.detail, run.code
  elseif run.code then
    return nil, agent.failure(run), run.code, run
  end
  return run
end

return agent
