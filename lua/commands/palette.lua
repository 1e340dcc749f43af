-- Quick looks at the computer, which answer at once even while an agent runs.

local palette = require("features.status.palette")

local SHOWS = { now = "notes", tasks = "notes", changes = "projects", loops = "sessions", directives = "directives" }

for _, name in ipairs({ "now", "tasks", "changes", "system", "disk", "loops", "directives" }) do
  bridge.command({
    name = name,
    share = SHOWS[name],
    run = function(msg)
      msg:reply(palette[name](msg))
    end,
  })
end
