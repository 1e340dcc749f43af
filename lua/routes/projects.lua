-- `@project question`, topics that are bound to a project, and the buttons that choose one.

local format = require("format")
local projects = require("features.projects.projects")
local tables = require("stdlib.tables")

bridge.route({
  name = "project",
  match = function(msg)
    local text = msg.typed:match("^@(%S.*)")
    return text and projects.is_mentioned(msg, text) and text, "because_project"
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
    tables.merge(found.thread, project and projects.thread(found.place, project) or nil)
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

-- A message that had to wait for its turn has kept its choice until now.
bridge.filter({
  name = "project_choice_used",
  on = "answered",
  run = function(answered)
    if answered.msg.route == "project_choice" then
      bridge.store.set("project_choice:" .. answered.msg.id, nil)
    end
  end,
})
