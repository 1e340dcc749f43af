-- A message that starts with "standup" gets a summary of yesterday's commits.

local PROJECT = "~/code/app"

bridge.route({
  name = "standup",
  before = "chat",
  match = function(msg)
    return msg.owner and bridge.text.lower(msg.typed):find("^standup"), "it starts with standup"
  end,
  run = function(msg)
    local run, problem = bridge.agent.run({
      profile = "project",
      dir = PROJECT,
      prompt = "Summarise yesterday's commits in three short lines.",
      msg = msg,
    })
    msg:reply(run and run.text or problem or "")
  end,
})
