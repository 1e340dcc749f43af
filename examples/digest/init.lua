-- At 07:30 on weekdays, the agent writes a digest of your latest notes.

bridge.schedule.cron({
  name = "digest",
  at = "30 7 * * 1-5",
  run = function(due)
    local run, problem = bridge.agent.run({
      prompt = "Read my notes of the last two days. List what is still open, in at most five short lines.",
      background = true,
      quiet = true,
    })
    local heading = due.late and "**Your digest, a little late**" or "**Good morning**"
    bridge.send(heading .. "\n" .. (run and run.text or problem))
  end,
})
