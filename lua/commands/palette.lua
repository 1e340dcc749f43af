-- Quick looks at the computer, which answer at once even while an agent runs.

local directives = require("features.capture.directives")
local palette = require("features.status.palette")

local SHOWS = { now = "notes", tasks = "notes", changes = "projects", loops = "sessions" }

for _, name in ipairs({ "now", "tasks", "changes", "system", "disk", "loops" }) do
  bridge.command({
    name = name,
    share = SHOWS[name],
    run = function(msg)
      msg:reply(palette[name](msg))
    end,
  })
end

bridge.command({ name = "directives", share = "directives", run = directives.list })
