-- Small pieces of wording, matching and buttons that several routes and commands share.

local format = {}

--- Skin tones and the emoji selector, which do not change what a thumb means.
local MODIFIERS = [=[[\x{1F3FB}-\x{1F3FF}\x{FE0F}]]=]

--- Words a length of time by its largest units.
---@param seconds number
---@return string
function format.duration(seconds)
  local minutes = math.floor(seconds / 60)
  if minutes < 1 then
    return bridge.word("seconds", { n = math.max(0, math.floor(seconds)) })
  elseif minutes < 60 then
    return bridge.word("minutes", { n = minutes })
  end
  local hours = math.floor(minutes / 60)
  if hours < 24 then
    return bridge.word("hours", { n = hours, minutes = minutes % 60 })
  end
  return bridge.word("days", { n = math.floor(hours / 24), hours = hours % 24 })
end

--- Words a moment in the owner's zone.
---@param time number
---@return string
function format.time(time)
  return bridge.time.format(bridge.word("time_format"), time)
end

--- Gives a text in lower case, without outer spaces or closing punctuation.
---@param text string
---@return string
function format.plain(text)
  return (bridge.text.lower(bridge.text.trim(text)):gsub("[%.!]+$", ""))
end

--- Gives a short message that is nothing but typed words in lower case, without closing punctuation.
---@param msg bridge.Message
---@return string?
function format.bare(msg)
  if msg.kind == "text" and not msg.parts and #msg.typed <= 64 then
    local words = format.plain(msg.typed)
    return words:find("[\128-\255]") and bridge.re.replace(words, MODIFIERS, "") or words
  end
end

--- Tells whether a text has a question mark near its end. That of a link is followed by more of the link.
---@param text string
---@return boolean
function format.asks(text)
  local ending = bridge.text.tail(text, 200) .. " "
  return ending:find("%?[^%w]") ~= nil or bridge.text.contains(ending, "？")
end

---@param list any[]
---@param value any
---@return boolean
function format.among(list, value)
  for _, item in ipairs(list) do
    if item == value then
      return true
    end
  end
  return false
end

--- Names a stored value of one chat or topic.
---@param what string
---@param place bridge.Place|bridge.Replies
---@return string
function format.key(what, place)
  return what .. ":" .. place.chat .. ":" .. place.thread
end

--- Makes the button that handles a message again.
---@param msg { id: integer, owner: boolean }
---@param label? string The name of its word. By default "button_retry".
---@param route? string The route that must take it.
---@return bridge.Button
function format.retry_button(msg, label, route)
  return {
    text = bridge.word(label or "button_retry"),
    action = "retry",
    data = { id = msg.id, route = route },
    owner = msg.owner,
  }
end

--- Makes the button that sends a message to the conversation after all.
---@param msg { id: integer, owner: boolean }
---@return bridge.Button
function format.chat_button(msg)
  return format.retry_button(msg, "button_as_chat", "chat")
end

--- Handles a stored message again for a press, or says that it is gone.
---@param press bridge.Press
---@param id integer
---@param route? string The route that must take it.
function format.retry(press, id, route)
  local retried, _, code = bridge.inbox.retry(id, route)
  if not retried then
    press:reply(bridge.word(code == "superseded" and "retry_superseded" or "retry_gone"))
  end
end

--- Shortens the paths in a text that lie in a folder, since a phone has no room for them.
---@param text string
---@param dir string?
---@return string
function format.relative(text, dir)
  return dir and bridge.text.replace(bridge.text.replace(text, dir .. "/", ""), dir .. "\\", "") or text
end

--- Shows a path whose name anyone may have chosen, in one line.
---@param path string
---@param length? integer How much of its end to keep, by default 80.
---@return string
function format.path(path, length)
  return bridge.text.tail(bridge.text.replace(bridge.text.visible(path), "\n", "\\n"), length or 80)
end

--- Says that a button no longer does anything.
---@param press bridge.Press
function format.expired(press)
  local text = bridge.word("button_expired")
  if not bridge.chat.toast(text) then -- it is too late for a toast
    press:reply({ text = text, reply_to = press.message_id, silent = true })
  end
end

--- Lays buttons out: short labels share a row.
---@param buttons bridge.Button[]
---@return bridge.Button[][]
function format.rows(buttons)
  local rows, width = {}, math.huge
  for _, button in ipairs(buttons) do
    local own = bridge.text.len(button.text) + 4
    if width + own > 30 then
      rows[#rows + 1], width = {}, 0
    end
    width = width + own
    table.insert(rows[#rows], button)
  end
  return rows
end

return format
