-- `@project question`, topics that are bound to a project, and the buttons that choose one.

local format = require("format")
local projects = require("features.projects.projects")

bridge.route({
  name = "project",
  match = function(msg)
    return msg.typed:match("^@(%S.*)"), "because_project"
  end,
  run = function(msg, text)
    projects.mention(msg, text or msg.typed)
  end,
})

bridge.filter({
  name = "bound_project",
  on = "conversation",
  run = function(found)
    local project = bridge.access.may("projects") and projects.bound(found.place)
    for key, value in pairs(project and projects.thread(found.place, project) or {}) do
      found.thread[key] = value
    end
  end,
})

-- The message itself is handled again, since an agent must find it with `bridge poll`.
bridge.action({
  name = "project_choice",
  run = function(press, data)
    bridge.store.set("project_choice:" .. data.id, data.use)
    format.retry(press, data.id, "project_choice")
  end,
})

bridge.route({
  name = "project_choice",
  forwards = true,
  match = function(msg)
    return msg.route == "project_choice" and bridge.store.get("project_choice:" .. msg.id)
  end,
  run = function(msg, use)
    if not use then
      return msg:reply(bridge.word("button_expired"))
    end
    projects.uses[use.act](msg, use)
    if not msg.kept then
      bridge.store.set("project_choice:" .. msg.id, nil)
    end
  end,
})
