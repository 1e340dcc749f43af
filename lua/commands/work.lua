-- Editing a project's checkout from the chat.

local build_report = require("features.builds.report")
local projects = require("features.projects.projects")
local router = require("stdlib.router")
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
      -- Below a build's message, either is about that build, and not about some earlier turn in the checkout.
      local above = router.about(msg.swiped or msg.previous)
      if above.kind == "build" and name == "diff" then
        return build_report.diff_command(msg, above)
      elseif above.kind == "build" then
        return msg:reply(bridge.word("work_undo_build"))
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
