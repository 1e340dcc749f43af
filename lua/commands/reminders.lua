local format = require("format")
local reminders = require("features.reminders.reminders")

bridge.command({ name = "reminders", run = reminders.command })
bridge.filter({ name = "timers_in_loops", on = "loops", run = reminders.add_open })

bridge.filter({
  name = "next_run_in_status",
  on = "status",
  run = function(status)
    local cron = status.msg.owner and assert(bridge.schedule.crons())[1]
    if cron then
      local time = format.time(cron.next)
      table.insert(status.lines, bridge.word("status_next_run", { name = cron.name, time = time }))
    end
  end,
})
