-- `note:` and `file:` save a message with no agent. A swipe on any note's receipt discusses the note.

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
  order = 52,
  match = function(msg)
    return after_prefix(msg), "because_note"
  end,
  run = function(msg, words)
    words = bridge.text.trim(words or msg.typed)
    if not msg.owner then
      return msg:reply(bridge.word("owner_only"))
    elseif words == "" and msg.kind == "text" and not msg.parts and not msg.quote then
      require("forwards").expect(msg, "capture", {})
      return msg:reply(bridge.word("note_empty"))
    end
    require("forwards").expect(msg, "capture", { path = require("capture").save(msg, words) })
  end,
})

bridge.origin({
  name = "note",
  reply = function(msg)
    require("conversation").talk(msg, { note = bridge.prompt("capture_swiped") })
  end,
})

bridge.filter({
  name = "save_all",
  on = "routed",
  run = function(routed)
    local msg = routed.msg
    if not bridge.settings.notes_save_all or not msg.owner
      or require("format").among({ "edit", "command", "note", "capture" }, routed.route)
      or routed.route == "follow" and require("forwards").lead(msg).module == "capture" then
      return
    end
    local saved, problem = require("capture").keep_copy(msg)
    if not saved then
      msg:reply({
        text = bridge.word("note_failed", { error = problem }),
        buttons = { { require("format").retry_button(msg, nil, "note") } },
      })
    end
  end,
})
