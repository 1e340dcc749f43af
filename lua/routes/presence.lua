-- What follows from where the owner is. It changes how a message arrives, and never whether it does.

bridge.filter({
  name = "quiet_at_keyboard",
  on = "send",
  run = function(message)
    local unprompted = type(message.origin) == "table" and message.origin.unprompted and not message.await
    if unprompted and not message.silent and bridge.settings.quiet_at_keyboard then
      local presence = bridge.presence.get()
      message.silent = presence and not presence.away
    end
  end,
})

-- The filter speak_answer, which comes later, does the speaking.
bridge.filter({
  name = "speak_while_driving",
  on = "answered",
  run = function(answered)
    local settings, msg = bridge.settings, answered.msg
    -- The desktop is asked only during a drive, so no other answer waits for it.
    if settings.speaker and settings.speak_while_driving and msg.owner and (bridge.presence.declared() or {}).mode then
      msg.aloud = msg.aloud or (bridge.presence.get() or {}).summary == "driving"
    end
  end,
})
