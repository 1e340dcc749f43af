-- At 22:00 the agent reports on your day. REPORT shows the report again.

bridge.schedule.cron({
  name = "nightly_report",
  at = "0 22 * * *",
  run = function(due)
    -- After a night asleep this runs in the morning, so the prompt names the day.
    local day = bridge.time.format("%A %-d %B", due.at)
    local run, problem = bridge.agent.run({
      prompt = "Read my notes of " .. day .. " and the open directives. "
        .. "Report what came in, what is still open and what comes first tomorrow, in at most ten short lines.",
      background = true,
      quiet = true,
    })
    if not run then
      return bridge.send("There is no report for " .. day .. ". " .. problem)
    end
    local text = "**Report for " .. day .. (due.late and ", late" or "") .. "**\n" .. run.text
    bridge.send(text)
    bridge.apply("notified", { text = text, report = true, options = {} })
  end,
})
