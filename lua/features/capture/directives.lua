-- Records, lists and retires the owner's standing orders. Agents obey these, so a directive holds nothing but words
-- that the owner wrote or confirmed: what comes with them is saved as a note.

local capture = require("features.capture.capture")
local format = require("format")
local recent = require("features.capture.recent")

local directives = {}

--- A page of the list has this many lines of this many characters, so that it fits a phone's screen.
local PAGE, LINE = 5, 70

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
    local buttons = { { format.chat_button(msg) } }
    recent.note(msg, saved.path)
    return msg:reply({ text = text, buttons = buttons, origin = { kind = "note", path = saved.path }, silent = true })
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

---@param label string The name of the button's word.
---@param text string
---@return bridge.Button[][]
local function record_button(label, text)
  return { { { text = bridge.word(label), action = "directive_record", data = text, owner = true } } }
end

--- Shows all of an agent's wording, hidden characters too, above the button that records it.
---@param proposal bridge.DirectiveProposedEvent
function directives.propose(proposal)
  bridge.send({
    text = bridge.word("directive_proposed", { text = bridge.text.visible(proposal.text) }),
    buttons = record_button("button_directive_record", proposal.text),
    silent = true,
  })
end

--- Records the text that a button stands for.
---@param press bridge.Press
---@param text string
function directives.confirm(press, text)
  local id, problem = bridge.directives.add(text)
  press:reply({
    text = bridge.word(id and "directive_added" or "directive_failed", { id = id, error = problem }),
    buttons = not id and record_button("button_retry", text) or nil,
    reply_to = press.message_id,
    silent = true,
  })
end

---@param press bridge.Press
---@param id string
function directives.retire(press, id)
  local entry, problem, code = bridge.directives.retire(id)
  if not entry then
    local word = code == "gone" and "directive_gone" or "directive_not_retired"
    return press:reply({ text = bridge.word(word, { id = id, error = problem }), silent = true })
  end
  local text = bridge.text.truncate(bridge.text.visible(entry.text), 3000)
  press:reply({
    text = bridge.word("directive_retired", { id = id, text = text }),
    -- An Undo must not turn what someone wrote into the file into an order.
    buttons = entry.received and record_button("button_directive_undo", entry.text) or nil,
    silent = true,
  })
end

--- Lists a page of the directives, newest first, with a button to retire each.
---@param to bridge.Message|bridge.Press
---@param skip? integer
function directives.list(to, skip)
  local all, problem = bridge.directives.list()
  if not all then
    return to:reply(bridge.word("directives_unreadable", { error = problem }))
  elseif #all == 0 then
    return to:reply(bridge.word("directives_none"))
  end
  skip = skip and skip < #all and skip or 0
  local lines, buttons, left = {}, {}, #all - skip - PAGE
  for i = #all - skip, math.max(left, 0) + 1, -1 do
    local entry = all[i]
    local word = not entry.received and "directives_line_edited" or entry.acks and "directives_line_acked"
    local text = bridge.text.truncate(bridge.text.squeeze(entry.text), LINE)
    lines[#lines + 1] = bridge.word(word or "directives_line", { id = entry.id, text = text })
    local label = bridge.word("button_directive_retire", entry)
    local retire = { text = label, action = "directive_retire", data = entry.id, owner = true, keep = true }
    buttons[#buttons + 1] = to.owner and retire or nil
  end
  if left > 0 then
    lines[#lines + 1] = bridge.word("palette_more", { n = left })
    buttons[#buttons + 1] = {
      text = bridge.word("button_more_found"), action = "directives_page", data = skip + PAGE,
      owner = to.owner, keep = true,
    }
  end
  to:reply({ text = table.concat(lines, "\n"), buttons = format.rows(buttons) })
end

return directives
