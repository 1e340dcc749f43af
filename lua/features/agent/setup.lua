-- Loads what must work whichever routes the user has replaced: bridge.agent.run, bridge.ask and agents' requests.

local registry = require("stdlib.registry")

require("features.agent.agent")
require("features.agent.approval")
require("features.agent.ask")

-- With a full disk no handler can run, so the host gets this notice ahead of need. It is plain text.
registry.describers.not_stored = function()
  return bridge.word("not_stored")
end
