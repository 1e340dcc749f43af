-- Editing a project's checkout from the chat.

local projects = require("features.projects.projects")
local work = require("features.projects.work")

bridge.command({ name = "work", owner = true, run = work.command })
bridge.action({ name = "work", run = work.begin })

for name, act in pairs({ diff = work.diff, undo = work.undo }) do
  bridge.command({
    name = name,
    owner = true,
    run = function(msg)
      if msg.args ~= "" then -- `/undo that last bit` must not take back more than was meant
        return msg:reply(bridge.word("work_no_words", { command = "/" .. name }))
      end
      local turn = work.meant(msg)
      return turn and act(msg, turn)
    end,
  })
end

bridge.action({ name = "work_diff", run = work.diff })
bridge.action({
  name = "work_undo",
  run = function(press, turn)
    if work.undo(press, turn) then
      bridge.chat.edit({ id = press.message.id })
    end
  end,
})

bridge.filter({
  name = "work_in_status",
  on = "status",
  run = function(report)
    local bound = report.msg.owner and projects.bound(report.msg)
    report.lines[#report.lines + 1] = bound and bound.work and bridge.word("status_work", bound) or nil
  end,
})
