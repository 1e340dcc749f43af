-- Records the owner's standing orders. Agents obey these, so a directive holds nothing but the owner's own words:
-- what comes with them is saved as a note.

local capture = require("features.capture.capture")
local format = require("format")

local directives = {}

---@param msg bridge.Message
---@return boolean
local function holds_more_than_words(msg)
  for _, part in ipairs(msg.parts or { msg }) do
    if part.forward or part.kind ~= "text" and not msg.spoken then
      return true
    end
  end
  return false
end

--- Saves what came with a directive, or right after it.
---@param msg bridge.Message
---@param directive { id: string }
function directives.follow(msg, directive)
  local saved, problem = capture.keep_copy(msg)
  if saved then
    local text = bridge.word("directive_text_only", { id = directive.id, path = saved.path })
    return msg:reply({ text = text, origin = { kind = "note", path = saved.path }, silent = true })
  end
  capture.report(msg, problem, "capture", bridge.word("directive_added", directive))
end

---@param msg bridge.Message
---@param text string
function directives.record(msg, text)
  text = bridge.text.trim(text)
  if not msg.owner then
    return msg:reply(bridge.word("owner_only"))
  elseif text == "" then
    return msg:reply(bridge.word("directive_empty"))
  end
  local id, problem = bridge.directives.add(bridge.text.markdown(text, msg.formatting))
  if not id then
    return msg:reply({
      text = bridge.word("directive_failed", { error = problem }),
      buttons = { { format.retry_button(msg) } },
    })
  end
  bridge.inbox.claim({ directive = { id = id } })
  if holds_more_than_words(msg) then
    return directives.follow(msg, { id = id })
  end
  msg:reply({ text = bridge.word("directive_added", { id = id }), silent = true })
end

return directives
