-- Your scripts. Saving this file reloads them, and `bridge lua test` runs init_test.lua.
-- The folder types/bridge/shipped shows every setting, word and prompt that you can change, as in:
--
--   bridge.settings.model = "opus"
--   bridge.words.stopped = "Halted."

bridge.command({
  name = "ping",
  help = "Says pong",
  run = function(msg)
    msg:reply("pong " .. bridge.text.escape(msg.args))
  end,
})
