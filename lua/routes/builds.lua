-- `build project: task`, and all that comes back from a build.

local build = require("features.builds.build")
local build_findings = require("features.builds.findings")
local build_report = require("features.builds.report")
local changes = require("features.projects.changes")
local conversation = require("conversation")
local format = require("format")
local meant = require("features.builds.meant")

bridge.route({
  name = "build",
  match = function(msg)
    local name, task = msg.typed:match("^[Bb][Uu][Ii][Ll][Dd] +([^:\n ][^:\n]*):(.*)")
    if name and not task:find("^//") then -- the colon of a link names no project
      local project, from = build.split(bridge.text.trim(name))
      return { name = project, from = from, task = task }, "because_build"
    end
  end,
  run = function(msg, request)
    if not request then
      return msg:reply(bridge.word("build_usage"))
    end
    build.request(msg, request.name, bridge.text.trim(request.task), request.from)
  end,
})

-- Words for a build must not change the checkout, so under /work the button comes before the turn, and not after it.
bridge.route({
  name = "build_or_work",
  match = function(msg)
    local button = meant.button(msg)
    return button and changes.profile(msg, conversation.at(msg)) == "work" and button, "because_build_or_work"
  end,
  run = function(msg, button)
    local buttons = { format.retry_button(msg, "button_in_checkout", "chat"), button or nil }
    msg:reply({ text = bridge.word("build_or_work"), buttons = { buttons } })
  end,
})

---@param at bridge.Message|bridge.Press
---@param which table As for build.stop.
local function stop(at, which)
  if not bridge.access.may("builds") then
    return at:reply(bridge.word("not_shared"))
  end
  at:reply({ text = build.stop(which) or bridge.word("build_not_running"), silent = true })
end

bridge.origin({
  name = "build",
  reply = build.continue,
  stop = function(msg, origin)
    stop(msg, { branch = origin.branch })
  end,
})

bridge.action({
  name = "build_stop",
  run = function(press, id)
    stop(press, { id = id })
  end,
})

bridge.action({ name = "build_pressed", run = build.pressed })
bridge.action({ name = "build_check", run = build_findings.recheck })
bridge.action({ name = "build_drop_check", run = build_findings.drop })
bridge.action({ name = "build_secret", run = build_findings.give })
bridge.action({ name = "build_diff", run = build_report.diff })
bridge.action({ name = "build_discard", run = build_report.confirm_discard })
bridge.action({ name = "build_delete", run = build_report.delete })
bridge.action({ name = "build_keep", run = build_report.keep })

bridge.on("build_due", build.due)
bridge.on("build_progress", build.progress)
bridge.on("build_finished", build_report.send)

bridge.filter({
  name = "stop_builds",
  on = "stop",
  run = function(msg)
    return build.stop({ chat = msg.chat, thread = msg.thread })
  end,
})

bridge.filter({
  name = "edit_replaces_build",
  on = "replaced",
  run = function(replaced)
    build.stop({ event = replaced.id })
  end,
})

bridge.filter({
  name = "stop_all_builds",
  on = "stop_all",
  run = function(report)
    report.lines[#report.lines + 1] = build.stop({})
  end,
})

---@param report { lines: string[] }
local function add_open_builds(report)
  for _, b in ipairs(assert(bridge.build.list())) do
    table.insert(report.lines, build.line(b))
  end
end

bridge.filter({ name = "builds_in_status", on = "status", run = add_open_builds })
bridge.filter({ name = "builds_in_loops", on = "loops", run = add_open_builds })
