-- Whatever no other route takes is conversation.

local conversation = require("conversation")
local latest = require("features.projects.latest")
local shared = require("features.capture.shared")

bridge.route({
  name = "chat",
  forwards = true,
  match = function(msg)
    return true, shared.in_prose(msg) or latest.detour(msg) and "because_latest" or "because_chat"
  end,
  run = function(msg)
    if msg.kind == "other" and not msg.parts then
      return msg:reply(bridge.word("unreadable"))
    end
    conversation.talk(msg)
  end,
})

bridge.origin({
  name = "conversation",
  reply = function(msg, origin)
    conversation.talk(msg, { thread = origin.thread, session = origin.session })
  end,
})

bridge.filter({
  name = "answered_last",
  on = "answered",
  run = function(answered)
    if answered.origin.thread then
      latest.note(answered.msg, answered.origin.thread)
    end
  end,
})

-- No message ends in silence, even if its route had nothing to say.
bridge.filter({
  name = "never_silent",
  on = "handled",
  run = function(msg)
    if bridge.inbox.said() == 0 then
      msg:react(bridge.word("react_done"))
    end
  end,
})
