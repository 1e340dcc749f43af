-- An edit of a message that still waited has taken its place, and is routed as new. Any other starts nothing by itself.

local format = require("format")

bridge.route({
  name = "edit",
  forwards = true,
  match = function(msg)
    return msg.edited and not msg.again, "because_edit"
  end,
  run = function(msg)
    msg:reply({
      text = bridge.word("edited"),
      buttons = { { format.retry_button(msg, "button_run_again") } },
      reply_to = msg.message_id,
      silent = true,
    })
  end,
})

--- An edit is about to be run, and the first version's notes, directives and timers are gone.
---@class bridge.filter.replaced
---@field msg bridge.Message The edit.
---@field id integer The id of an earlier version.

bridge.filter({
  name = "edit_replaces",
  on = "routed",
  run = function(routed)
    local msg = routed.msg
    local taken = msg.edited and msg.again and assert(bridge.inbox.take_back()) or { versions = {}, count = 0 }
    if taken.count > 0 then
      msg:reply({ text = bridge.word("edit_took_back"), silent = true })
    end
    for _, id in ipairs(taken.versions) do
      bridge.apply("replaced", { msg = msg, id = id })
    end
  end,
})
