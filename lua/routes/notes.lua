-- `note:` and `file:` save a message with no agent. A swipe on any note's receipt discusses the note.

local capture = require("features.capture.capture")
local conversation = require("conversation")
local format = require("format")
local recent = require("features.capture.recent")

---@param msg bridge.Message
---@return string? words
local function after_prefix(msg)
  local prefix, words = msg.typed:match("^%s*(%a%a%a%a):(.*)$")
  prefix = prefix and prefix:lower()
  -- file:///etc/hosts is an address.
  return (prefix == "note" or prefix == "file") and not words:find("^//") and words or nil
end

bridge.route({
  name = "note",
  match = function(msg)
    return after_prefix(msg), "because_note"
  end,
  run = function(msg, words)
    words = bridge.text.trim(words or msg.typed)
    if not msg.owner then
      return msg:reply(bridge.word("owner_only"))
    elseif words == "" and msg.kind == "text" and not msg.parts and not msg.quote then
      bridge.inbox.claim({ note = {} })
      return msg:reply(bridge.word("note_empty"))
    end
    bridge.inbox.claim({ note = { path = capture.save(msg, words) } })
  end,
})

bridge.origin({
  name = "note",
  reply = function(msg)
    conversation.talk(msg, { note = bridge.prompt("capture_swiped") })
  end,
})

bridge.filter({
  name = "save_all",
  on = "routed",
  run = function(routed)
    local msg = routed.msg
    if not bridge.settings.notes_save_all or not msg.owner
      or format.among({ "edit", "command", "note", "capture" }, routed.route)
      or routed.route == "follow" and msg.lead.note or msg.route == "chat" and recent.has(msg) then
      return
    end
    local saved, problem = capture.keep_copy(msg)
    if not saved then
      capture.report(msg, problem, "note")
    end
  end,
})
