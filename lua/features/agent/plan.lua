-- Has the agent plan first. A conversation then changes nothing until the owner has approved a plan.

local conversation = require("conversation")
local format = require("format")
local projects = require("features.projects.projects")
local registry = require("stdlib.registry")
local router = require("stdlib.router")

local plan = {}

---@class bridge.Message
---@field plans? boolean Whether its run plans first, if not as its form says.

--- Gives a task to the build, project or conversation that it would go to without /plan.
---@param msg bridge.Message
function plan.route(msg)
  msg.plans = true
  for _, name in ipairs({ "build", "project", "terminal_name" }) do
    local route = registry.route(name)
    local matched = route and route.match(msg)
    if route and matched then
      return route.run(msg, matched)
    end
  end
  local origin = router.about(msg.swiped)
  if origin.kind == "build" or origin.kind == "conversation" or origin.kind == "terminal" then
    return registry.origin[origin.kind].reply(msg, origin, msg.swiped)
  elseif origin.kind == "session" or origin.kind == "session_question" then
    return msg:reply(projects.not_a_conversation(msg) --[[@as string]])
  end
  conversation.talk(msg, { thread = origin.kind == "plan" and origin.thread or nil })
end

---@param msg bridge.Message
function plan.command(msg)
  if format.plain(msg.args) == "off" then
    bridge.agent.stop_planning((projects.swiped(msg) or conversation.at(msg)).key)
    return msg:reply(bridge.word("plan_off"))
  elseif msg.args == "" then
    local origin = { kind = "plan", thread = projects.swiped(msg) }
    return msg:reply({ text = bridge.word("plan_what"), origin = origin, reply_box = true })
  end
  msg.typed = msg.args
  plan.route(msg)
end

--- The `run` filter. It also knows a message that comes back through a button, such as one that confirms a build.
---@param options bridge.RunOptions
function plan.mark(options)
  local msg, profile = options.msg, options.profile
  if not msg or profile == "capture" or options.command or options.servers or msg.plans == false then
    return
  end
  local above = router.about(msg.swiped or not msg.command and msg.previous or nil)
  if msg.plans or msg.command == "plan" or above.kind == "plan" then
    options.plan, options.steers = true, false
    options.prompt = options.prompt .. "\n" .. bridge.prompt(profile == "project" and "plan_read_only" or "plan_first")
  end
end

return plan
