-- /every WHEN: PROMPT

local build = require("features.builds.build")
local every = require("features.reminders.every")
local projects = require("features.projects.projects")
local reminders = require("features.reminders.reminders")

--- Splits at the first colon that is not that of a time such as 8:30.
---@param args string
---@return string when
---@return string text
local function split(args)
  for at in args:gmatch("():") do
    if not args:find("^%d:%d%d%f[%D]", math.max(at - 1, 1)) then
      return bridge.text.trim(args:sub(1, at - 1)), bridge.text.trim(args:sub(at + 1))
    end
  end
  return args, ""
end

---@param msg bridge.Message
---@param use bridge.ProjectUse It has a project once a button has chosen one.
function projects.uses.every(msg, use)
  local when, text = split(use.words or "")
  local reminder = { id = "r" .. msg.id, text = text, owner = true }
  local named, match, problem, code = every.find_project(reminder)
  if bridge.settings.strict or reminder.prompt == "" then
    return msg:reply(bridge.word(bridge.settings.strict and "every_strict" or "every_usage"))
  end
  local project = use.project or named and projects.settle(msg, use, match, problem, code) or nil
  if named and not project then
    return
  elseif project and reminder.build then
    local ok, refusal, why = bridge.worktree.check(project.path)
    if not ok and why ~= "offline" then
      return msg:reply(build.refusal(why, refusal, project.name))
    end
  end
  every.place(reminder, project or projects.bound(msg))
  local reading = reminders.grammar().parse(when, reminders.options(msg, { reminder = reminder }))
  reminders.take(msg, reading or { times = {}, what = "" }, reminder)
end

bridge.command({
  name = "every",
  owner = true,
  run = function(msg)
    if msg.args == "" then
      return msg:reply(reminders.page(msg.chat, 0, true))
    end
    projects.uses.every(msg, { act = "every", words = msg.args })
  end,
})

bridge.schedule.handler({ name = "every", run = every.run })
bridge.action({
  name = "every_now",
  run = function(press, due)
    every.run(due, { chat = press.chat, thread = press.thread })
  end,
})
bridge.filter({ name = "every_still_wanted", on = "start", run = every.still_wanted })
bridge.filter({ name = "every_built", on = "build_report", run = every.built })
