-- A voice note becomes text before any route sees it, and answers are read aloud on request.

local tables = require("stdlib.tables")
local voice = require("voice")

bridge.filter({
  name = "hear",
  on = "received",
  run = function(msg)
    if msg.kind == "voice" and not msg.forward and (msg.again or not msg.edited) then
      return not voice.hear(msg) or nil
    end
  end,
})

bridge.command({ name = "voice", run = voice.command })

bridge.filter({
  name = "speak_answer",
  on = "answered",
  run = function(answered)
    if bridge.settings.speaker and voice.is_wanted(answered.msg, answered.text) then
      voice.answer(answered.text, { origin = answered.origin, silent = true })
    end
  end,
})

bridge.filter({
  name = "speak_notice",
  on = "notified",
  run = function(notice)
    if notice.voice then
      -- The text must not wait for the speech.
      bridge.finally(function()
        voice.answer(notice.text, tables.merge(tables.merge({}, notice.options), { silent = true }))
      end)
    end
  end,
})
