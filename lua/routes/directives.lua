-- The owner's standing orders: recording them, retiring them, and giving them to agents.

local directives = require("features.capture.directives")
local standing = require("features.capture.standing")

bridge.route({
  name = "directive",
  match = function(msg)
    local word, rest = msg.typed:sub(1, 40):match("^%s*(%a+):()")
    return word and word:lower() == "directive" and msg.typed:sub(rest), "because_directive"
  end,
  run = function(msg, text)
    directives.record(msg, text or msg.typed)
  end,
})

bridge.route({
  name = "plain_directive",
  match = function(msg)
    return bridge.settings.plain_directives and msg.owner and msg.typed ~= "", "because_plain"
  end,
  run = function(msg)
    directives.record(msg, msg.typed)
  end,
})

bridge.on("directive_proposed", directives.propose)
bridge.action({ name = "directive_record", run = directives.confirm })
bridge.action({ name = "directive_retire", run = directives.retire })
bridge.action({ name = "directives_page", run = directives.list })

bridge.filter({ name = "directives", on = "run", run = standing.tell })
