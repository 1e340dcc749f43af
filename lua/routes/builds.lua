-- `build project: task`, and all that comes back from a build.

bridge.route({
  name = "build",
  order = 54,
  match = function(msg)
    local name, task = msg.typed:match("^[Bb][Uu][Ii][Ll][Dd] +([^:\n ][^:\n]*):(.*)")
    -- The colon of a link names no project.
    return name and not task:find("^//") and { name = name, task = task }, "because_build"
  end,
  run = function(msg, request)
    if not request then
      return msg:reply(bridge.word("build_usage"))
    end
    require("build").request(msg, bridge.text.trim(request.name), bridge.text.trim(request.task))
  end,
})

---@param at bridge.Message|bridge.Press
---@param test fun(b: bridge.Build): boolean
local function stop(at, test)
  if not bridge.access.may("builds") then
    return at:reply(bridge.word("not_shared"))
  end
  at:reply({ text = require("build").stop(test) or bridge.word("build_not_running"), silent = true })
end

bridge.origin({
  name = "build",
  open = function(origin)
    return origin.request ~= nil and require("build_requests").is_open(origin)
  end,
  reply = function(msg, origin)
    require("build").continue(msg, origin)
  end,
  stop = function(msg, origin)
    stop(msg, function(b)
      return b.worktree.branch == origin.branch
    end)
  end,
})

bridge.action({
  name = "build_stop",
  run = function(press, id)
    stop(press, function(b)
      return b.id == id
    end)
  end,
})

bridge.action({
  name = "build_answer",
  run = function(press, data)
    require("build_requests").press(press, data)
  end,
})

local report_actions = {
  build_diff = "diff", build_discard = "confirm_discard", build_delete = "delete", build_keep = "keep",
}
for name, act in pairs(report_actions) do
  bridge.action({
    name = name,
    run = function(press, data)
      require("build_report")[act](press, data)
    end,
  })
end

bridge.on("build_progress", function(b)
  require("build").progress(b)
end)

bridge.on("build_request", function(event)
  require("build_requests").open(event)
end)

---@param closed bridge.BuildRequestClosedEvent
bridge.on("build_request_closed", function(closed)
  require("build_requests").close(closed.build, closed.number, closed.expired and "ask_timeout" or "ask_withdrawn")
end)

bridge.on("build_finished", function(b)
  require("build_report").send(b)
end)

bridge.filter({
  name = "stop_builds",
  on = "stop",
  run = function(msg)
    return require("build").stop(function(b)
      return b.chat == msg.chat and b.thread == msg.thread
    end)
  end,
})

bridge.filter({
  name = "edit_replaces_build",
  on = "replaced",
  run = function(replaced)
    require("build").stop(function(b)
      return b.event == replaced.id
    end)
  end,
})

bridge.filter({
  name = "stop_all_builds",
  on = "stop_all",
  run = function(report)
    report.lines[#report.lines + 1] = require("build").stop(function()
      return true
    end)
  end,
})

---@param report { lines: string[] }
local function add_open_builds(report)
  local lines, open = report.lines, assert(bridge.build.list())
  for i = #open > 0 and #lines or 0, 1, -1 do
    if lines[i] == bridge.word("status_idle") then
      table.remove(lines, i)
    end
  end
  for _, b in ipairs(open) do
    lines[#lines + 1] = require("build").line(b)
  end
end

bridge.filter({ name = "builds_in_status", on = "status", run = add_open_builds })
bridge.filter({ name = "builds_in_loops", on = "loops", run = add_open_builds })
