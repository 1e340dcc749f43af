-- Keeps Claude Code open in tmux, on macOS and Linux. `tmux -L bridge attach` joins it, and /screen shows it.

bridge.helpers.keep({
  name = "agent",
  dir = "~",
  -- tmux puts itself in the background. Waiting for a signal that never comes holds it until the session ends.
  args = { "tmux", "-L", "bridge", "new-session", "-d", "-s", "agent", "claude", ";", "wait-for", "never" },
})

bridge.command({
  name = "screen",
  help = "Show the agent in tmux",
  owner = true,
  run = function(msg)
    local result = bridge.process.run({ args = { "tmux", "-L", "bridge", "capture-pane", "-p", "-t", "agent" } })
    if not result or result.code ~= 0 then
      return msg:reply("The agent is not running. /helpers says why.")
    end
    msg:reply("On its screen:\n" .. bridge.text.code_block(bridge.text.trim(result.stdout)))
  end,
})
