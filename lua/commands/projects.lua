-- Listing projects, binding to one, and the hand-off to and from a terminal.

local handoff = require("features.projects.handoff")
local projects = require("features.projects.projects")

local LISTED = 100

bridge.command({
  name = "projects",
  share = "projects",
  run = function(msg)
    local list, problem, code = bridge.project.list()
    if not list then
      return msg:reply(projects.trouble(problem, code))
    end
    local text, lines, count = bridge.text, {}, 0
    local part = text.lower(msg.args)
    for _, project in ipairs(list) do
      if part == "" or text.contains(text.lower(project.name), part) then
        count = count + 1
        lines[#lines + 1] = count <= LISTED and bridge.word("projects_line", project) or nil
      end
    end
    if count > LISTED then
      lines[#lines + 1] = bridge.word("projects_more", { n = count - LISTED })
    end
    msg:reply(bridge.word(count > 0 and "projects" or "projects_none", { lines = table.concat(lines, "\n") }))
  end,
})

bridge.command({
  name = "unbind",
  owner = true,
  run = function(msg)
    projects.bind(msg, nil)
    msg:reply(bridge.word("project_unbound"))
  end,
})

bridge.command({
  name = "bind",
  owner = true,
  run = function(msg)
    if msg.args ~= "" then
      return projects.named(msg, { act = "bind" })
    end
    local project = projects.bound(msg)
    msg:reply(bridge.word(project and "project_bound" or "project_bind_usage", project))
  end,
})

for name, act in pairs({ handoff = handoff.release, continue = handoff.offer }) do
  bridge.command({
    name = name,
    owner = true,
    run = function(msg)
      if msg.args == "" then
        return act(msg)
      end
      projects.named(msg, { act = name })
    end,
  })
end

bridge.action({ name = "continue", run = handoff.adopt })
